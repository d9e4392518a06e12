#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/harness/detail/text_table.hpp>
#include <weft/harness/result_folder.hpp>

namespace weft {
namespace {

/// perfquery counts data in words of four bytes.
constexpr Bytes kWordBytes = 4;

/// Returns a byte count as perfquery would. It counts an InfiniBand packet from its first header up
/// to, but not including, the VCRC.
std::int64_t words_in(Bytes frame_bytes, std::int64_t packets, const Framing& framing) {
  const Bytes vcrc_bytes =
      framing.is_infiniband() && !framing.overhead_bytes && !framing.flits ? 2 : 0;
  return (frame_bytes - packets * vcrc_bytes) / kWordBytes;
}

/// The files that only some runs write. An earlier run's are removed, so that they are not mistaken
/// for this run's.
constexpr std::array kOptionalFiles{"series.csv",    "trace.vcd",   "capture.pcap",
                                    "timeline.json", "senders.csv", "rtl.*.fst"};

std::string port_row(const NetworkSnapshot& snapshot, PortRef end) {
  const FabricPlan& plan = snapshot.plan;
  const Topology& topology = plan.topology;
  const PortCounters& counters = snapshot.port(end).counters;
  const Picoseconds end_ps = snapshot.now;
  const NodeId node = end.node;
  const Topology::Link& link = topology.link(end);
  const std::string first_cells =
      fmt::format("{},{},{},{},{},{},{}", csv_text(topology.node(node).name), link.number,
                  csv_text(topology.node(link.peer).name),
                  topology.link({link.peer, link.peer_port}).number, ratio(link.cable.rate, kGbps),
                  words_in(counters.bytes_sent, counters.packets_sent, plan.link.framing),
                  words_in(counters.bytes_received, counters.packets_received, plan.link.framing));
  if (!plan.has_packets) {
    return fmt::format("{},,,,,,{},,,,,,,,,,{},\n", first_cells, format_exact_ns(counters.busy_ps),
                       std::string(kDropCauses.size(), ','));
  }
  const Picoseconds waited_ps = counters.waiting.elapsed(end_ps);
  const Bytes tick_bytes =
      topology.is_host(node) ? kWordBytes : plan.switch_config(node).wait_tick_bytes;
  return fmt::format(
      "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", first_cells,
      counters.packets_sent, counters.packets_received,
      scale(waited_ps, link.cable.rate, 8 * tick_bytes * kSecond),
      counters.dropped(DropCause::kEgressThreshold) + counters.dropped(DropCause::kLinkDown) +
          counters.dropped(DropCause::kWatchdog) + counters.dropped(DropCause::kLifetime) +
          counters.dropped(DropCause::kEvicted) + counters.dropped(DropCause::kWred) -
          counters.watchdog_ingress_drops,
      counters.receive_errors, format_exact_ns(counters.busy_ps), format_exact_ns(waited_ps),
      format_exact_ns(counters.paused.elapsed(end_ps)), counters.pauses_sent,
      counters.pauses_received, counters.credit_updates_sent, counters.ecn_marks,
      counters.peak_queue_bytes, counters.route_choices, counters.watchdog_trips,
      fmt::join(counters.drops, ","), counters.trims, counters.replays);
}

}  // namespace

ResultFolder::ResultFolder(const std::string& folder, Testbench& bench)
    : OutputFolder(folder),
      bench_(bench),
      flows_(add("flows.csv")),
      ports_(add("ports.csv")),
      scenario_(add("scenario.toml")),
      summary_(add("summary.json")) {
  flows_.write(
      "flow,traffic,src,dst,priority,size_bytes,start_ns,finish_ns,fct_ns,best_fct_ns,slowdown,"
      "status,marks,repeats,throttled_ns\n");
  bench.on_flow_finished([this](const Flow& flow) { write_flow(flow); });
}

void ResultFolder::finish(const Result& result, const HostUsage& usage) {
  for (const Flow& flow : bench_.unfinished_flows()) write_flow(flow);
  write_ports(result.end_ps);
  scenario_.write(bench_.plan().scenario.resolved_toml());
  summary_.write(summary_json(result, usage));
  for (const auto& [name, bytes] : result.files) add(name).write(bytes);
  commit();
  for (const char* pattern : kOptionalFiles) remove_earlier(pattern);
}

void ResultFolder::write_flow(const Flow& flow) {
  const Message& message = flow.message;
  const bool completed = flow.state == Flow::State::kCompleted;
  flows_.write(fmt::format(
      "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", flow.id,
      csv_text(bench_.statistics().name_of(message.group)), message.source, message.destination,
      message.priority.value_or(0), message.bytes, format_exact_ns(message.start_ps),
      flow.state == Flow::State::kUnfinished ? "" : format_exact_ns(flow.finish_ps),
      completed ? format_exact_ns(flow.completion_ps()) : "", format_exact_ns(flow.best_ps),
      completed ? fmt::format("{:.6f}", flow.slowdown()) : "", name_of(flow.state),
      flow.marks ? std::to_string(*flow.marks) : "",
      flow.tally ? std::to_string(flow.tally->repeats) : "",
      flow.tally ? format_exact_ns(flow.tally->throttled_ps) : ""));
}

void ResultFolder::write_ports(Picoseconds end_ps) {
  ports_.write(
      "device,port,peer,peer_port,rate_gbps,PortXmitData,PortRcvData,PortXmitPkts,PortRcvPkts,"
      "PortXmitWait,PortXmitDiscards,PortRcvErrors,busy_ns,wait_ns,paused_ns,pauses_sent,"
      "pauses_received,credit_updates_sent,ecn_marks,peak_queue_bytes,route_choices,watchdog_"
      "trips");
  for (const DropCauseName& cause : kDropCauses) ports_.write(fmt::format(",drops_{}", cause.key));
  ports_.write(",trims,replays\n");

  // Threads format the rows of a batch of devices, and the batch is then written in order.
  constexpr std::size_t kDevicesPerBatch = 512;
  const NetworkSnapshot snapshot = bench_.network().snapshot(end_ps);
  for (std::size_t first = 0; first < snapshot.devices.size(); first += kDevicesPerBatch) {
    std::vector<std::string> rows(std::min(kDevicesPerBatch, snapshot.devices.size() - first));
    bench_.wheel().partitions().share_out(rows.size(), [&](std::size_t place) {
      for (PortRef end{static_cast<NodeId>(first + place)};
           end.port < snapshot.devices[end.node].ports.size(); ++end.port)
        rows[place] += port_row(snapshot, end);
    });
    for (const std::string& of_device : rows) ports_.write(of_device);
  }
}

}  // namespace weft
