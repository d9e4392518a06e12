#include <fmt/format.h>

#include <weft/fabric/detail/reachability.hpp>

namespace weft {

void warn_of_unreachable_hosts(FabricPlan& plan, const std::vector<Fault>& faults) {
  const Topology& topology = plan.topology;
  std::set<DownLinks> tried;
  for (const Fault& fault : faults) {
    if (fault.kind != Fault::Kind::kLinkDown) continue;
    const DownLinks down = links_down(plan.faults, topology, fault.start_ps, false);
    if (!tried.insert(down).second) continue;
    const auto switch_of = [&](HostId host) {
      return topology.link({host, 0}).peer - topology.host_count();
    };
    const bool has_switches = !topology.is_host(topology.link({0, 0}).peer);
    std::vector<SwitchIndex> roots;
    for (HostId host = 0; has_switches && host < topology.host_count(); ++host) {
      if (topology.first_host_of_part(host) == host) roots.push_back(switch_of(host));
    }
    const PathsToRoots paths(switch_graph(topology, down), roots);
    for (HostId host = 1; host < topology.host_count(); ++host) {
      const HostId first = topology.first_host_of_part(host);
      if (host == first ||
          (down.count({first, 0}) + down.count({host, 0}) == 0 &&
           (!has_switches || paths.distance[switch_of(host)] != PathsToRoots::kUnreached)))
        continue;
      plan.findings.push_back(
          {"warning", topology.describe_port(fault.place),
           fmt::format("when this link goes down at {}, host{} is unreachable from host{}",
                       format_duration(fault.start_ps), host, first)});
      return;
    }
  }
}

}  // namespace weft
