#include "flow_paths.hpp"

#include <algorithm>

#include <weft/hca/port_reach.hpp>

namespace weft {

void FlowPaths::follow_routes(Picoseconds now) {
  routes_ = Rerouter(plan_).routes_at(now);
  model_.follow(*routes_);
  branches_.clear();
  resources_.regroup(links_down(plan_.faults, plan_.topology, now, true));
}

/// It follows the switches for as long as their choices are certain, and is spread from there on.
const std::vector<FlowPaths::Crossing>& FlowPaths::crossings(const Packet& header,
                                                             bool keeps_order) {
  const Topology& topology = plan_.topology;
  const HcaConfig& adapter = plan_.hca_config(header.source);
  const PortMask usable = ports_to(header.source, header.destination);
  if (usable == 0) return crossings_ = {{resources_.nowhere(), 1}};
  crossings_.clear();
  if (!keeps_order && adapter.reliability.spreads_packets && without_lowest(usable) != 0) {
    PortGroup ports;
    for (PortMask rest = usable; rest != 0; rest = without_lowest(rest))
      ports.push_back(lowest_lane(rest));
    spread(header.source, ports, header.destination);
    return crossings_;
  }
  const bool varies_entropy = !keeps_order && !adapter.keeps_path;
  PortRef end{header.source,
              pinned_port(header.entropy, topology.used_ports(header.source), usable)};
  for (pin(end); (end.node = topology.link(end).peer) != header.destination; pin(end)) {
    const PortGroup& group = model_.routes_of(end.node).group_to(header.destination);
    const bool is_sprayed = varies_entropy && group.size() > 1 &&
                            !plan_.switch_config(end.node).routing.traits.uses_fixed_ports;
    const std::optional<PortId> port = is_sprayed ? std::nullopt : model_.predict(end.node, header);
    if (!port) {
      spread(end.node, group, header.destination);
      break;
    }
    end.port = *port;
  }
  return crossings_;
}

/// A lone link is used even while it is down, so that the flow goes on when it returns.
PortMask FlowPaths::ports_to(HostId host, HostId destination) const {
  const Topology& topology = plan_.topology;
  PortMask ports = topology.ports_between(host, destination);
  for (PortRef end{host}; end.port < topology.used_ports(host); ++end.port) {
    const NodeId peer = topology.link(end).peer;
    const bool is_broken =
        (topology.used_ports(host) > 1 && down_.count(end) != 0) ||
        (!topology.is_host(peer) && !model_.routes_of(peer).reaches(destination));
    if (is_broken) ports = without(ports, port_bit(end.port));
  }
  return ports;
}

/// What it takes of the link is also lost to the flows that are spread beside it.
void FlowPaths::pin(PortRef end) {
  crossings_.push_back({resources_.link(end), 1});
  if (resources_.trunk(end) != resources_.link(end))
    crossings_.push_back({resources_.trunk(end), 1});
}

void FlowPaths::spread(NodeId first, const PortGroup& ports, HostId destination) {
  const auto follow = [&](const std::vector<Branch>& branches, double share) {
    for (const auto& [crossing, peer] : branches) {
      crossings_.push_back({crossing.resource, share * crossing.share});
      if (peer == destination) continue;
      const auto same = std::find_if(next_.begin(), next_.end(), [&, node = peer](Arrival other) {
        return resources_.kind_of(other.node) == resources_.kind_of(node);
      });
      (same == next_.end() ? next_.emplace_back(Arrival{peer, 0}) : *same).share +=
          share * crossing.share;
    }
  };
  follow(plan_.topology.is_host(first) ? branches_among(first, ports)
                                       : branches_to(first, destination),
         1);
  while (!next_.empty()) {
    reached_.swap(next_);
    next_.clear();
    for (const auto [node, share] : reached_) follow(branches_to(node, destination), share);
  }
}

std::vector<FlowPaths::Branch> FlowPaths::branches_among(NodeId node,
                                                         const PortGroup& ports) const {
  std::vector<Branch> branches;
  double weights = 0;
  for (const PortId port : ports) {
    const FabricResources::Id trunk = resources_.trunk({node, port});
    auto same = std::find_if(branches.begin(), branches.end(),
                             [&](const Branch& other) { return other.crossing.resource == trunk; });
    if (same == branches.end())
      same = branches.insert(same, {{trunk, 0}, plan_.topology.link({node, port}).peer});
    const double weight = resources_.slow_link_share(node) == 0
                              ? resources_.nominal(resources_.link({node, port}))
                              : 1;
    same->crossing.share += weight;
    weights += weight;
  }
  for (Branch& branch : branches) branch.crossing.share /= weights;
  return branches;
}

const std::vector<FlowPaths::Branch>& FlowPaths::branches_to(NodeId node, HostId destination) {
  const RouteTable& table = model_.routes_of(node);
  if (const HostAttachment& attachment = (*table.attachments)[destination];
      attachment.edge == table.own_edge) {
    last_hop_.front() = {{resources_.trunk({node, attachment.port}), 1}, destination};
    return last_hop_;
  }
  const PortGroup& group = table.group_to(destination);
  const auto [entry, is_new] = branches_.try_emplace(&group);
  if (is_new) entry->second = branches_among(node, group);
  return entry->second;
}

}  // namespace weft
