#include "frame_attachment.hpp"

#include <algorithm>

#include <weft/base/detail/text.hpp>

#include "refusals.hpp"
#include "vectors/replay_bench.hpp"

namespace weft {
namespace {

const Metric kFramesIn(
    "rtl.frames_in",
    "The frames that went into RTL, including PFC frames that the RTL handles itself.");
const Metric kFramesOut("rtl.frames_out", "The frames that came out of RTL.");
const Metric kTransactorPeak("rtl.queue_peak_bytes",
                             "The maximum bytes that waited to go into RTL in one lane that has no "
                             "credits, including headroom.");
const Metric kMeasuredResponse("rtl.pause_response_ns",
                               "For RTL that does PFC: the maximum time for which a priority had "
                               "been paused when the RTL started a frame of that priority.");

/// A design that is silent for this long is stuck, since no pipeline is so deep.
constexpr std::int64_t kNotableSilenceCycles = 2000;

void raise_metric(Metrics& metrics, const Metric& metric, std::int64_t peak) {
  metrics.set(metric,
              std::max(peak, static_cast<std::int64_t>(metrics.find(metric.name()).value_or(0))));
}

/// Writes all counters to a CSV file. The table's own counters follow the driver's, and are also
/// shown in a finding.
void report_counters(const FrameUnit& unit, const std::string& prefix, Result& result) {
  std::string rows;
  std::vector<std::string> shown;
  for (std::size_t place = 0; place < unit.totals.counters.size(); ++place) {
    const CounterRegister& counter = unit.counters[place];
    const std::optional<std::uint64_t> value = unit.totals.counters[place];
    if (!value) continue;
    rows += fmt::format("{},{:#x},{}\n", counter.name, counter.address, *value);
    if (place + unit.options.counters.size() >= unit.counters.size())
      shown.push_back(fmt::format("{} is {}", counter.name, *value));
    if (counter.metric == nullptr) continue;
    const std::int64_t amount = static_cast<std::int64_t>(*value) * counter.unit;
    if (counter.metric->kind() == Counter::Kind::kPeak) {
      raise_metric(result.metrics, *counter.metric, amount);
    } else {
      add_to_metric(result.metrics, *counter.metric, amount);
    }
  }
  if (!rows.empty()) result.files[prefix + "counters.csv"] = "name,address,value\n" + rows;
  if (!shown.empty())
    result.findings.push_back(
        {"rtl", unit.device,
         fmt::format("at the end in {}, {}", unit.place, fmt::join(shown, ", "))});
}

}  // namespace

FrameAttachment::FrameAttachment(const RtlTable& table, const FabricPlan& plan)
    : table_(table), plan_(plan) {
  if (!table.replaces()) {
    throw table.settings().error(table.key("mode"),
                                 {"a design that takes whole frames has no model to shadow",
                                  "remove the key; the scoreboard checks it in `replace`"});
  }
  const TransportTraits& transport = plan.hca_configs.front().transport_traits;
  if (!transport.has_rdma_keys && !transport.wire)
    throw ValueError("only RDMA's and Ultra Ethernet's packets have frames",
                     R"(set hca.transport = "rdma" or "uet")");
  if (transport.wire && table.design().block == "adapter")
    throw ValueError("an adapter in RTL must speak RDMA",
                     R"(set hca.transport = "rdma", on RoCEv2 or InfiniBand)");
  if (plan.topology.subnet_count > 1)
    throw ValueError("the scoreboard of frames knows of only one subnet",
                     "use a fabric with no router");
  if (plan.link.framing.telemetry_bytes != 0)
    throw ValueError("no design is known to carry telemetry", "choose another hca.congestion");
}

FrameUnit& FrameAttachment::add_unit(const std::vector<PortRef>& ends, std::string place,
                                     std::string device) {
  const Topology& topology = plan_.topology;
  const bool is_in_switch = table_.design().block == "switch";
  FrameUnit& unit =
      units_.emplace_back(table_, topology.link(ends.front()).cable.rate,
                          is_in_switch ? usual_clock_at(plan_, ends.front().node) : kUsualRtlClock);
  if (unit.design.ports.size() < ends.size()) {
    throw ValueError(
        fmt::format("{} has {}, and {} has {}", table_.design().module,
                    counted(static_cast<std::int64_t>(unit.design.ports.size()), "port"), device,
                    ends.size()),
        kRecompileRemedy);
  }
  if (const auto& wire = plan_.hca_configs.front().transport_traits.wire) {
    if (unit.options.allowed.change || unit.options.allowed.repeat)
      throw table_.settings().error(
          table_.key("allow"),
          {"only RDMA's frames can be decoded, as a changed or repeated one must be",
           R"(remove "change" and "repeat")"});
    unit.wire = wire(table_.settings());
  }
  if (is_in_switch) unit.make_driver(plan_, ends.front().node);
  unit.plan_registers(is_in_switch ? &plan_.routes[ends.front().node - topology.host_count()]
                                   : nullptr);
  unit.place = std::move(place);
  unit.device = std::move(device);
  unit.hosts = topology.host_count();
  for (std::size_t port = 0; port < ends.size(); ++port) {
    const Topology::Link& link = topology.link(ends[port]);
    unit.neighbours.push_back(link.peer);
    unit.design.check_fit(static_cast<PortId>(port), plan_.link.framing, link.cable.rate);
    const bool is_own_pfc = unit.design.ports[port].does_pfc;
    for (const Fault& fault : plan_.faults) {
      const bool is_here = fault.place == ends[port] ||
                           (fault.is_of_link() && fault.place == topology.far_end(ends[port]));
      const bool is_in_link = table_.design().block == "link";
      if (is_here &&
          (fault.kind == Fault::Kind::kLinkDegrade  ? is_in_link || is_own_pfc
           : fault.kind == Fault::Kind::kPauseStorm ? !is_in_link && is_own_pfc
                                                    : !is_in_link && !fault.is_of_link()))
        throw ValueError("the RTL at " + unit.place + " cannot follow the fault that is there",
                         "move the fault, or choose another kind");
    }
  }
  return unit;
}

FrameUnit& FrameAttachment::add_unit(NodeId node) {
  std::vector<PortRef> ends;
  for (PortRef end{node, 0}; end.port < plan_.topology.port_count(node); ++end.port)
    ends.push_back(end);
  const std::string& name = plan_.topology.node(node).name;
  return add_unit(ends, name, name);
}

void FrameAttachment::follow_traffic(const std::function<bool()>& is_done) {
  for (FrameUnit& unit : units_) unit.is_traffic_done = is_done;
}

/// Reads the counters. Also reports a design that was stuck when the run ended, since a run may end
/// before `patience` cycles have passed.
void FrameAttachment::finish(const Result& /*result*/) {
  for (FrameUnit& unit : units_) {
    FrameTotals& totals = unit.totals;
    if (unit.read_counters) totals.counters = std::exchange(unit.read_counters, {})();
    if (unit.design.rtl.has_failed() || totals.silent_cycles < kNotableSilenceCycles) continue;
    const std::string silence = fmt::format(
        "when the run ended, it had held frames and sent none for {}, though its links were free",
        counted(std::exchange(totals.silent_cycles, 0), "cycle"));
    if (totals.frames_out == 0) {
      unit.design.rtl.stall(silence + "; if it needs longer, raise stop");
    } else {
      totals.warnings.push_back(silence);
    }
  }
}

std::vector<Attachment::Unit> FrameAttachment::units() const {
  std::vector<Unit> all;
  all.reserve(units_.size());
  for (const FrameUnit& unit : units_) {
    all.push_back({unit.design.rtl, unit.place, unit.device,
                   unit.totals.was_offered_any || unit.totals.frames_out != 0});
  }
  return all;
}

std::string FrameAttachment::describe_work() const {
  std::int64_t frames_in = 0;
  std::int64_t frames_out = 0;
  for (const FrameUnit& unit : units_) {
    frames_in += unit.totals.frames_in;
    frames_out += unit.totals.frames_out;
  }
  const FrameUnit& first = units_.front();
  return fmt::format(
      "in {}{} took {} and sent {}{}, and ran at {:.6g} MHz", first.place,
      units_.size() > 1 ? " and back" : "", counted(frames_in, "frame"), with_commas(frames_out),
      first.totals.leaves_gaps ? ", which were stored as it leaves gaps in them" : "",
      static_cast<double>(count_of(first.design.rtl.frequency())) / 1e6);
}

void FrameAttachment::report(Result& result) const {
  Metrics& metrics = result.metrics;
  for (const FrameUnit& unit : units_) {
    const FrameTotals& totals = unit.totals;
    add_to_metric(metrics, kFramesIn, totals.frames_in);
    add_to_metric(metrics, kFramesOut, totals.frames_out);
    raise_metric(metrics, kTransactorPeak, count_of(totals.peak_queue_bytes));
    if (totals.pause_response_ps) {
      metrics.set(kMeasuredResponse, std::max(metrics.find(kMeasuredResponse.name()).value_or(0),
                                              in_ns(*totals.pause_response_ps)));
    }
    for (const std::string& warning : totals.warnings)
      result.findings.push_back({"warning", table_.key(), warning});
    const std::string prefix = table_.key(&unit == &units_.front() ? "" : "back") + ".";
    report_counters(unit, prefix, result);
    if (!unit.vectors) continue;
    result.files.merge(replay_files(*unit.vectors, prefix, unit.options.patience_cycles));
    if (!unit.vectors->is_full()) continue;
    result.findings.push_back(
        {"warning", table_.key("vectors"),
         fmt::format("they end at cycle {}, having reached {}",
                     with_commas(unit.vectors->last_cycle()), format_size(VectorLog::kMaxBytes))});
  }
}

void add_to_metric(Metrics& metrics, const Metric& metric, std::int64_t amount) {
  metrics.set(metric, static_cast<std::int64_t>(metrics.find(metric.name()).value_or(0)) + amount);
}

}  // namespace weft
