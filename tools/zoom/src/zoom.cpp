#include <algorithm>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include <weft/fabric/detail/device_names.hpp>
#include <weft/harness/testbench.hpp>
#include <weft/runners/scenario_keys.hpp>
#include <weft/zoom/zoom_report.hpp>

#include "replay.hpp"
#include "selection.hpp"

namespace weft {
namespace {

// The extent of the stretch around a moment. The replay begins with empty queues, so it needs time
// before the peak, and time after the peak for the queues to build.
constexpr Picoseconds kBeforeEpisodePs = 20 * kMicrosecond;
constexpr Picoseconds kMaxBeforePeakPs = 400 * kMicrosecond;
constexpr Picoseconds kAfterPeakPs = 400 * kMicrosecond;

/// The fidelity is set in a later layer, so keys that have no effect at that level are not refused.
Scenario at_level(Scenario scenario, const std::string& fidelity) {
  scenario.override_with({"fidelity=" + fidelity}, "zoom");
  scenario.expectations.clear();
  scenario.expected_status.reset();
  return scenario;
}

Scenario scenario_to_zoom(const Zoom::Request& request) {
  if (request.from.has_value() != request.to.has_value()) {
    throw InputError({request.from ? "--from" : "--to"}, "a stretch has two ends",
                     "give both --from and --to, or neither for the worst moment");
  }
  Scenario scenario = load_scenario(request.scenario_path, request.assignments);
  scenario = at_level(std::move(scenario), "packet");
  scenario.settings.check_effects();
  try {
    const Settings flow_level = at_level(scenario, "flow").settings;
    network_traits_in(flow_level).check(flow_level);
  } catch (const InputError& error) {
    throw InputError({}, error.what(),
                     "`weft zoom` needs the flow level, so use `weft run` for that");
  }
  return scenario;
}

Picoseconds time_after(const std::string& flag, const std::string& text) {
  try {
    const Picoseconds time = parse_duration(text);
    if (time > kLatestTime) throw ValueError("no run goes past 1000000s", "give an earlier time");
    return time;
  } catch (const ValueError& error) {
    throw error.at({flag});
  }
}

InputError past_the_end(Picoseconds end_ps) {
  return {{"--from"},
          "the run has ended by then, at " + format_duration(end_ps),
          "give an earlier time"};
}

std::int64_t count_trees(const Stretch& stretch) {
  std::set<TreeId> trees{kNoTree};
  for (const Stretch::Sending& sending : stretch.sendings) trees.insert(sending.message.tree);
  return static_cast<std::int64_t>(trees.size()) - 1;
}

std::int64_t count_flows(const Stretch& stretch) {
  return count_trees(stretch) +
         std::count_if(stretch.sendings.begin(), stretch.sendings.end(),
                       [](const auto& sending) { return sending.message.tree == kNoTree; });
}

/// The most contended switch, among those whose worst moment lasts into the stretch. The run has
/// stopped at the end of the stretch.
std::optional<NodeId> most_contended(const Contention& contention, Picoseconds from_ps) {
  for (const Contention::OfSwitch& each : contention.switches) {
    if (each.worst.end_ps > from_ps) return each.worst.port.node;
  }
  return std::nullopt;
}

}  // namespace

Zoom::Zoom(Request request)
    : request_(std::move(request)),
      packet_level_(scenario_to_zoom(request_)),
      plan_(at_level(packet_level_, "flow")) {
  if (plan_.sources.empty()) {
    throw InputError({request_.scenario_path}, "there is no traffic to zoom into",
                     "add a [traffic.NAME] table");
  }
  try {
    if (request_.device) device_ = switch_named(plan_.fabric.topology, *request_.device);
  } catch (const ValueError& error) {
    throw error.at({"--device"});
  }
  if (!request_.from) return;
  from_ps_ = time_after("--from", *request_.from);
  to_ps_ = time_after("--to", *request_.to);
  if (to_ps_ <= from_ps_) throw InputError({"--to"}, "it is not after --from", "give a later time");
  if (from_ps_ >= plan_.stop_ps) throw past_the_end(plan_.stop_ps);
}

/// If the requested switch was never overloaded, this gives the whole run's worst moment, with no
/// backlog.
std::string Zoom::run_task() && {
  Testbench bench("weft", std::move(plan_));
  bench.mute_reports();
  const Contention contention = bench.network().snapshot(run_alone(bench).end_ps).contention;
  if (contention.moments.empty()) return "";
  ContendedMoment moment = contention.moments.front();
  if (device_) moment.backlog_bytes = 0;
  for (const Contention::OfSwitch& each : contention.switches) {
    if (each.worst.port.node == device_) moment = each.worst;
  }
  return fmt::format("{} {} {} {} {} {}\n", moment.port.node, count_of(moment.start_ps),
                     count_of(moment.peak_ps), count_of(moment.end_ps), moment.overload,
                     moment.backlog_bytes);
}

ContendedMoment Zoom::find_moment(Runner& runner) const {
  Arguments arguments{"zoom-task"};
  if (request_.device) arguments.push_back("--device=" + *request_.device);
  const ChildRun child = run_child(
      with_scenario_arguments(std::move(arguments), request_.scenario_path, request_.assignments),
      [&] { return runner.carry_on(runner.runs); });
  if (!runner.carry_on(++runner.runs)) throw Interruption{};
  if (child.exit_status != kExitPassed) {
    throw InputError({request_.scenario_path},
                     fmt::format("its flow-level run ended with status {}: {}", child.exit_status,
                                 child.last_error()),
                     "try `weft run` with --set fidelity=flow");
  }
  ContendedMoment moment;
  std::array<std::int64_t, 3> times{};
  if (!(std::istringstream(child.output) >> moment.port.node >> times[0] >> times[1] >> times[2] >>
        moment.overload >> moment.backlog_bytes)) {
    throw InputError({request_.scenario_path},
                     "no switch carries anything, so none has a worst moment",
                     "give --from and --to");
  }
  std::tie(moment.start_ps, moment.peak_ps, moment.end_ps) = std::tuple_cat(times);
  return moment;
}

Zoom::Outcome Zoom::run(Runner& runner) && {
  const FabricPlan only_to_check(packet_level_.settings);
  Outcome outcome;
  if (!request_.from) {
    const ContendedMoment& moment = outcome.moment.emplace(find_moment(runner));
    from_ps_ = std::max<Picoseconds>(
        {0, moment.start_ps - kBeforeEpisodePs, moment.peak_ps - kMaxBeforePeakPs});
    from_ps_ = from_ps_ / kMicrosecond * kMicrosecond;
    to_ps_ = (moment.peak_ps + kAfterPeakPs) / kMicrosecond * kMicrosecond;
  }
  outcome.from_ps = from_ps_;
  outcome.to_ps = to_ps_ = plan_.stop_ps = std::min(to_ps_, plan_.stop_ps);

  Testbench bench("weft", std::move(plan_));
  bench.mute_reports();
  if (!bench.network().record_from(from_ps_))
    throw InputError({"fidelity"}, "this program's flow level cannot be replayed",
                     "use Weft's own");
  const Result result = run_alone(bench, [&] { return runner.carry_on(runner.runs); });
  if (result.status == Status::kInterrupted) throw Interruption{};
  Stretch stretch = bench.network().end_recording();
  std::vector<Stretch::Sending>& sendings = stretch.sendings;
  sendings.erase(std::remove_if(sendings.begin(), sendings.end(),
                                [&](const auto& each) { return each.message.start_ps >= to_ps_; }),
                 sendings.end());
  if (sendings.empty() && result.status == Status::kCompleted && result.end_ps <= from_ps_)
    throw past_the_end(result.end_ps);

  const Topology& topology = bench.plan().fabric.topology;
  outcome.flows = count_flows(stretch);
  if (device_) keep_around(*device_, stretch);
  if (sendings.empty()) {
    throw InputError({},
                     fmt::format("nothing is sent {} from {} to {}",
                                 outcome.flows > 0 ? "through " + topology.node(*device_).name
                                                   : "between adapters",
                                 format_duration(from_ps_), format_duration(to_ps_)),
                     "choose another stretch with --from and --to; a flow-level run lists its "
                     "contended moments");
  }
  outcome.kept_flows = count_flows(stretch);
  outcome.kept_trees = count_trees(stretch);

  Replay replay(packet_level_, bench.plan(), from_ps_, to_ps_);
  replay.add(sendings);
  const std::optional<NodeId> watched =
      device_          ? device_
      : outcome.moment ? outcome.moment->port.node
                       : most_contended(bench.network().snapshot(to_ps_).contention, from_ps_);
  if (watched) {
    outcome.device = topology.node(*watched).name;
    outcome.buffer_key = replay.watch(*watched);
  }
  Arguments source{request_.scenario_path};
  for (const std::string& assignment : request_.assignments)
    source = source + Arguments{"--set", assignment};
  outcome.files = std::move(replay).files(
      Texts{"Written by weft zoom, from " + shell_words(source)} + describe(request_, outcome));
  return outcome;
}

}  // namespace weft
