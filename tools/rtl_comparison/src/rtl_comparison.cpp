#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/device_names.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/network/network.hpp>
#include <weft/rtl_comparison/rtl_comparison.hpp>
#include <weft/runners/scenario_keys.hpp>

#include "case_runs.hpp"

namespace weft {
namespace {

/// This load is enough to keep every queue from becoming empty.
constexpr double kOverload = 1.1;
constexpr int kUsualPackets = 1'000;
constexpr int kMinPackets = 100;
constexpr std::int64_t kMaxPacketsPerRun = 2'000'000;
constexpr std::size_t kMaxValues = 16;

/// Loads the scenario without its expectations, which describe one particular run and do not apply
/// to the test traffic.
Scenario scenario_with_rtl(const RtlComparison::Request& request) {
  Scenario scenario = load_scenario(request.scenario_path, request.assignments);
  require_packets(scenario.settings, "RTL");
  if (scenario.settings.names_in("rtl").empty()) {
    throw InputError({request.scenario_path}, "it has no RTL to compare",
                     R"(add a table, such as rtl.mine = { block = "switch", device = "switch0" })");
  }
  scenario.expectations.clear();
  scenario.expected_status.reset();
  return scenario;
}

Scenario scenario_without_rtl(Scenario scenario, const Assignments& assignments) {
  for (const std::string& assignment : assignments) {
    const std::string key = key_of(assignment);
    if (!starts_with(key, "switch.") &&
        !(starts_with(key, "override.") && key.find(".switch.") != std::string::npos)) {
      throw InputError({"--model"}, excerpt(key) + " is no key of a switch",
                       "give it with --set, so that the RTL has it too");
    }
  }
  scenario.settings.erase_table("rtl");
  scenario.override_with(assignments, "--model");
  return scenario;
}

using TableKeys = std::map<std::string, std::string>;

/// The values of the keys of each [rtl.NAME], by its name.
std::map<std::string, TableKeys> rtl_tables_in(const Settings& settings) {
  std::map<std::string, TableKeys> tables;
  for (const Settings::Resolved& entry : settings.resolved()) {
    const Texts parts = split(entry.key, '.');
    if (parts.front() == "rtl")
      tables[parts[1]][entry.key.substr(("rtl." + parts[1] + ".").size())] = entry.text;
  }
  return tables;
}

/// The keys that decide how an instance of a design behaves. Two instances with the same such keys
/// behave alike.
TableKeys design_keys(TableKeys keys) {
  keys.erase("device");
  keys.erase("window");
  return keys;
}

TableKeys switch_keys_in(const Settings& settings) {
  TableKeys keys;
  for (const Settings::Resolved& entry : settings.resolved()) {
    if (starts_with(entry.key, "switch.")) keys[entry.key] = entry.text;
  }
  return keys;
}

/// Parses the values of an option. The result is sorted and has no duplicates.
template <class Parse>
auto parsed_values(const Texts& texts, const std::string& flag, Parse parse) {
  std::set<decltype(parse(""))> values;
  try {
    if (texts.size() > kMaxValues)
      throw ValueError("there are too many", fmt::format("give at most {}", kMaxValues));
    for (const std::string& text : texts) values.insert(parse(text));
  } catch (const ValueError& error) {
    throw error.at({flag});
  }
  return values;
}

double parse_load(const std::string& text) {
  const double load = parse_real(text);
  if (load >= 0.01 && load <= 1) return load;
  throw ValueError(excerpt(text) + " is out of range", "use a share of the wire, from 0.01 to 1");
}

Picoseconds from_ns(double ns) { return std::llround(ns * static_cast<double>(kNanosecond)); }

}  // namespace

std::string RtlComparison::Failure::toml(const std::string& flows_path) const {
  return (flows ? with_flow_list(scenario, *flows, flows_path) : scenario).resolved_toml();
}

RtlComparison::RtlComparison(Request request)
    : request_(std::move(request)),
      with_rtl_(scenario_with_rtl(request_)),
      model_(scenario_without_rtl(with_rtl_, request_.model_assignments)) {
  const RunPlan rtl_plan(with_rtl_);
  const RunPlan model_plan(model_);
  std::copy_if(model_plan.findings.begin(), model_plan.findings.end(),
               std::back_inserter(warnings_),
               [](const Finding& finding) { return finding.kind == "warning"; });
  if (!request_.is_as_given) choose_switch(rtl_plan.fabric);
  if (tested_) {
    tested_settings_ = model_plan.fabric.settings_of(model_.settings, tested_->node);
    choose_traffic(rtl_plan.fabric);
    choose_fit_scopes(model_plan.fabric);
  }
  if (!rtl_plan.sources.empty()) rows_.push_back({});
  if (rows_.empty())
    throw InputError({request_.scenario_path}, "it has no traffic", "add a [traffic] table");
}

void RtlComparison::choose_switch(const FabricPlan& plan) {
  const Settings& settings = with_rtl_.settings;
  std::optional<NodeId> wanted;
  try {
    if (!request_.device.empty()) wanted = device_named(plan.topology, request_.device);
  } catch (const ValueError& error) {
    throw error.at({"--device"});
  }
  std::string fact = (wanted ? request_.device + " is no" : "there is no") + " RTL switch";
  std::string remedy = R"(give it an [rtl] table with block = "switch")";
  for (const auto& [table, keys] : rtl_tables_in(settings)) {
    if (keys.at("block") != "switch") continue;
    const NodeId node = device_named(plan.topology, keys.at("device"));
    if (wanted.value_or(node) != node) continue;
    const std::string& name = plan.topology.node(node).name;
    const TestTraffic traffic(plan, node);
    if (traffic.host_count() < 2) {
      fact = name + " has no two hosts of one rate";
      remedy = "put the design in a single_switch fabric";
      continue;
    }
    const Hertz clock = keys.at("clock") == "auto" ? plan.switch_config(node).pipeline.clock
                                                   : parse_frequency(keys.at("clock"));
    tested_ = TestedSwitch{name, table, node, clock, traffic};
    return;
  }
  if (wanted || !request_.loads.empty() || !request_.sizes.empty() || request_.packets ||
      settings.names_in("traffic").empty())
    throw InputError({request_.scenario_path}, "no test traffic can be sent: " + fact, remedy);
  warnings_.push_back(
      {"warning", "rtl", fact + ", so only the scenario's traffic runs, and nothing is fitted"});
}

void RtlComparison::choose_traffic(const FabricPlan& plan) {
  const Bytes mtu_bytes = plan.link.framing.mtu_bytes;
  std::set<Bytes> sizes = parsed_values(request_.sizes, "--sizes", [&](const std::string& text) {
    const Bytes bytes = parse_size(text);
    if (bytes >= 1 && bytes <= mtu_bytes) return bytes;
    throw ValueError(excerpt(text) + " is out of range",
                     fmt::format("use 1B to link.mtu, which is {}B", mtu_bytes));
  });
  if (sizes.empty())
    sizes = {std::min(Bytes{64}, mtu_bytes), std::min(Bytes{512}, mtu_bytes), mtu_bytes};
  std::set<double> loads = parsed_values(request_.loads, "--loads", parse_load);
  if (loads.empty()) loads = {0.2, 0.5, 0.8};
  loads.insert(kOverload);

  const std::int64_t hosts = tested_->traffic.host_count();
  const std::int64_t max_packets = kMaxPacketsPerRun / hosts;
  if (request_.packets && (*request_.packets < kMinPackets || *request_.packets > max_packets)) {
    throw InputError({"--packets"}, fmt::format("{} is out of range", *request_.packets),
                     fmt::format("use {} to {}", kMinPackets, max_packets));
  }

  const auto add_rows = [&](TrafficCase::Pattern pattern, double load) {
    for (const Bytes bytes : sizes) rows_.push_back({{pattern, bytes, load}});
  };
  add_rows(TrafficCase::Pattern::kIdle, 0);
  idle_rows_ = rows_.size();
  add_rows(TrafficCase::Pattern::kOnePair, kOverload);
  if (hosts >= 4) add_rows(TrafficCase::Pattern::kAllPairs, kOverload);
  for (const double load : loads) add_rows(TrafficCase::Pattern::kUniform, load);
  flows_.resize(rows_.size());
}

/// Chooses where the fitted keys apply: to each switch that runs the tested design with the same
/// keys, and whose model has the same settings.
void RtlComparison::choose_fit_scopes(const FabricPlan& plan) {
  // Of several overrides, the last by name wins, so the new tables need names that sort last.
  const Texts overrides = model_.settings.names_in("override");
  std::string stem = "override.fitted_";
  for (const std::string& name : overrides)
    stem = std::max(stem, fmt::format("override.{}_fitted_", name));

  const auto tables = rtl_tables_in(with_rtl_.settings);
  for (const auto& [table, keys] : tables) {
    if (design_keys(keys) != design_keys(tables.at(tested_->table))) continue;
    const NodeId node = device_named(plan.topology, keys.at("device"));
    if (switch_keys_in(plan.settings_of(model_.settings, node)) == switch_keys_in(tested_settings_))
      fit_overrides_[stem + table + "."] = plan.topology.node(node).name;
  }
  if (fit_overrides_.size() == plan.topology.switch_count() && overrides.empty())
    fit_overrides_.clear();
}

SwitchKeys RtlComparison::scoped(const SwitchKeys& keys) const {
  if (fit_overrides_.empty() || keys.empty()) return keys;
  SwitchKeys whole_keys;
  for (const auto& [prefix, device] : fit_overrides_) {
    whole_keys[prefix + "match"] = device;
    for (const auto& [key, value] : keys) whole_keys[prefix + key] = value;
  }
  return whole_keys;
}

Scenario RtlComparison::model_with(const SwitchKeys& whole_keys) const {
  Scenario scenario = model_;
  scenario.settings.begin_layer();
  for (const auto& [key, value] : whole_keys) scenario.settings.set(key, value);
  return scenario;
}

Scenario RtlComparison::for_row(const Scenario& scenario, std::size_t row) const {
  return row < flows_.size() ? with_flow_list(scenario, flows_[row].first, flows_[row].second)
                             : scenario;
}

void RtlComparison::set_flows(CaseRuns& runs, std::size_t row, FlowList flows) {
  if (flows.stop_ps > 0) rows_[row].offered_gbps = flows.offered_gbps;
  flows_[row].second = runs.store(flows.text);
  flows_[row].first = std::move(flows);
}

bool RtlComparison::keep_figures(const Trial& trial, const Scenario& scenario, std::size_t row,
                                 RunFigures& figures) {
  if (const auto measured = figures_of(trial)) {
    figures = *measured;
    return true;
  }
  const TrafficCase& traffic = rows_[row].traffic;
  if (trial.was_refused()) {
    throw InputError({request_.scenario_path}, "it cannot run " + traffic.description(),
                     trial.reason());
  }
  failure_ = Failure{
      traffic,
      !scenario.settings.names_in("rtl").empty(),
      trial.passed() ? kExitFailed : trial.exit_status,
      trial.passed() ? "it delivered nothing between the warm-up and the stop" : trial.reason(),
      scenario,
      row < flows_.size() ? std::optional(flows_[row].first) : std::nullopt};
  return false;
}

bool RtlComparison::measure(CaseRuns& runs, std::size_t first_row, std::size_t end_row) {
  // Remove all other RTL for the test traffic, since its effects would be attributed to the tested
  // switch.
  Scenario rtl = with_rtl_;
  for (const std::string& table : with_rtl_.settings.names_in("rtl")) {
    if (first_row < flows_.size() && table != tested_->table)
      rtl.settings.erase_table("rtl." + table);
  }
  std::vector<Scenario> scenarios;
  for (std::size_t row = first_row; row < end_row; ++row) {
    scenarios.push_back(for_row(rtl, row));
    scenarios.push_back(for_row(model_, row));
  }
  const std::vector<Trial> trials = runs.run(scenarios);
  for (std::size_t row = first_row; row < end_row; ++row) {
    const std::size_t place = 2 * (row - first_row);
    if (!keep_figures(trials[place], rtl, row, rows_[row].rtl) ||
        !keep_figures(trials[place + 1], model_, row, rows_[row].model))
      return false;
  }
  return true;
}

bool RtlComparison::measure_test_traffic(CaseRuns& runs) {
  const TestTraffic& traffic = tested_->traffic;
  const auto idle_latency_ps = [&](Bytes payload_bytes) {
    const ComparedRow& idle = *std::find_if(rows_.begin(), rows_.end(), [&](const auto& row) {
      return row.traffic.payload_bytes == payload_bytes;
    });
    return from_ns(std::max(idle.rtl.mean_latency_ns, idle.model.mean_latency_ns));
  };

  // The latency is not yet known. If it exceeds the guess, the packets may have met, so they are
  // sent again further apart.
  const Bytes largest_bytes = rows_[idle_rows_ - 1].traffic.payload_bytes;
  Picoseconds guess_ps = kMicrosecond + 4 * std::llround(traffic.wire_ps(largest_bytes));
  while (true) {
    for (std::size_t row = 0; row < idle_rows_; ++row)
      set_flows(runs, row, traffic.lone_packets(rows_[row].traffic.payload_bytes, guess_ps));
    if (!measure(runs, 0, idle_rows_)) return false;
    if (idle_latency_ps(largest_bytes) <= guess_ps) break;
    guess_ps = 2 * idle_latency_ps(largest_bytes);
  }

  for (std::size_t row = idle_rows_; row < flows_.size(); ++row) {
    const TrafficCase& load = rows_[row].traffic;
    const Picoseconds latency_ps = idle_latency_ps(load.payload_bytes);
    const double in_flight = static_cast<double>(traffic.host_count() * latency_ps) /
                             traffic.wire_ps(load.payload_bytes);
    if (2 * in_flight > kMaxPacketsPerRun) {
      throw InputError({request_.scenario_path},
                       fmt::format("paths of {} hold too many packets of {} B to be filled",
                                   format_duration(latency_ps), load.payload_bytes),
                       "give shorter cables, or larger --sizes");
    }
    set_flows(runs, row, traffic.load(load, request_.packets.value_or(kUsualPackets), latency_ps));
  }
  return measure(runs, idle_rows_, flows_.size());
}

void RtlComparison::fit(CaseRuns& runs) {
  const auto run_model =
      [&](const SwitchKeys& keys,
          const std::vector<std::size_t>& rows) -> std::optional<std::vector<RunFigures>> {
    std::vector<Scenario> scenarios;
    try {
      const Scenario model = model_with(scoped(keys));
      for (const std::size_t row : rows) scenarios.push_back(for_row(model, row));
    } catch (const InputError&) {
      return std::nullopt;
    }
    std::vector<RunFigures> all;
    for (const Trial& trial : runs.run(scenarios)) {
      const auto figures = figures_of(trial);
      if (!figures) return std::nullopt;
      all.push_back(*figures);
    }
    return all;
  };
  fitted_keys_ =
      scoped(fit_model({{rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(flows_.size())},
                        tested_->clock,
                        tested_->traffic.rate(),
                        [&](const std::string& key) { return tested_settings_.text(key); },
                        run_model}));
  if (fitted_keys_.empty()) return;

  const Scenario fitted = fitted_scenario();
  std::vector<Scenario> scenarios;
  for (std::size_t row = 0; row < rows_.size(); ++row) scenarios.push_back(for_row(fitted, row));
  const std::vector<Trial> trials = runs.run(scenarios);
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    if (!keep_figures(trials[row], fitted, row, rows_[row].fitted.emplace())) return;
  }
}

void RtlComparison::run(Runner& runner) {
  CaseRuns runs(runner);
  if (tested_ && !measure_test_traffic(runs)) return;
  if (measure(runs, flows_.size(), rows_.size()) && has_tried_fit()) fit(runs);
}

bool RtlComparison::agrees(const ComparedRow& row) const {
  const auto deviations = row.deviations_of(row.fitted.value_or(row.model), cycle_ns());
  return std::all_of(deviations.begin(), deviations.end(),
                     [](const Deviation& one) { return one.is_within_tolerance(); });
}

int RtlComparison::exit_status() const {
  if (failure_) return failure_->exit_status;
  return std::all_of(rows_.begin(), rows_.end(), [&](const auto& row) { return agrees(row); })
             ? kExitPassed
             : kExitFailed;
}

}  // namespace weft
