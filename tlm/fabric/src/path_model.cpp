#include <algorithm>

#include <weft/fabric/detail/routes.hpp>
#include <weft/fabric/path_model.hpp>
#include <weft/hca/port_reach.hpp>

namespace weft {
namespace {

struct NoLoads final : PortLoads {
  std::int64_t level(PortId /*port*/) const override { return 0; }
};

const NoLoads kNoLoads;

/// A link fault changes the paths four times: it begins, it ends, and the routes follow each.
constexpr int kChangesInFault = 4;

/// Each datagram of a multicast is a separate request, so only the first datagram's time is added.
Picoseconds time_in_hosts(const FabricPlan& plan, const Message& message) {
  const DmaConfig& near = plan.hca_config(message.source).dma;
  if (!is_multicast(message.destination))
    return near.min_latency(message, plan.hca_config(message.destination).dma);
  Message first = message;
  first.bytes = std::min(message.bytes, plan.link.framing.mtu_bytes);
  return near.min_latency(first, near);
}

/// The static routes of a topology file may be longer than necessary, and a failure can replace
/// them with shorter ones.
bool may_get_shorter_routes(const FabricPlan& plan) {
  const Topology& topology = plan.topology;
  const auto has_way_round = [&](NodeId node) { return topology.port_count(node) > 1; };
  return plan.unused_ports &&
         std::any_of(plan.faults.begin(), plan.faults.end(), [&](const Fault& fault) {
           return fault.kind == Fault::Kind::kLinkDown && has_way_round(fault.place.node) &&
                  has_way_round(topology.link(fault.place).peer);
         });
}

}  // namespace

PathModel::PathModel(const FabricPlan& plan)
    : plan_(plan),
      routes_(&plan.routes),
      global_framing_(plan.link.framing.global()),
      best_inner_hop_{0, kNever, nullptr, 0, kNever, true} {
  for (const Fault& fault : plan.faults) link_changes_ += fault.is_of_link() ? kChangesInFault : 0;
  if (may_get_shorter_routes(plan))
    shortest_routes_ =
        std::make_shared<const std::vector<RouteTable>>(compute_routes(plan.topology, false));
  IdlePath::Hop& best = best_inner_hop_;
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    best.min_latency_ps =
        std::min(best.min_latency_ps, latencies_ps_.emplace_back(plan.switch_latency_ps(node)));
    if (plan.topology.node(node).is_router)
      best_router_ps_ = std::min(best_router_ps_, latencies_ps_.back());
    is_uniform_ = is_uniform_ && plan.kind_of[node] == plan.kind_of.back();
    for (const PortConfig& port : plan.ports_of(node)) {
      if (port.far.is_host) continue;
      is_uniform_ = is_uniform_ && (best.rate == 0 || best.rate == port.cable.rate);
      best.rate = std::max(best.rate, port.cable.rate);
      best.latency_ps = std::min(best.latency_ps, port.latency_out_ps());
    }
  }
}

std::vector<PortRef> PathModel::path_of(const Packet& header) const {
  bool is_certain = false;
  const Topology& topology = plan_.topology;
  const PortId first_port = pinned_port(header.entropy, topology.used_ports(header.source),
                                        topology.ports_between(header.source, header.destination));
  return path_of(header, first_port, true, is_certain);
}

Picoseconds PathModel::best_time(const Message& message, const Packet& out,
                                 const Packet& back) const {
  const Picoseconds unpaced_ps = best_unpaced_time(message, out, back);
  const Framing& framing = framing_between(message.source, message.destination);
  const std::int64_t last = message.pace > 0 ? framing.packets_in(message.bytes) - 1 : 0;
  if (last == 0) return unpaced_ps;
  // Under pacing, the last packet waits for the intervals of all the others. A queue pair that has
  // sent before may be one interval ahead.
  const Bytes before_last = framing.wire_bytes(message) -
                            framing.packet_of(message, last).frame_bytes - framing.gap_bytes();
  const Picoseconds interval_ps = time_to_send(framing.largest_wire_bytes(), message.pace);
  const Picoseconds head_start_ps = message.uses_shared_queue_pair() ? interval_ps : Picoseconds{0};
  return std::max(unpaced_ps, time_to_send(before_last, message.pace) - head_start_ps);
}

/// A queue pair that moves to another port may still have packets in the old port's send buffer. So
/// it can use two ports for a while.
Picoseconds PathModel::best_unpaced_time(const Message& message, const Packet& out,
                                         const Packet& back) const {
  const HostId sender =
      message.operation == Operation::kRead ? message.destination : message.source;
  const Picoseconds settled_ps = best_unpaced_time(message, out, back, false);
  if (!has_link_faults() || plan_.topology.used_ports(sender) == 1) return settled_ps;
  const Framing& framing = framing_between(message.source, message.destination);
  const BitsPerSecond rate = best_link_of(sender, false).rate;
  const Bytes waiting_bytes = send_buffer_bytes(plan_.hca_config(sender).dma, rate, framing);
  const Bytes left_bytes = (framing.packets_in(waiting_bytes) + 1) * framing.largest_wire_bytes();
  return std::max(best_unpaced_time(message, out, back, true),
                  settled_ps - link_changes_ * time_to_send(left_bytes, rate));
}

Picoseconds PathModel::best_unpaced_time(const Message& message, const Packet& out,
                                         const Packet& back, bool uses_all_ports) const {
  const Framing& framing = framing_between(message.source, message.destination);
  const Picoseconds hosts_ps = time_in_hosts(plan_, message);
  if (message.transport != ServiceType::kReliable) {  // it completes as soon as it has left
    return hosts_ps + time_to_send(framing.wire_bytes(message),
                                   best_link_of(message.source, uses_all_ports).rate);
  }
  const bool is_read = message.operation == Operation::kRead;
  const Bytes other_bytes =
      message.is_atomic()
          ? framing.atomic_request_bytes()
          : framing.frame_bytes(is_read ? Opcode::kReadRequest : Opcode::kAck, 0, message.mode);
  const auto spreads = [&](const Packet& header) {
    return uses_all_ports || (message.mode != DeliveryMode::kOrdered &&
                              plan_.hca_config(header.source).reliability.spreads_packets);
  };
  const Packet& data = is_read ? back : out;
  const Packet& other = is_read ? out : back;
  return hosts_ps +
         min_time(data, spreads(data), [&](IdlePath path) { return path.send(message); }) +
         min_time(other, spreads(other), [&](IdlePath path) { return path.send(other_bytes, 1); });
}

template <class TimeOn>
Picoseconds PathModel::min_time(const Packet& header, bool is_spread, TimeOn time_on) const {
  Picoseconds min_ps = kNever;
  for (PortMask rest = plan_.topology.ports_between(header.source, header.destination); rest != 0;
       rest = without_lowest(rest))
    min_ps = std::min(min_ps, time_on(idle_path(header, lowest_lane(rest), is_spread)));
  return min_ps;
}

Picoseconds PathModel::frame_time(const Packet& header, Bytes frame_bytes) const {
  return min_time(header, false, [&](IdlePath path) { return path.send(frame_bytes, 1); });
}

/// Treats all of a host's links as one link. Its rate is that of the fastest, or the sum of the
/// rates if a message can spread over them.
IdlePath::Hop PathModel::best_link_of(HostId host, bool is_spread, bool is_inward) const {
  IdlePath::Hop best{0, kNever};
  for (PortId id = 0; id < plan_.topology.used_ports(host); ++id) {
    const PortConfig port = plan_.port_config({host, id});
    best.rate = is_spread ? best.rate + port.cable.rate : std::max(best.rate, port.cable.rate);
    best.latency_ps =
        std::min(best.latency_ps, is_inward ? port.latency_in_ps() : port.latency_out_ps());
  }
  return best;
}

/// Without `follows_routers`, this returns a shortest path of the fabric with all links up.
std::vector<PortRef> PathModel::path_of(const Packet& header, PortId first_port,
                                        bool follows_routers, bool& is_certain) const {
  std::vector<PortRef> path{{header.source, first_port}};
  is_certain = true;
  for (NodeId node; (node = plan_.topology.link(path.back()).peer) != header.destination;) {
    const auto predicted = follows_routers ? predict(node, header) : std::nullopt;
    follows_routers =
        follows_routers && (predicted || !has_link_faults());  // old and new routes could loop
    is_certain = is_certain && predicted;
    path.push_back(
        {node, predicted ? *predicted : shortest_routes_of(node).usual_port(header.destination)});
  }
  return path;
}

/// A user-defined switch model is assumed to follow the route table. Where the table offers several
/// ports, its choice is unknown.
std::optional<PortId> PathModel::predict(NodeId node, const Packet& header) const {
  const RouteTable& table = routes_of(node);
  if (!plan_.model_of(node).follows_config) {
    const bool is_forced = (*table.attachments)[header.destination].edge == table.own_edge ||
                           table.group_to(header.destination).size() == 1;
    return is_forced ? std::optional(table.usual_port(header.destination)) : std::nullopt;
  }
  std::shared_ptr<const Router>& router = routers_[node];
  if (!router) {
    router = std::make_shared<const Router>(
        RouterContext{table, plan_.switch_config(node).routing, kNoLoads,
                      routing_salt(plan_.seed, plan_.topology.node(node).name)});
  }
  return router->predict(header);
}

bool PathModel::has_choice(const std::vector<PortRef>& path, HostId destination) const {
  return std::any_of(path.begin() + 1, path.end(), [&](PortRef end) {
    return shortest_routes_of(end.node).group_to(destination).size() > 1;
  });
}

/// If the path is not certain, each hop gets the best values that any path could have.
IdlePath PathModel::idle_path(const Packet& header, PortId first_port, bool is_spread) const {
  const Topology& topology = plan_.topology;
  const HcaConfig& sender = plan_.hca_config(header.source);
  bool is_certain = false;
  const std::vector<PortRef> ports = path_of(header, first_port, !has_link_faults(), is_certain);
  const bool has_several =
      topology.used_ports(header.source) > 1 || topology.used_ports(header.destination) > 1;
  // Even for an ordered message, a reply takes its entropy from the packet that it answers.
  if (has_several || ((!sender.keeps_path || sender.transport_traits.has_delivery_modes) &&
                      has_choice(ports, header.destination)))
    is_certain = false;
  IdlePath path(framing_between(header.source, header.destination));
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const PortConfig port = plan_.port_config(ports[i]);
    const bool is_unknown = !is_certain && i > 0 && i + 1 < ports.size();
    IdlePath::Hop hop =
        is_unknown ? best_inner_hop_ : IdlePath::Hop{port.cable.rate, port.latency_out_ps()};
    if (has_several && i == 0) {
      hop = best_link_of(header.source, is_spread);
    } else if (has_several && i + 1 == ports.size()) {
      hop = best_link_of(header.destination, true, true);
    }
    // No other path crosses fewer routers between subnets, so their latency always counts.
    hop.min_latency_ps =
        topology.node(ports[i].node).is_router ? best_router_ps_ : best_inner_hop_.min_latency_ps;
    if (const NodeId node = ports[i].node;
        i > 0 && !has_link_faults() && !has_several && (is_certain || is_uniform_)) {
      hop.min_latency_ps = latencies_ps_[node - plan_.topology.host_count()];
      hop.pipeline =
          plan_.model_of(node).follows_config ? &plan_.switch_config(node).pipeline : nullptr;
      hop.ingress_rate = plan_.topology.link(ports[i - 1]).cable.rate;
    }
    path.add(hop);
  }
  return path;
}

}  // namespace weft
