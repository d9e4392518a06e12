#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/analysis/appraisal.hpp>
#include <weft/analysis/detail/audit.hpp>
#include <weft/analysis/detail/backpressure.hpp>
#include <weft/analysis/detail/bottleneck.hpp>
#include <weft/analysis/detail/contention_report.hpp>
#include <weft/analysis/detail/deadlock.hpp>
#include <weft/analysis/detail/fabric_report.hpp>
#include <weft/analysis/detail/stall_detector.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/harness/detail/metric_names.hpp>
#include <weft/harness/testbench.hpp>

#include "partitioning.hpp"
#include "stall_watch.hpp"
#include "trace_mirror.hpp"
#include "traffic_run.hpp"
#include "watched_switch.hpp"

namespace weft {
namespace {

const Metric kEnd("time.end_ns",
                  "The time at which the last flow finished, or at which the run ended if some "
                  "flow did not finish.");

/// Returns how often to refresh the `is_done` answer that extensions see. That is a whole number of
/// windows, but at most a microsecond.
Picoseconds checkpoint_period_ps(Picoseconds window_ps) {
  return std::min<Picoseconds>(kMicrosecond,
                               divide_up(100 * kNanosecond, window_ps) * count_of(window_ps));
}

/// Returns when the traffic began to work. A job that computes, or whose library takes time, works
/// before its first flow, and may have no flows at all.
Picoseconds first_work_ps(const RunPlan& plan, const FlowStatistics& statistics, Picoseconds now) {
  Picoseconds first_ps = statistics.started() > 0 ? statistics.first_start_ps() : kNever;
  for (const NamedSource& named : plan.sources) {
    Measurements own;
    named.source->offer_resources({own, now});
    if (statistics.started() == 0 || !own.resources(Resource::Kind::kCapacity).empty())
      first_ps = std::min(first_ps, start_of_source(plan.scenario.settings, named.name));
  }
  return first_ps;
}

}  // namespace

Testbench::Testbench(const sc_core::sc_module_name& name, RunPlan plan)
    : sc_module(name),
      plan_(std::move(plan)),
      partition_map_(partition_fabric(plan_)),
      statistics_(plan_.warmup_ps) {
  wheel_.stop_at(plan_.stop_ps);
  wheel_.partitions().split(partition_map_.count(), partition_map_.window_ps(), *plan_.threads);
  traffic_ = std::make_unique<TrafficRun>(plan_, partition_map_, wheel_.partitions(), statistics_,
                                          [this](const Flow& flow) { notify_flow(flow); });
  if (partition_map_.spreads_hosts()) wheel_.after_events([this] { traffic_->gather(); });
  network_ = make_network(plan_.scenario.settings,
                          {plan_.fabric, partition_map_, wheel_.partitions(), traffic_->observers(),
                           plan_.names_blocks, plan_.warmup_ps});
  if (!extensions_.empty())
    wheel_.at_checkpoints(checkpoint_period_ps(partition_map_.control_latency_ps()),
                          [this] { check_whether_over(); });
  for (const auto& extension : extensions_) {
    extension->attach(packet_network());
    extension->follow_traffic([this] { return was_over_; });
    extension->offer_sources([this](const std::string& source) {
      const SourceId group = traffic_->source_named(source);
      statistics_.on_began(group, wheel_.now());
      return group;
    });
  }
  stall_watch_ = std::make_unique<StallWatch>(
      "stall_watch", wheel_, plan_.fabric, *network_, statistics_, plan_.stop_ps, [this] {
        reporter_.report({describe_stall(network_->snapshot(wheel_.now()))});
        sc_core::sc_pause();
      });
  traffic_->attach(*network_);
}

Testbench::~Testbench() = default;

void Testbench::notify_flow(const Flow& flow) {
  const bool has_finished = flow.state != Flow::State::kUnfinished;
  for (const auto& callback : has_finished ? callbacks_ : start_callbacks_) callback(flow);
  if (has_finished) flow_finished_.notify(sc_core::SC_ZERO_TIME);
}

std::vector<std::unique_ptr<Extension>> Testbench::make_amending_extensions() {
  auto extensions = make_extensions(plan_.scenario.settings, plan_.fabric);
  for (const auto& extension : extensions) extension->amend(plan_.fabric);
  return extensions;
}

/// Updates `was_over_`. Each device or element has at most one clock event. So if there are more
/// events than that, the fabric is busy, and the devices need not be asked.
void Testbench::check_whether_over() {
  const std::size_t events = wheel_.partitions().event_count();
  was_over_ =
      is_done() || (events <= plan_.fabric.kernel_nodes.size() + plan_.fabric.elements.size() &&
                    static_cast<std::int64_t>(events) == network_->activity().idle_clocks);
}

void Testbench::post(Message message, const std::string& source) {
  try {
    plan_.check(message);
    message.group = traffic_->source_named(source);
    if (message.group < plan_.sources.size()) {
      throw ValueError("the scenario has traffic named " + excerpt(source),
                       "post under another name");
    }
  } catch (const ValueError& error) {
    throw error.at({name()});
  }
  message.start_ps = std::max(message.start_ps, traffic_->earliest_start_ps());
  was_over_ = false;
  traffic_->add(message);
}

bool Testbench::is_done() const {
  return traffic_->is_exhausted() && network_->unfinished_count() == 0 && network_->is_quiet();
}

std::vector<Flow> Testbench::unfinished_flows() const { return traffic_->unfinished_flows(); }

bool Testbench::has_stalled() const { return stall_watch_->has_stalled(); }

bool Testbench::cannot_go_on() const {
  return std::any_of(extensions_.begin(), extensions_.end(),
                     [](const auto& extension) { return extension->stops_run(); });
}

Result Testbench::result(Status unless_done) const {
  network_->settle();
  const bool has_completed = is_done();
  Result result{has_completed   ? Status::kCompleted
                : has_stalled() ? Status::kStalled
                                : unless_done,
                plan_.scenario.expected_status};
  result.end_ps =
      has_completed ? statistics_.last_activity_ps() : std::min(wheel_.now(), plan_.stop_ps);
  result.metrics = plan_.fabric_metrics();
  result.metrics.set(kEnd, in_ns(result.end_ps));
  statistics_.report(result.metrics, has_completed ? std::nullopt : std::optional(result.end_ps));

  for (const NamedSource& named : plan_.sources)
    named.source->report("traffic." + named.name + ".", result.metrics, result.tables);

  NetworkSnapshot snapshot = network_->snapshot(result.end_ps);
  traffic_->add_checks_to(snapshot);
  for (const NamedSource& named : plan_.sources)
    named.source->offer_resources({snapshot.measurements, result.end_ps});
  explain(snapshot, result);
  add_source_findings(result);
  report_contention(snapshot, plan_.scenario.settings.text("hca.congestion"), result.metrics,
                    result.tables, result.findings);
  report_counters(snapshot, result.metrics, result.findings);
  report_watched_switch(*this, result.end_ps, result.metrics);
  // A user's own module may still hold a credit, for as long as the kernel has events.
  const bool is_drained = has_completed && wheel_.next_event_time() == kNever &&
                          (network_->is_self_contained() || !sc_core::sc_pending_activity());
  audit(snapshot, is_drained, result.findings);
  result.findings.insert(result.findings.end(), plan_.findings.begin(), plan_.findings.end());
  if (result.status == Status::kStopped && statistics_.started() > 0) {
    const Picoseconds last_quarter_ps =
        result.end_ps - (result.end_ps - statistics_.first_start_ps()) / 4;
    if (auto finding = warn_of_deadlock(snapshot, last_quarter_ps))
      result.findings.push_back(*finding);
  }
  for (const auto& extension : extensions_) extension->report(result);
  appraise({plan_.scenario.settings, plan_.fabric, &snapshot, result.metrics, result.tables,
            result.findings});
  result.metrics = measured_at_level(plan_.scenario.settings, result.metrics);
  warn_of_unmeasured(result);

  for (const Expectation& expectation : plan_.scenario.expectations) {
    result.verdicts.push_back({expectation, result.metrics.find(expectation.metric)});
  }
  reporter_.report(result.findings);
  return result;
}

void Testbench::explain(const NetworkSnapshot& snapshot, Result& result) const {
  if (result.status == Status::kStalled) return result.findings.push_back(describe_stall(snapshot));
  if (statistics_.started() == 0 && snapshot.measurements.amount_of(kNvlinkBytesCounter) == 0)
    return;
  result.findings.push_back(
      find_bottleneck(snapshot, first_work_ps(plan_, statistics_, snapshot.now)));
  if (!plan_.fabric.has_packets) return;
  std::vector<Flow> slow_flows = statistics_.slowest_flows();
  for (const Flow& flow : unfinished_flows()) slow_flows.push_back(flow);
  const auto path_of = [&](const Flow& flow) { return network_->path_of(flow); };
  const auto source_name = [&](SourceId group) { return statistics_.name_of(group); };
  if (auto finding = describe_backpressure(snapshot, slow_flows, path_of, source_name,
                                           statistics_.first_start_ps()))
    result.findings.push_back(*finding);
}

void Testbench::trace_ports_as(const std::string& prefix, sc_core::sc_trace_file* file,
                               const std::string& ports, LaneMask lanes) {
  require_packets(plan_.scenario.settings, "a trace of ports");
  if (!mirror_) {
    mirror_ = std::make_unique<TraceMirror>();
    wheel_.after_events([this] { mirror_->update(); });
  }
  try {
    const int lane_count = plan_.fabric.link.qos.lanes;
    if (without(lanes, first_lanes(lane_count)) != 0)
      throw ValueError("a lane that is to be traced does not exist",
                       fmt::format("use 0 to {}", lane_count - 1));
    if (lanes == 0) lanes = lanes_named_in(plan_);
    for (const PortRef end : ports_named(plan_.fabric.topology, ports))
      mirror_->add(file, prefix, signals_of(plan_.fabric, *network_, end, lanes));
  } catch (const ValueError& error) {
    throw error.at({name()});
  }
}

void sc_trace(sc_core::sc_trace_file* file, Testbench& bench, const std::string& name) {
  const Topology& topology = bench.plan().fabric.topology;
  const LaneMask lanes = lanes_named_in(bench.plan());
  for (NodeId node = 0; node < topology.node_count(); ++node)
    bench.trace_ports_as(name, file, topology.node(node).name, lanes);
}

Hca& Testbench::host(HostId host) {
  if (host >= plan_.fabric.topology.host_count())
    throw std::out_of_range("there is no host " + std::to_string(host));
  if (partition_map_.spreads_hosts())
    throw InputError({name()}, "host sockets need their hosts together",
                     "use one thread and one partition");
  if (auto* hca = dynamic_cast<Hca*>(&packet_network().node(host))) return *hca;
  throw InputError({name()}, fmt::format("host{} is not Weft's own adapter", host),
                   "choose another, or leave its hca.model alone");
}

PacketNetwork& Testbench::packet_network() const {
  if (auto* packets = dynamic_cast<PacketNetwork*>(network_.get())) return *packets;
  throw plan_.scenario.settings.error(
      "fidelity", {"RTL, captures and host sockets need packets", R"(set fidelity = "packet")"});
}

void Testbench::add_source_findings(Result& result) const {
  const bool is_idle = result.status == Status::kCompleted;
  for (const NamedSource& named : plan_.sources) {
    for (Finding finding : named.source->findings(is_idle)) {
      finding.where = "traffic." + named.name;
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

}  // namespace weft
