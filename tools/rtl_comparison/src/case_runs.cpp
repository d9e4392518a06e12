#include "case_runs.hpp"

#include <limits>

#include <fmt/format.h>

#include <weft/harness/output_file.hpp>

namespace weft {

Scenario with_flow_list(Scenario scenario, const FlowList& flows, const std::string& flows_path) {
  Settings& settings = scenario.settings;
  settings.erase_table("traffic");
  settings.erase_table("fault");
  settings.begin_layer();
  settings.set("traffic.test.pattern", "file")
      .set("traffic.test.format", "conweave")
      .set("traffic.test.file", flows_path)
      .set("warmup", fmt::format("{}ps", flows.warmup_ps))
      .set("stop", flows.stop_ps > 0 ? fmt::format("{}ps", flows.stop_ps) : "none");
  return scenario;
}

std::string CaseRuns::store(const std::string& text) {
  std::string path = fmt::format("{}/{}", folder_.path(), files_++);
  write_file(path, text);
  return path;
}

std::vector<Trial> CaseRuns::run(const std::vector<Scenario>& scenarios) {
  Texts texts;
  Texts new_texts;
  std::vector<Arguments> commands;
  for (const Scenario& scenario : scenarios) {
    const std::string& text = texts.emplace_back(scenario.resolved_toml());
    if (trials_.count(text) != 0) continue;
    new_texts.push_back(text);
    commands.push_back(run_arguments(store(text), {}));
  }
  const std::vector<Trial> new_trials = runner_.run(commands);
  for (std::size_t place = 0; place < new_trials.size(); ++place)
    trials_.emplace(new_texts[place], new_trials[place]);

  std::vector<Trial> trials;
  for (const std::string& text : texts) trials.push_back(trials_.at(text));
  return trials;
}

std::optional<RunFigures> figures_of(const Trial& trial) {
  const auto& metrics = trial.summary.metrics;
  const auto metric = [&](const char* name, double if_absent) {
    return metrics.count(name) != 0 ? metrics.at(name) : if_absent;
  };
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  const RunFigures figures{metric("goodput_gbps", 0), metric("latency.mean_ns", kEndless),
                           metric("latency.p99_ns", kEndless),
                           std::llround(metric("drops.total", 0)),
                           std::llround(metric("ecn.marks", 0))};
  if (!trial.passed() || figures.goodput_gbps <= 0) return std::nullopt;
  return figures;
}

}  // namespace weft
