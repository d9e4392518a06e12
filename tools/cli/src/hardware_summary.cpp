#include "hardware_summary.hpp"

#include <fmt/format.h>

#include <weft/report/metric_units.hpp>
#include <weft/runners/caveats.hpp>

#include "summary.hpp"

namespace weft {

std::vector<std::pair<std::string, std::string>> describe_hardware(const RunPlan& plan,
                                                                   const Result& result,
                                                                   bool is_brief) {
  const Metrics& metrics = result.metrics;
  if (!metrics.find("cost.capital")) return {};  // a user's appraiser has replaced Weft's
  const auto text_of = [&](const std::string& name) {
    return format_metric(name, metrics.at(name));
  };
  std::string text =
      fmt::format("price {}, power {}", text_of("cost.capital"), text_of("power.watts"));
  if (metrics.find("area.buffer_bytes") > 0) {
    text += fmt::format(", buffer {:.4g} mm2", metrics.at("area.buffer_mm2"));
    if (!is_brief) text += " for " + text_of("area.buffer_bytes");
  }
  std::vector<std::pair<std::string, std::string>> rows{{"hardware", text}};
  for (const Finding& finding : result.findings) {
    if (finding.kind == "rough" && is_brief) {
      rows.front().second += "; defaults may be off 2x or more";
    } else if (finding.kind == "rough" || finding.kind == "estimate") {
      rows.front().second += "; " + describe(finding);
    } else if (is_of_hardware(finding)) {
      rows.emplace_back(finding.kind, describe(finding));
    }
  }
  for (const NamedSource& source : plan.sources) {
    const std::string prefix = "traffic." + source.name + ".";
    if (!metrics.find(prefix + "step_cost")) continue;
    rows.emplace_back("step price", fmt::format("{}: {}, of which the fabric {}", source.name,
                                                text_of(prefix + "step_cost"),
                                                text_of(prefix + "step_fabric_cost")));
  }
  return rows;
}

}  // namespace weft
