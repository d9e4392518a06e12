// Estimates a run's CPU time and memory from its traffic forecast. The unit costs are round figures
// from runs on the machine that docs/reference/performance.md describes, and
// scripts/benchmark-estimates checks them.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <weft/base/random.hpp>
#include <weft/harness/forecast.hpp>

namespace weft {
namespace {

// Unit costs in seconds. A packet is a data packet or an acknowledgement.
constexpr double kStartSeconds = 0.01;
constexpr double kPortSeconds = 6e-6;
constexpr double kMessageSeconds = 2e-6;
constexpr double kPlainSwitchPacketSeconds = 0.2e-6;
constexpr double kPipelinePacketSeconds = 0.15e-6;
constexpr double kCrossbarPacketSeconds = 0.3e-6;
constexpr double kHostPacketSeconds = 0.3e-6;
constexpr double kDmaPacketSeconds = 0.6e-6;
/// The costs above are for a fabric that fits in the cache. They grow by this fraction each time
/// that the number of busy hosts doubles beyond kHostsInTheCache.
constexpr double kSlowingEachDoubling = 0.2;
constexpr double kHostsInTheCache = 128;

// Unit costs in bytes.
constexpr double kProgramBytes = 16e6;
constexpr double kHostBytes = 1500;
constexpr double kPortBytes = 1600;
constexpr double kPlanAndSnapshotBytes = 700;  ///< for each port
constexpr double kFlowBytes = 3000;
constexpr double kPacketBytes = 160;
/// The packets in flight for each busy host.
constexpr double kPacketsUnderWay = 100;

/// Returns the number of switches on the usual path between two hosts.
double switches_between(const FabricPlan& plan, HostId source, HostId destination) {
  const Topology& topology = plan.topology;
  if (topology.first_host_of_part(source) != topology.first_host_of_part(destination)) return 0;
  double count = 0;
  for (NodeId node = topology.link({source, 0}).peer; !topology.is_host(node); ++count) {
    const PortId port = plan.routes[node - topology.host_count()].usual_port(destination);
    node = topology.link({node, port}).peer;
  }
  return count;
}

double mean_switches_between(const FabricPlan& plan) {
  constexpr int kSamples = 512;
  const HostId hosts = plan.topology.host_count();
  Random random(0, "pairs");
  double total = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    const auto source = static_cast<HostId>(random.below(hosts));
    total += switches_between(plan, source,
                              static_cast<HostId>((source + 1 + random.below(hosts - 1)) % hosts));
  }
  return total / kSamples;
}

/// Returns the link crossings per member for one packet of each aggregation tree, by the tree's
/// first member. Data crosses each link of a tree twice. A tour of the members, leaf by leaf, does
/// the same, so the length of that tour is used.
std::map<HostId, double> tree_hops_per_member(const FabricPlan& plan,
                                              const TrafficForecast& forecast) {
  std::map<HostId, std::set<std::pair<NodeId, HostId>>> trees;
  forecast.for_each([&](const Demand& demand) {
    if (demand.goal == Demand::Goal::kAggregationTree)
      trees[demand.destination].emplace(plan.topology.link({demand.source, 0}).peer, demand.source);
  });
  std::map<HostId, double> hops;
  for (const auto& [first, members] : trees) {
    HostId before = members.rbegin()->second;
    for (const auto& [leaf, host] : members)
      hops[first] += 1 + switches_between(plan, std::exchange(before, host), host);
    hops[first] /= static_cast<double>(members.size());
  }
  return hops;
}

/// Returns the mean cost of a packet in a switch.
double switch_packet_seconds(const FabricPlan& plan) {
  double total = 0;
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    const SwitchConfig& config = plan.switch_config(node);
    total += kPlainSwitchPacketSeconds +
             (config.pipeline.forwarding_cycles() > 0 ? kPipelinePacketSeconds : 0) +
             (config.crossbar ? kCrossbarPacketSeconds : 0);
  }
  return total / std::max<NodeId>(1, plan.topology.switch_count());
}

/// The total work of all the traffic.
struct Work {
  explicit Work(const RunPlan& plan, const TrafficForecast& forecast);

  double messages = 0;
  double listed_flows = 0;   ///< flows that the plan stores one by one
  double opening_flows = 0;  ///< the listed flows that start at time zero
  double data_packets = 0;
  double data_hops = 0;
  double switch_packets = 0;
  double host_seconds = 0;
  double busy_hosts = 0;
  bool waits = false;
};

Work::Work(const RunPlan& plan, const TrafficForecast& forecast) {
  const FabricPlan& fabric = plan.fabric;
  const double mean_switches = mean_switches_between(fabric);
  const std::map<HostId, double> tree_hops = tree_hops_per_member(fabric, forecast);
  forecast.for_each([&](const Demand& demand) {
    const HcaConfig& adapter = fabric.hca_config(demand.source);
    const double each =
        std::ceil(demand.mean_bytes / static_cast<double>(fabric.link.framing.mtu_bytes));
    const double data = each * demand.messages;
    const bool is_reduced = demand.goal == Demand::Goal::kAggregationTree;
    const std::int64_t ack_every =
        is_reduced ? fabric.switch_config(fabric.topology.link({demand.source, 0}).peer)
                         .reduction.ack_every
                   : adapter.reliability.ack_every;
    const double packets =
        data + std::ceil(each / static_cast<double>(ack_every)) * demand.messages;
    const double switches = is_reduced ? tree_hops.at(demand.destination) - 1
                            : demand.goal == Demand::Goal::kAnyHost
                                ? mean_switches
                                : switches_between(fabric, demand.source, demand.destination);
    waits = waits || demand.waits;
    messages += demand.messages;
    listed_flows += demand.messages <= 1 ? 1 : 0;
    opening_flows += demand.messages <= 1 && demand.start_ps == 0 ? 1 : 0;
    data_packets += data;
    data_hops += data * (switches + 1);
    switch_packets += packets * switches;
    host_seconds +=
        packets * (kHostPacketSeconds + (adapter.dma.is_instant() ? 0 : kDmaPacketSeconds));
  });
  for (const double load : forecast.host_loads()) busy_hosts += load > 0 ? 1 : 0;
}

double route_bytes(const FabricPlan& plan) {
  std::size_t bytes = 0;
  for (const RouteTable& table : plan.routes)
    bytes += table.way_to_edge.size() * sizeof(RouteTable::Way) +
             table.fixed_port.size() * sizeof(PortId);
  return static_cast<double>(bytes);
}

}  // namespace

double RunEstimate::device_bytes(const Topology& topology) {
  return topology.host_count() * kHostBytes +
         static_cast<double>(2 * topology.link_count()) * kPortBytes;
}

RunEstimate::RunEstimate(const RunPlan& plan) {
  const FabricPlan& fabric = plan.fabric;
  const TrafficForecast forecast(plan);
  const Work work(plan, forecast);
  const auto ports = static_cast<double>(2 * fabric.topology.link_count());
  const double slowing =
      1 + kSlowingEachDoubling * std::log2(std::max(1.0, work.busy_hosts / kHostsInTheCache));
  data_hops = work.data_hops;
  may_be_cut_short = work.waits && plan.stop_ps != kLatestTime;
  cpu_seconds = kStartSeconds + ports * kPortSeconds +
                slowing * (work.messages * kMessageSeconds + work.host_seconds +
                           work.switch_packets * switch_packet_seconds(fabric));
  peak_bytes = kProgramBytes + device_bytes(fabric.topology) + ports * kPlanAndSnapshotBytes +
               route_bytes(fabric) + work.listed_flows * sizeof(Message) +
               std::max(work.opening_flows, work.busy_hosts) * kFlowBytes +
               std::min(work.data_packets, work.busy_hosts * kPacketsUnderWay) * kPacketBytes;

  for (const std::string& name : forecast.unknown_sources()) omissions.push_back("traffic." + name);
  if (std::any_of(plan.sources.begin(), plan.sources.end(), [&](const NamedSource& named) {
        return source_verifies(plan.scenario.settings, named.name);
      }))
    omissions.emplace_back("verified bytes");
  if (!plan.scenario.settings.names_in("rtl").empty()) omissions.emplace_back("the RTL");
  if (fabric.has_processes()) omissions.emplace_back("the modules that have processes");
}

}  // namespace weft
