#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/runners/caveats.hpp>
#include <weft/runners/short_names.hpp>

namespace weft {
namespace {

constexpr std::size_t kMaxCaveatsPerKind = 3;

bool is_hardware_metric(const std::string& metric) {
  const std::string last = metric.substr(metric.rfind('.') + 1);
  return starts_with(metric, "area.") || starts_with(metric, "cost.") ||
         starts_with(metric, "energy.") || starts_with(metric, "power.") || last == "step_cost" ||
         last == "step_fabric_cost";
}

}  // namespace

bool is_of_hardware(const Finding& finding) {
  return finding.kind == "area" || finding.kind == "reach" || finding.kind == "rough" ||
         finding.kind == "estimate";
}

bool is_of_completed_flows(const std::string& metric) {
  const std::string own = starts_with(metric, "traffic.") ? without_source(metric) : metric;
  return starts_with(own, "fct.") || starts_with(own, "slowdown.");
}

std::string without_source(const std::string& metric) {
  const std::size_t dot = starts_with(metric, "traffic.") ? metric.find('.', 8) : std::string::npos;
  return dot == std::string::npos ? "" : metric.substr(dot + 1);
}

void Caveats::add(const std::string& design, const RunSummary& run) {
  if (run.metrics.empty()) return;
  if (designs_.empty() || designs_.back().name != design) designs_.push_back({design});
  const auto total = run.metrics.find("flows.total");
  const auto completed = run.metrics.find("flows.completed");
  if (total != run.metrics.end() && completed != run.metrics.end()) {
    designs_.back().flows += total->second;
    designs_.back().unfinished += total->second - completed->second;
  }
  for (const Finding& finding : run.findings) {
    if (!is_of_hardware(finding)) continue;
    Texts& names = findings_[finding.kind][finding.message];
    if (names.empty() || names.back() != design) names.push_back(design);
  }
}

Texts Caveats::of_hardware(const Texts& metrics) const {
  if (std::none_of(metrics.begin(), metrics.end(), is_hardware_metric)) return {};
  Texts lines;
  for (const auto& [kind, messages] : findings_) {
    std::size_t shown = 0;
    for (const auto& [message, names] : messages) {
      if (++shown > kMaxCaveatsPerKind) {
        lines.back() += " Other designs have findings like this.";
        break;
      }
      lines.push_back(fmt::format("Area, power and cost{}: {}.",
                                  names.size() == designs_.size() ? "" : " of " + first_of(names),
                                  message));
    }
  }
  return lines;
}

Texts Caveats::of_hardware(Texts metrics, const Scenario& scenario) const {
  for (const Expectation& expectation : scenario.expectations)
    metrics.push_back(expectation.metric);
  return of_hardware(metrics);
}

Texts Caveats::of_flows(const Texts& metrics) const {
  Texts counts;
  for (const auto& [name, flows, unfinished] : designs_) {
    if (unfinished <= 0) continue;
    counts.push_back(fmt::format("{} of {}{}", with_commas(std::llround(unfinished)),
                                 with_commas(std::llround(flows)),
                                 name.empty() ? "" : " in " + name));
  }
  if (counts.empty() || std::none_of(metrics.begin(), metrics.end(), is_of_completed_flows))
    return {};
  return {
      fmt::format("Flows did not complete: {}. Completion times and slowdowns leave those out, "
                  "so a slower design may look faster.",
                  first_of(counts))};
}

}  // namespace weft
