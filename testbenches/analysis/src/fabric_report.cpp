#include <algorithm>

#include <fmt/format.h>

#include <weft/analysis/detail/fabric_report.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/routes.hpp>

#include "port_sums.hpp"

namespace weft {
namespace {

const Metric kDataHops(
    "packets.data_hops",
    "The number of links that data packets crossed, summed over all data packets.");
const Metric kDropsTotal("drops.total", "Packets dropped, acknowledgements included.");
const Metric kChecked("data.checked_bytes",
                      "Bytes of verified messages, or of verified collectives' results, that were "
                      "compared with what they should be.");
const Metric kWrong("data.wrong_bytes",
                    "The checked bytes that differed from what they should be.");
const Metric kPauses(
    "pfc.pauses", "Pauses sent, counted for each priority. Refreshes count, and resumes do not.");
const Metric kWatchdogTrips("pfc.watchdog_trips", "Times that a queue's PFC watchdog tripped.");
const Metric kChoices(
    "routing.decisions",
    "Times that a routing policy had a choice of ports. ports.csv has the count for each port.");
const Metric kImbalance(
    "routing.imbalance",
    "How unevenly traffic used equal paths; 1 is even. Each group of a switch's ports that lie on "
    "shortest paths has a busiest port and a mean. This is the sum of the busiest ports' bytes, "
    "divided by the sum of the means.");
const Metric kCreditUpdates("credits.updates", "Flow-control packets sent.");
const Metric kCreditStall("credits.stall_ns",
                          "The maximum, over all ports, of the total time for which a port had a "
                          "packet and no credit for it.");
const Metric kReplays(
    "link.replays",
    "Packets that link retry sent again. On Omni-Path it counts bad link transfer packets.");
const Metric kMarks("ecn.marks", "Packets that were marked with ECN.");
const Metric kTrims("trims.packets", "Packets that a switch cut down to their headers.");

const std::vector<Metric> kDropsByCause = [] {
  std::vector<Metric> metrics;
  metrics.reserve(kDropCauses.size());
  for (const auto& [key, reason] : kDropCauses) {
    metrics.emplace_back(fmt::format("drops.{}", key),
                         fmt::format("Packets dropped because {}.", reason));
  }
  return metrics;
}();

void report_imbalance(const NetworkSnapshot& network, Metrics& metrics) {
  // Routes that avoid a credit loop have smaller groups of ports, which would hide the ports that
  // such routes leave idle. So the groups of the shortest paths are used instead.
  const FabricPlan& plan = network.plan;
  const auto shortest =
      plan.unused_ports ? compute_routes(plan.topology, false) : std::vector<RouteTable>();
  double busiest_bytes = 0;
  double mean_bytes = 0;
  for (NodeId index = 0; index < plan.topology.switch_count(); ++index) {
    for (const PortGroup& group : (plan.unused_ports ? shortest : plan.routes)[index].groups) {
      if (group.size() < 2) continue;
      Bytes max_bytes = 0;
      for (const PortId port : group) {
        const Bytes sent =
            network.port({plan.topology.host_count() + index, port}).counters.bytes_sent;
        max_bytes = std::max(max_bytes, sent);
        mean_bytes += ratio(sent, static_cast<std::int64_t>(group.size()));
      }
      busiest_bytes += static_cast<double>(max_bytes);
    }
  }
  if (mean_bytes > 0) metrics.set(kImbalance, busiest_bytes / mean_bytes);
}

/// Names the key to look at. Ultra Ethernet limits each queue by keys of its own, in addition to
/// the buffer's thresholds.
std::string queue_limit_hint(const FabricPlan& plan, NodeId node) {
  if (plan.topology.is_host(node)) return "";
  const std::optional<TrimConfig>& trim = plan.switch_config(node).trim;
  if (!trim) return "";
  return trim->trims ? " (for trimmed and control packets, see switch.trim.header_limit)"
                     : " (see switch.trim.threshold)";
}

/// One count of packets, summed over all ports, and the port with the highest count.
struct PortTally {
  template <class Count>
  PortTally(const NetworkSnapshot& network, Count count_of_port) {
    network.for_each_port([&](PortRef end, const PortCounters& counters) {
      total += count_of_port(counters);
      worst.offer({count_of_port(counters), end.node, end.port});
    });
  }

  /// `fate` says what happened to the packets. In the message it follows "3 of 5 packets".
  Finding finding(const char* kind, const Topology& topology, const std::string& fate) const {
    return {kind, topology.describe_port(worst.node, worst.port.value_or(0)),
            fmt::format("{} of {} {}", with_commas(worst.amount), counted(total, "packet"), fate)};
  }

  std::int64_t total = 0;
  Busiest worst;
};

void report_drops(const NetworkSnapshot& network, Metrics& metrics, Findings& findings) {
  const Topology& topology = network.plan.topology;
  for (std::size_t cause = 0; cause < kDropCauses.size(); ++cause) {
    const PortTally drops(network, [&](const PortCounters& port) { return port.drops[cause]; });
    metrics.set(kDropsByCause[cause], drops.total);
    if (drops.total == 0) continue;
    std::string message = fmt::format("dropped because {}", kDropCauses[cause].reason);
    std::int64_t cnps = 0;
    for (NodeId node = topology.host_count(); node < topology.node_count(); ++node)
      cnps += network.devices[node].cnps_dropped[cause];
    // Ultra Ethernet has no CNPs. It uses their opcode for its credit packets and probes.
    if (cnps > 0 && !network.plan.link.framing.header_sizes)
      message += "; they include " + counted(cnps, "congestion notification");
    if (cause == static_cast<std::size_t>(DropCause::kEgressThreshold))
      message += queue_limit_hint(network.plan, drops.worst.node);
    findings.push_back(drops.finding("drops", topology, message));
  }
  metrics.set(kDropsTotal, sum_over_ports(network, &PortCounters::total_drops));
}

void report_trims(const NetworkSnapshot& network, Metrics& metrics, Findings& findings) {
  const PortTally trims(network, [](const PortCounters& port) { return port.trims; });
  metrics.set(kTrims, trims.total);
  if (trims.total == 0) return;
  findings.push_back(
      trims.finding("trims", network.plan.topology, "trimmed for want of room in a queue"));
}

Picoseconds longest_credit_stall_ps(const NetworkSnapshot& network) {
  Picoseconds longest_ps = 0;
  network.for_each_port([&](PortRef end, const PortCounters& counters) {
    if (network.plan.link.credited_lanes(network.plan.topology.link(end).cable) != 0)
      longest_ps = std::max(longest_ps, counters.blockage.time.elapsed(network.now));
  });
  return longest_ps;
}

}  // namespace

Picoseconds longest_blockage_ps(const NetworkSnapshot& network) {
  Picoseconds longest_ps = 0;
  network.for_each_port([&](PortRef, const PortCounters& counters) {
    longest_ps = std::max(longest_ps, counters.blockage.time.elapsed(network.now));
  });
  return longest_ps;
}

void report_counters(const NetworkSnapshot& network, Metrics& metrics, Findings& findings) {
  network.measurements.report(metrics);
  metrics.set(kCreditStall, in_ns(longest_credit_stall_ps(network)));
  metrics.set(kDataHops, sum_over_ports(network, &PortCounters::data_packets_sent));
  metrics.set(kPauses, sum_over_ports(network, &PortCounters::pauses_sent));
  metrics.set(kCreditUpdates, sum_over_ports(network, &PortCounters::credit_updates_sent));
  metrics.set(kMarks, sum_over_ports(network, &PortCounters::ecn_marks));
  metrics.set(kWatchdogTrips, sum_over_ports(network, &PortCounters::watchdog_trips));
  metrics.set(kChoices, sum_over_ports(network, &PortCounters::route_choices));
  metrics.set(kReplays, sum_over_ports(network, &PortCounters::replays));
  metrics.set(kChecked, network.checked_bytes);
  metrics.set(kWrong, network.wrong_bytes);
  report_imbalance(network, metrics);
  report_drops(network, metrics, findings);
  report_trims(network, metrics, findings);
}

}  // namespace weft
