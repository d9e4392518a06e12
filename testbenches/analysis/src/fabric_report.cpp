#include <algorithm>

#include <fmt/format.h>

#include <weft/analysis/detail/fabric_report.hpp>
#include <weft/analysis/detail/reduction_report.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/routes.hpp>

namespace weft {
namespace {

const Metric kDataHops("packets.data_hops", "Data packets times the links that they crossed.");
const Metric kDropsTotal("drops.total", "Packets dropped, acknowledgements included.");
const Metric kRetransmits("retransmits.packets", "Data packets and read requests sent again.");
const Metric kTimeouts("retransmits.timeouts", "Acknowledgement timeouts.");
const Metric kRnrNak("retransmits.not_ready", "Waits after a receiver-not-ready NAK.");
const Metric kDiscards("packets.discarded",
                       "Data packets that arrived whole and were not taken: repeats, those beyond "
                       "a gap, and those with no receive buffer.");
const Metric kCacheMisses("hca.cache_misses", "Misses in the adapters' context caches.");
const Metric kReceivePeak(
    "hca.receive_peak_bytes",
    "The most in one lane of an adapter's receive buffer, headroom included.");
const Metric kChecked("data.checked_bytes",
                      "Bytes of verified messages, or of verified collectives' results, that were "
                      "compared with what they should be.");
const Metric kWrong("data.wrong_bytes", "Those that differed.");
const Metric kPauses("pfc.pauses",
                     "Pauses sent, one for each priority; refreshes count, resumes do not.");
const Metric kWatchdogTrips("pfc.watchdog_trips", "Times that a queue's PFC watchdog tripped.");
const Metric kChoices("routing.decisions",
                      "Times that a routing policy had a choice; ports.csv has them by port.");
const Metric kDetours("routing.detours", "Packets that UGAL sent the long way.");
const Metric kImbalance(
    "routing.imbalance",
    "Bytes on the busiest port of each group that lies on shortest paths, over their "
    "mean, summed over all such groups before dividing. 1 is even.");
const Metric kOvertaken("reorder.packets",
                        "Packets that arrived after one of their connection that was sent later.");
const Metric kReorderDepth("reorder.max_depth",
                           "The most sequence numbers by which one was overtaken.");
const Metric kCreditUpdates("credits.updates", "Flow-control packets sent.");
const Metric kCreditStall("credits.stall_ns",
                          "The longest that one port had a packet and no credit for it, in all.");
const Metric kReroutes("routing.reroutes",
                       "Times that the routes followed a link's going down or its return.");
const Metric kMarks("ecn.marks", "Packets marked.");
const Metric kNotices("ecn.notifications", "Congestion notifications sent.");
const Metric kBufferPeak("buffer.peak_bytes",
                         "The most memory in use at once, in the fullest switch.");
const Metric kHeadroomPeak("headroom.peak_bytes",
                           "The most headroom in use at once, in the fullest port and priority.");

const std::vector<Metric> kDropsByCause = [] {
  std::vector<Metric> metrics;
  metrics.reserve(kDropCauses.size());
  for (const auto& [key, reason] : kDropCauses) {
    metrics.emplace_back(fmt::format("drops.{}", key),
                         fmt::format("Packets dropped because {}.", reason));
  }
  return metrics;
}();

template <class Count>
std::int64_t sum_over_ports(const Fabric& fabric, Count count) {
  std::int64_t sum = 0;
  for_each_port(fabric, [&](NodeId, PortId, const Port& port) {
    sum += std::invoke(count, port.counters());
  });
  return sum;
}

std::int64_t sum_over_hosts(const Fabric& fabric, std::int64_t HcaCounters::*count) {
  std::int64_t sum = 0;
  for (const auto& host : fabric.hosts()) sum += host->counters().*count;
  return sum;
}

Bytes most_in_a_switch(const Fabric& fabric, Bytes (Switch::*bytes)() const) {
  Bytes most = 0;
  for (const auto& device : fabric.switches()) most = std::max(most, std::invoke(bytes, *device));
  return most;
}

void report_routing(const Fabric& fabric, Metrics& metrics) {
  // Routes that avoid a loop have smaller groups, which would hide the ports that they leave idle.
  const FabricPlan& plan = fabric.plan();
  const auto shortest =
      plan.unused_ports ? compute_routes(plan.topology, false) : std::vector<RouteTable>();
  std::int64_t detours = 0;
  double busiest_bytes = 0;
  double mean_bytes = 0;
  for (std::size_t index = 0; index < fabric.switches().size(); ++index) {
    const Switch& device = *fabric.switches()[index];
    detours += device.detours();
    for (const PortGroup& group : (plan.unused_ports ? shortest : plan.routes)[index].groups) {
      if (group.size() < 2) continue;
      Bytes most = 0;
      for (const PortId port : group) {
        most = std::max(most, device.port(port).counters().bytes_sent);
        mean_bytes +=
            ratio(device.port(port).counters().bytes_sent, static_cast<std::int64_t>(group.size()));
      }
      busiest_bytes += static_cast<double>(most);
    }
  }
  std::int64_t depth = 0;
  for (const auto& host : fabric.hosts()) depth = std::max(depth, host->counters().deepest_reorder);
  metrics.set(kChoices, sum_over_ports(fabric, &PortCounters::route_choices));
  metrics.set(kDetours, detours);
  metrics.set(kReroutes, fabric.reroutes());
  if (mean_bytes > 0) metrics.set(kImbalance, busiest_bytes / mean_bytes);
  metrics.set(kOvertaken, sum_over_hosts(fabric, &HcaCounters::packets_overtaken));
  metrics.set(kReorderDepth, depth);
}

void report_drops(const Fabric& fabric, Metrics& metrics, Findings& findings) {
  for (std::size_t cause = 0; cause < kDropCauses.size(); ++cause) {
    std::int64_t total = 0;
    std::int64_t most = 0;
    std::string worst_port;
    for_each_port(fabric, [&](NodeId node, PortId id, const Port& port) {
      const std::int64_t drops = port.counters().drops[cause];
      total += drops;
      if (drops > most) worst_port = fabric.plan().topology.describe_port(node, id);
      most = std::max(most, drops);
    });
    metrics.set(kDropsByCause[cause], total);
    if (total == 0) continue;
    std::string message = fmt::format("{} of {} dropped because {}", with_commas(most),
                                      counted(total, "packet"), kDropCauses[cause].reason);
    std::int64_t notices = 0;
    for (const auto& device : fabric.switches()) notices += device->notices_dropped(cause);
    if (notices > 0) message += "; they include " + counted(notices, "congestion notification");
    findings.push_back({"drops", worst_port, message});
  }
  metrics.set(kDropsTotal, sum_over_ports(fabric, &PortCounters::total_drops));
}

}  // namespace

Picoseconds longest_blockage_ps(const Fabric& fabric, Picoseconds now) {
  Picoseconds longest_ps = 0;
  for_each_port(fabric, [&](NodeId, PortId, const Port& port) {
    longest_ps = std::max(longest_ps, port.counters().blockage.time.elapsed(now));
  });
  return longest_ps;
}

void report_counters(const Fabric& fabric, Picoseconds now, Metrics& metrics, Findings& findings) {
  metrics.set(kCreditStall,
              fabric.plan().link.uses_credits() ? in_ns(longest_blockage_ps(fabric, now)) : 0.0);
  metrics.set(kDataHops, sum_over_ports(fabric, &PortCounters::data_packets_sent));
  metrics.set(kPauses, sum_over_ports(fabric, &PortCounters::pauses_sent));
  metrics.set(kCreditUpdates, sum_over_ports(fabric, &PortCounters::credit_updates_sent));
  metrics.set(kMarks, sum_over_ports(fabric, &PortCounters::ecn_marks));
  metrics.set(kRetransmits, sum_over_hosts(fabric, &HcaCounters::retransmits) +
                                sum_over_engines(fabric, &ReductionCounters::retransmits));
  metrics.set(kTimeouts, sum_over_hosts(fabric, &HcaCounters::timeouts) +
                             sum_over_engines(fabric, &ReductionCounters::timeouts));
  metrics.set(kNotices, sum_over_hosts(fabric, &HcaCounters::congestion_notices));
  metrics.set(kBufferPeak, most_in_a_switch(fabric, &Switch::peak_buffer_bytes));
  metrics.set(kHeadroomPeak, most_in_a_switch(fabric, &Switch::peak_headroom_bytes));
  metrics.set(kRnrNak, sum_over_hosts(fabric, &HcaCounters::not_ready_naks));
  metrics.set(kDiscards, sum_over_hosts(fabric, &HcaCounters::packets_discarded) +
                             sum_over_engines(fabric, &ReductionCounters::packets_discarded));
  metrics.set(kChecked, fabric.verifier().checked_bytes());
  metrics.set(kWrong, fabric.verifier().wrong_bytes());
  std::int64_t misses = 0;
  Bytes receive_peak_bytes = 0;
  for (const auto& host : fabric.hosts()) {
    misses += host->dma() == nullptr ? 0 : host->dma()->cache_misses();
    receive_peak_bytes = std::max(receive_peak_bytes, host->peak_receive_bytes());
  }
  metrics.set(kCacheMisses, misses);
  metrics.set(kReceivePeak, receive_peak_bytes);
  metrics.set(kWatchdogTrips, sum_over_ports(fabric, &PortCounters::watchdog_trips));
  report_routing(fabric, metrics);
  report_drops(fabric, metrics, findings);
}

void audit(const Fabric& fabric, bool is_drained, Findings& findings) {
  const auto violate = [&](const std::string& where, const std::string& message) {
    findings.push_back({"violation", where, message});
  };
  for (const std::string& violation : fabric.violations()) violate("", violation);

  std::int64_t sent = sum_over_engines(fabric, &ReductionCounters::packets_sent);
  for (const auto& host : fabric.hosts()) sent += host->port(0).counters().packets_sent;
  const std::int64_t arrived = sum_over_hosts(fabric, &HcaCounters::packets_arrived) +
                               sum_over_engines(fabric, &ReductionCounters::packets_arrived);
  const std::int64_t dropped = sum_over_ports(fabric, &PortCounters::total_drops);
  if (sent != arrived + dropped + fabric.packets_held()) {
    violate("",
            fmt::format("packets are not conserved: {} sent, {} arrived, {} dropped, {} in flight",
                        sent, arrived, dropped, fabric.packets_held()));
  }
  if (const Bytes wrong = fabric.verifier().wrong_bytes(); wrong > 0)
    violate("", counted(wrong, "byte") + " arrived wrong");
  if (!is_drained) return;
  if (fabric.cargo().size() != 0) violate("", "the cargo of some packets was never freed");
  for (const auto& device : fabric.switches()) {
    if (!device->has_freed_all_cells()) violate(device->basename(), "cells were never freed");
  }
  const DownLinks down =
      links_down(fabric.plan().faults, fabric.plan().topology, kLatestTime, false);
  for_each_port(fabric, [&](NodeId node, PortId id, const Port& port) {
    if (port.is_at_rest() || down.count({node, id}) != 0) return;
    violate(fabric.plan().topology.describe_port(node, id), "a credit or a resume never came back");
  });
}

}  // namespace weft
