#include "equipment.hpp"

#include <algorithm>

namespace weft {
namespace {

const RateParameter kRateOfBoughtPorts =
    declare("cost.switch_port.rate", "auto",
            "A switch that has a `switch.capacity` is bought whole, as ports of this rate, however "
            "they are split or left unused. With `auto`, it is bought as the ports of its links, "
            "plus ports of its fastest rate to fill the capacity. A product's preset uses the rate "
            "of its published ports.")
        .default_when("switch.preset", "quantum2", "400Gbps")
        .default_when("switch.preset", "quantum_x800", "800Gbps")
        .default_when("switch.preset", "spectrum4", "800Gbps")
        .default_when("switch.preset", "tomahawk3", "400Gbps")
        .default_when("switch.preset", "tomahawk5", "800Gbps")
        .default_when("switch.preset", "tomahawk6", "200Gbps")
        .between("1Gbps", "6.4Tbps")
        .or_word("auto");

}  // namespace

Equipment::Equipment(const FabricPlan& plan, Coefficients& coefficients)
    : plan_(plan), is_built_(plan.topology.node_count(), true) {
  if (plan.topology.servers.gpus_per_adapter > 1) find_needed_switches();
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    if (!plan.switch_config(node).capacity || port_rates_.count(plan.kind_of[node]) != 0) continue;
    port_rates_[plan.kind_of[node]] =
        plan.settings_of(coefficients.settings(), node).find(kRateOfBoughtPorts);
    coefficients.mark_used(kRateOfBoughtPorts.declaration().key);
  }
}

/// Climbs from the hosts, one tier at a time. A switch is needed if any node directly below it is
/// needed.
void Equipment::find_needed_switches() {
  const Topology& topology = plan_.topology;
  std::vector<bool> is_needed(topology.node_count());
  std::vector<int> tier(topology.node_count(), -1);
  std::vector<NodeId> queue;
  for (HostId host = 0; host < topology.host_count(); ++host) {
    is_needed[host] = topology.servers.adapter_of(host) == host;
    tier[host] = 0;
    queue.push_back(host);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const NodeId node = queue[next];
    for (const Topology::Link& link : topology.node(node).ports) {
      if (tier[link.peer] < 0) {
        tier[link.peer] = tier[node] + 1;
        queue.push_back(link.peer);
      }
      if (is_needed[node] && tier[link.peer] > tier[node]) is_needed[link.peer] = true;
    }
    if (is_needed[node]) continue;
    is_built_[node] = tier[node] > 0 && topology.shape != Topology::Shape::kTree;
    if (is_built_[node] && tier[node] == 1) ++transit_switches_;
  }
}

PortsByRate Equipment::cabled_ports(NodeId node) const {
  PortsByRate ports;
  for (PortRef end{node, 0}; end.port < plan_.topology.port_count(node); ++end.port) {
    if (is_built(end)) ++ports[plan_.topology.link(end).cable.rate];
  }
  return ports;
}

PortsByRate Equipment::bought_ports(NodeId node) const {
  PortsByRate ports = cabled_ports(node);
  const std::optional<BitsPerSecond> capacity = plan_.switch_config(node).capacity;
  if (!capacity) return ports;
  const BitsPerSecond used = total_rate_of(ports);
  const BitsPerSecond whole = std::max(used, *capacity);
  if (const auto rate = port_rates_.at(plan_.kind_of[node]))
    return {{*rate, divide_up(whole, *rate)}};
  if (!ports.empty()) ports.rbegin()->second += (whole - used) / ports.rbegin()->first;
  return ports;
}

BitsPerSecond total_rate_of(const PortsByRate& ports) {
  BitsPerSecond sum = 0;
  for (const auto& [rate, count] : ports) sum += rate * count;
  return sum;
}

}  // namespace weft
