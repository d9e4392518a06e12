#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/analysis/detail/backpressure.hpp>
#include <weft/analysis/detail/bottleneck.hpp>
#include <weft/analysis/detail/fabric_report.hpp>
#include <weft/analysis/detail/reduction_report.hpp>
#include <weft/analysis/detail/stall_detector.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/huge_pages.hpp>
#include <weft/harness/testbench.hpp>

namespace weft {
namespace {

const Metric kEnd("time.end_ns", "When the last flow finished, or else when the run ended.");

/// How far a lone fabric runs ahead of the kernel. It changes no result, only how often the kernel
/// and the caller get a turn.
constexpr Picoseconds kQuantumPs = 2 * kMicrosecond;

}  // namespace

Testbench::Testbench(const sc_core::sc_module_name& name, RunPlan plan)
    : sc_module(name),
      plan_(std::move(plan)),
      statistics_(plan_.warmup_ps),
      driver_(wheel_, plan_.sources, [this](const Message& message) { start(message); }),
      fabric_("fabric", wheel_, plan_.fabric, *this) {
  wheel_.stop_at(plan_.stop_ps);
  for (const auto& extension : extensions_) extension->attach(fabric_);
  for (const auto& [source_name, source] : plan_.sources) {
    statistics_.set_planned(statistics_.source_named(source_name), source->message_count());
    source->attach(*this);
  }
}

void Testbench::post(Message message, const std::string& source) {
  try {
    plan_.check(message);
    message.group = statistics_.source_named(source);
    if (message.group < plan_.sources.size()) {
      throw ValueError("the scenario has traffic named " + excerpt(source),
                       "post under another name");
    }
  } catch (const ValueError& fault) {
    throw fault.at({name()});
  }
  message.start_ps = std::max(message.start_ps, wheel_.now());

  driver_.add(message);
}

bool Testbench::cannot_go_on() const {
  return std::any_of(extensions_.begin(), extensions_.end(),
                     [](const auto& extension) { return extension->stops_run(); });
}

Result Testbench::result(Status unless_done) const {
  const bool has_completed = is_done();
  Result result{has_completed ? Status::kCompleted : unless_done, plan_.scenario.expected_status};
  result.end_ps =
      has_completed ? statistics_.last_activity_ps() : std::min(wheel_.now(), plan_.stop_ps);
  result.metrics = plan_.fabric_metrics();
  result.metrics.set(kEnd, in_ns(result.end_ps));
  statistics_.report(result.metrics, has_completed ? std::nullopt : std::optional(result.end_ps));

  for (const auto& [source_name, source] : plan_.sources)
    source->report("traffic." + source_name + ".", result.metrics, result.tables);

  const bool has_traffic = statistics_.started() > 0 || fabric_.nvlink().bytes_carried() > 0;
  if (result.status == Status::kStalled) {
    result.findings.push_back(describe_stall(fabric_));
  } else if (has_traffic) {
    result.findings.push_back(
        find_bottleneck(fabric_, statistics_.first_start_ps(), result.end_ps));
    std::vector<Flow> slow_flows = statistics_.slowest_flows();
    for (const Flow& flow : fabric_.unfinished_flows()) slow_flows.push_back(flow);
    const auto source_name = [&](SourceId group) { return statistics_.name_of(group); };
    if (auto finding = describe_backpressure(fabric_, slow_flows, source_name,
                                             statistics_.first_start_ps(), result.end_ps)) {
      result.findings.push_back(*finding);
    }
  }
  add_source_findings(result);
  report_counters(fabric_, result.end_ps, result.metrics, result.findings);
  report_reduction(fabric_, result.end_ps, result.metrics);
  audit(fabric_, has_completed && wheel_.next_event_time() == kNever, result.findings);
  result.findings.insert(result.findings.end(), plan_.findings.begin(), plan_.findings.end());
  if (result.status == Status::kStopped && statistics_.started() > 0) {
    const Picoseconds last_quarter_ps =
        result.end_ps - (result.end_ps - statistics_.first_start_ps()) / 4;
    if (auto finding = warn_of_deadlock(fabric_, last_quarter_ps))
      result.findings.push_back(*finding);
  }
  for (const auto& extension : extensions_) extension->report(result);
  warn_of_unmeasured(result);

  for (const Expectation& expectation : plan_.scenario.expectations) {
    result.verdicts.push_back({expectation, result.metrics.find(expectation.metric)});
  }
  return result;
}

void Testbench::start(const Message& message) {
  if (plan_.fabric.topology.servers.carries(message)) {
    fabric_.nvlink().post(message);
  } else {
    statistics_.on_started(fabric_.post(message));
  }
}

void Testbench::at(Picoseconds time, std::function<void()> call) {
  driver_.call_at(time, std::move(call));
}

void Testbench::reserve_trees(TreeRequest request) {
  fabric_.aggregator().reserve(std::move(request));
}

void Testbench::on_sent(const Message& message, Picoseconds /*now*/) {
  driver_.tell_source(message,
                      [&](Source& source, auto& answers) { source.on_sent(message, answers); });
}

void Testbench::on_finished(const Flow& flow) {
  statistics_.on_finished(flow);
  for (const auto& callback : callbacks_) callback(flow);
  flow_finished_.notify(sc_core::SC_ZERO_TIME);
  driver_.tell_source(flow.message, [&](Source& source, auto& answers) {
    source.on_finished(flow.message, flow.state == Flow::State::kCompleted, flow.finish_ps,
                       answers);
  });
}

void Testbench::on_received(const Message& message, Picoseconds now) {
  driver_.tell_source(
      message, [&](Source& source, auto& answers) { source.on_received(message, now, answers); });
}

void Testbench::on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) {
  statistics_.on_delivery(packet, arrived_ps, now);
}

void Testbench::add_source_findings(Result& result) const {
  const bool is_idle = result.status == Status::kCompleted;
  for (const auto& [source_name, source] : plan_.sources) {
    for (Finding finding : source->findings(is_idle)) {
      finding.where = "traffic." + source_name;
      if (finding.kind == "stall") result.status = Status::kStalled;
      result.findings.push_back(std::move(finding));
    }
  }
}

void Testbench::warn_of_unmeasured(Result& result) const {
  for (const Table& table : result.tables) {
    if (table.is_whole) continue;
    result.findings.push_back({"warning", "traffic." + table.name,
                               "it did not finish, so its table lacks the sizes that were left"});
  }
  if (statistics_.started() == 0 && result.status != Status::kCompleted && !plan_.sources.empty()) {
    result.findings.push_back(
        {"warning", "traffic", "the run ended before the first flow's start"});
  } else if (result.metrics.at("flows.completed") > 0 && !result.metrics.find("fct.min_ns")) {
    result.findings.push_back({"warning", "warmup",
                               "the flows that completed all started within it, so they give no "
                               "completion time or slowdown"});
  }
}

Result run_alone(Testbench& bench, const std::function<bool()>& carry_on,
                 const std::vector<Probe*>& probes) {
  EventWheel& wheel = bench.wheel();
  const Picoseconds stop_ps = bench.plan().stop_ps;
  bench.fabric().let_switches_run_apart();
  StallDetector detector(bench.fabric());
  Stepper stepper(wheel, probes);
  // The wheel runs on after the last flow, so that the audit can see every credit come back.
  for (Picoseconds next_ps = wheel.next_event_time();
       wheel.now() < stop_ps && (next_ps != kNever || !bench.is_done());
       next_ps = wheel.next_event_time()) {
    if (carry_on && !carry_on()) return bench.result(Status::kInterrupted);
    if (bench.cannot_go_on()) return bench.result();
    if (next_ps == kNever) return bench.result(Status::kStalled);
    if (wheel.now() == detector.next_look_ps() &&
        detector.has_stalled(bench.statistics().last_activity_ps(), next_ps)) {
      return bench.result(Status::kStalled);
    }
    gather_heap_on_huge_pages();
    stepper.run_until(std::min({stop_ps, detector.next_look_ps(), next_ps + kQuantumPs}));
  }
  return bench.result();
}

}  // namespace weft
