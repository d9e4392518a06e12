#include <fmt/core.h>

#include <weft/fabric/partition.hpp>

namespace weft {

void warn_of_partition(FabricPlan& plan, const std::vector<Fault>& faults) {
  const Topology& topology = plan.topology;
  for (const Fault& fault : faults) {
    if (fault.kind != Fault::Kind::kLinkDown) continue;
    const DownLinks down = links_down(plan.faults, topology, fault.start_ps, false);
    const auto switch_of = [&](HostId host) {
      return topology.link({host, 0}).peer - topology.host_count();
    };
    const bool has_switches = !topology.is_host(topology.link({0, 0}).peer);
    const Ways ways(switch_graph(topology, down),
                    has_switches ? std::vector{switch_of(0)} : std::vector<SwitchIndex>());
    for (HostId host = 1; host < topology.host_count(); ++host) {
      if (down.count({0, 0}) + down.count({host, 0}) == 0 &&
          (!has_switches || ways.distance[switch_of(host)] != Ways::kUnreached))
        continue;
      plan.findings.push_back(
          {"warning", topology.describe_port(fault.place),
           fmt::format("when this link goes down at {}, host{} is unreachable from host0",
                       format_duration(fault.start_ps), host)});
      return;
    }
  }
}

}  // namespace weft
