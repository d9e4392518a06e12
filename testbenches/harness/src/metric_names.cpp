#include <algorithm>

#include <weft/base/detail/text.hpp>
#include <weft/base/metrics.hpp>
#include <weft/harness/detail/metric_names.hpp>
#include <weft/network/network.hpp>

namespace weft {
namespace {

/// Returns the metric of this name, ignoring any "traffic.NAME." prefix, or null.
const Metric* metric_named(const std::string& name) {
  const auto dot = starts_with(name, "traffic.") ? name.find('.', 8) : std::string::npos;
  const auto entry = Metric::all().find(dot == std::string::npos ? name : name.substr(dot + 1));
  return entry == Metric::all().end() ? nullptr : &entry->second;
}

}  // namespace

bool is_metric_name(const std::string& name) {
  const Metric* metric = metric_named(name);
  return metric != nullptr && metric->scope() != (metric->name() == name ? Metric::Scope::kSources
                                                                         : Metric::Scope::kRun);
}

std::string remedy_for_unknown_metric(const std::string& name) {
  const std::vector<std::string> parts = split(name, '.');
  const std::string prefix =
      parts.size() > 2 && parts[0] == "traffic" ? "traffic." + parts[1] + "." : "";
  std::vector<std::string> known;
  for (const auto& entry : Metric::all()) {
    if (is_metric_name(prefix + entry.first)) known.push_back(prefix + entry.first);
  }
  const auto meant = nearest(name, known);
  return meant ? "did you mean " + *meant + "?" : "`weft params --metrics` lists them";
}

bool level_measures(const Settings& settings, const std::string& name) {
  const Metric* metric = metric_named(name);
  return metric == nullptr || network_traits_in(settings).measures(*metric);
}

void check_level_measures(const Settings& settings, const std::string& name, const Origin& origin) {
  if (level_measures(settings, name)) return;
  throw InputError(origin, name + " is not measured while fidelity is " + settings.text("fidelity"),
                   R"(remove it, or set fidelity = "packet")");
}

Metrics measured_at_level(const Settings& settings, const Metrics& metrics) {
  const NetworkTraits& traits = network_traits_in(settings);
  Metrics kept;
  for (const auto& [name, value] : metrics.values()) {
    // The name may have any prefix. Its longest suffix that is declared is the metric's own name.
    std::size_t start = 0;
    while (Metric::all().count(name.substr(start)) == 0) ++start;
    const Metric& metric = Metric::all().at(name.substr(start));
    if (traits.measures(metric)) kept.set(metric, value, name.substr(0, start));
  }
  return kept;
}

void check_metric(const Scenario& scenario, const std::string& name, const Origin& origin,
                  const Names& further_sources) {
  if (!is_metric_name(name))
    throw InputError(origin, "unknown metric " + excerpt(name), remedy_for_unknown_metric(name));
  check_level_measures(scenario.settings, name, origin);
  const std::vector<std::string> parts = split(name, '.');
  if (parts[0] != "traffic") return;
  Names sources = scenario.settings.names_in("traffic");
  sources.insert(sources.end(), further_sources.begin(), further_sources.end());
  if (std::count(sources.begin(), sources.end(), parts[1]) != 0) return;
  throw InputError(origin, "there is no traffic named " + excerpt(parts[1]),
                   sources.empty() ? "add its table" : "use " + list_alternatives(sources));
}

}  // namespace weft
