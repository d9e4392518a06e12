#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/traces/detail/traces.hpp>

namespace weft {
namespace {

/// Adds the flag to whatever ValueError `read` throws.
template <class Read>
auto from_flag(const char* flag, Read read) {
  try {
    return read();
  } catch (const ValueError& error) {
    throw error.at({flag});
  }
}

std::vector<Signal> signals_for(const TraceRequest& request, const Testbench& bench) {
  const FabricPlan& plan = bench.plan().fabric;
  std::set<PortRef> ports;
  for (const std::string& text : request.traced_ports) {
    for (const PortRef end : from_flag("--trace", [&] { return ports_named(plan.topology, text); }))
      ports.insert(end);
  }
  if (ports.empty()) return {};
  LaneMask lanes = request.lanes.empty() ? lanes_named_in(bench.plan()) : 0;
  for (const int lane : request.lanes) {
    if (lane < 0 || lane >= plan.link.qos.lanes) {
      throw InputError({"--lanes"}, fmt::format("there is no lane {}", lane),
                       fmt::format("use 0 to {}", plan.link.qos.lanes - 1));
    }
    lanes |= lane_bit(lane);
  }
  std::vector<Signal> signals;
  for (const PortRef end : ports) {
    for (Signal& signal : signals_of(plan, bench.network(), end, lanes))
      signals.push_back(std::move(signal));
  }
  return signals;
}

Picoseconds interval_in(const std::string& text) {
  const Picoseconds interval_ps = parse_duration(text);
  if (interval_ps <= 0)
    throw ValueError("the interval is no time at all", "give one such as 100ns");
  return interval_ps;
}

PortRef one_port_named(const Topology& topology, const std::string& text) {
  const std::vector<PortRef> ports = ports_named(topology, text);
  if (ports.size() == 1) return ports.front();
  throw ValueError(fmt::format("{} has {} links", text, ports.size()),
                   fmt::format("name one, as in {}:{}", topology.node(ports.front().node).name,
                               topology.link(ports.front()).number));
}

}  // namespace

void Traces::prepare(const TraceRequest& request, RunPlan& plan) {
  const Settings& settings = plan.scenario.settings;
  if (!request.sample_interval.empty()) require_packets(settings, "--sample");
  if (!request.traced_ports.empty()) require_packets(settings, "--trace");
  if (request.flows) {
    require_packets(settings, "--trace-flows");
    if (plan.threads > 1 || plan.partitions > 1) {
      throw InputError({"--trace-flows"}, "flows can be followed only in one partition",
                       "leave out --threads and --partitions");
    }
    plan.threads = 1;
  }
  if (request.captured_port.empty()) return;
  require_packets(settings, "--capture");
  const Topology& topology = plan.fabric.topology;
  const PortRef end =
      from_flag("--capture", [&] { return one_port_named(topology, request.captured_port); });
  plan.fabric.keep_in_order(end.node);
  plan.fabric.keep_in_order(topology.link(end).peer);
}

Traces::Traces(const TraceRequest& request, OutputFolder& folder, Testbench& bench) {
  const std::vector<Signal> signals = signals_for(request, bench);
  if (!request.sample_interval.empty()) {
    const Picoseconds interval_ps =
        from_flag("--sample", [&] { return interval_in(request.sample_interval); });
    series_.emplace(folder.add("series.csv"), bench, interval_ps, signals);
  }
  if (!signals.empty()) waveform_.emplace(folder.add("trace.vcd"), bench.wheel(), signals);
  if (request.ranks || request.flows) timeline_.emplace(folder.add("timeline.json"));
  if (request.flows) {
    const auto flows = from_flag("--trace-flows", [&] { return NumberChoice(*request.flows); });
    const auto packets = from_flag("--packets", [&] { return NumberChoice(request.packets); });
    flows_.emplace(*timeline_, folder.add("senders.csv"), bench, flows, packets);
  }
  if (request.ranks) {
    from_flag("--trace-ranks",
              [&] { ranks_.emplace(*timeline_, bench, NumberChoice(*request.ranks)); });
  }
  if (request.captured_port.empty()) return;
  from_flag("--capture", [&] {
    const PortRef end = one_port_named(bench.plan().fabric.topology, request.captured_port);
    capture_.emplace("capture", folder.add("capture.pcap"), bench, end);
  });
}

std::vector<Probe*> Traces::probes() {
  std::vector<Probe*> probes;
  if (series_) probes.push_back(&*series_);
  if (waveform_) probes.push_back(&*waveform_);
  if (ranks_) probes.push_back(&*ranks_);
  return probes;
}

std::vector<std::string> Traces::finish(Picoseconds end_ps) {
  std::vector<std::string> warnings;
  if (!timeline_) return warnings;
  if (ranks_) ranks_->flush();
  if (flows_) warnings = flows_->write(end_ps);
  if (const auto full_ps = timeline_->full_at_ps()) {
    warnings.push_back(fmt::format(
        "timeline.json is full, and is incomplete from {} on; choose fewer ranks, flows or packets",
        format_duration(*full_ps)));
  }
  timeline_->close();
  return warnings;
}

const std::map<FlowId, FollowedFlow>& Traces::flows() const {
  static const std::map<FlowId, FollowedFlow> kNone;
  return flows_ ? flows_->flows() : kNone;
}

}  // namespace weft
