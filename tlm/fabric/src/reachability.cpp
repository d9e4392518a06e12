#include <algorithm>

#include <fmt/format.h>

#include <weft/fabric/detail/reachability.hpp>

namespace weft {

namespace {

/// Returns the switches that a host's working links lead to.
std::vector<SwitchIndex> switches_of(const Topology& topology, HostId host, const DownLinks& down) {
  std::vector<SwitchIndex> switches;
  for (PortRef end{host, 0}; end.port < topology.used_ports(host); ++end.port) {
    const NodeId peer = topology.link(end).peer;
    if (!topology.is_host(peer) && down.count(end) == 0)
      switches.push_back(peer - topology.host_count());
  }
  return switches;
}

bool are_linked(const Topology& topology, HostId one, HostId other, const DownLinks& down) {
  for (PortRef end{one, 0}; end.port < topology.used_ports(one); ++end.port) {
    if (topology.link(end).peer == other && down.count(end) == 0) return true;
  }
  return false;
}

/// Describes a host that these failed links cut off, or returns "" if there is none.
std::string describe_lost_host(const Topology& topology, const DownLinks& down) {
  std::set<SwitchIndex> roots;
  for (HostId host = 0; host < topology.host_count(); ++host) {
    if (topology.first_host_of_part(host) != host) continue;
    for (const SwitchIndex index : switches_of(topology, host, down)) roots.insert(index);
  }
  const PathsToRoots paths(switch_graph(topology, down), {roots.begin(), roots.end()});
  const auto is_reached = [&](SwitchIndex index) {
    return paths.distance[index] != PathsToRoots::kUnreached;
  };
  for (HostId host = 1; host < topology.host_count(); ++host) {
    const HostId first = topology.first_host_of_part(host);
    const std::vector<SwitchIndex> own = switches_of(topology, host, down);
    if (host != first && !are_linked(topology, first, host, down) &&
        std::none_of(own.begin(), own.end(), is_reached))
      return fmt::format("host{} is unreachable from host{}", host, first);
  }
  return "";
}

}  // namespace

void warn_of_unreachable_hosts(FabricPlan& plan, const std::vector<Fault>& faults) {
  const Topology& topology = plan.topology;
  std::set<Picoseconds> times;
  std::set<DownLinks> tried;
  for (const Fault& fault : faults) {
    if (fault.kind != Fault::Kind::kLinkDown || !times.insert(fault.start_ps).second) continue;
    const DownLinks down = links_down(plan.faults, topology, fault.start_ps, false);
    if (!tried.insert(down).second) continue;
    std::string loss = describe_lost_host(topology, down);
    if (loss.empty() && plan.route_engine.describe_failure)
      loss = plan.route_engine.describe_failure(topology, down);
    if (loss.empty()) continue;
    plan.findings.push_back(
        {"warning", topology.describe_port(fault.place),
         fmt::format("when this link goes down at {}, {}", format_duration(fault.start_ps), loss)});
    return;
  }
}

}  // namespace weft
