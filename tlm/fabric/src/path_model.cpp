#include <algorithm>

#include <weft/fabric/path_model.hpp>

namespace weft {
namespace {

struct NoLoads final : PortLoads {
  std::int64_t level(PortId /*port*/) const override { return 0; }
};

const NoLoads kNoLoads;

}  // namespace

PathModel::PathModel(const FabricPlan& plan)
    : plan_(plan),
      routes_(&plan.routes),
      best_inner_hop_{0, kNever, nullptr, 0, kNever, true},
      has_link_faults_(std::any_of(plan.faults.begin(), plan.faults.end(),
                                   [](const Fault& fault) { return fault.is_of_link(); })) {
  IdlePath::Hop& best = best_inner_hop_;
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    best.min_latency_ps =
        std::min(best.min_latency_ps, latencies_ps_.emplace_back(plan.switch_latency_ps(node)));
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
  return path_of(header, true, is_certain);
}

Picoseconds PathModel::best_time(const Message& message, const Packet& out,
                                 const Packet& back) const {
  const Picoseconds unpaced_ps = best_unpaced_time(message, out, back);
  const Framing& framing = plan_.link.framing;
  const std::int64_t last = message.pace > 0 ? framing.packets_in(message.bytes) - 1 : 0;
  if (last == 0) return unpaced_ps;
  // Its last packet waits for all the others. A queue pair that has sent before may be one ahead.
  const Bytes before_last = framing.wire_bytes(message) -
                            framing.packet_of(message, last).frame_bytes - framing.gap_bytes();
  const Picoseconds interval_ps = time_to_send(framing.largest_wire_bytes(), message.pace);
  const Picoseconds head_start_ps = message.uses_shared_queue_pair() ? interval_ps : Picoseconds{0};
  return std::max(unpaced_ps, time_to_send(before_last, message.pace) - head_start_ps);
}

Picoseconds PathModel::best_unpaced_time(const Message& message, const Packet& out,
                                         const Packet& back) const {
  const Framing& framing = plan_.link.framing;
  const Picoseconds hosts_ps =
      plan_.hca_config(message.source)
          .dma.min_latency(message, plan_.hca_config(message.destination).dma);
  if (message.transport != ServiceType::kReliable) {  // complete as soon as it has left
    return hosts_ps + time_to_send(framing.wire_bytes(message),
                                   plan_.topology.link({message.source, 0}).cable.rate);
  }
  IdlePath there = idle_path(out);
  IdlePath home = idle_path(back);
  if (message.operation == Operation::kRead)
    return hosts_ps + there.send(framing.frame_bytes(Opcode::kReadRequest), 1) + home.send(message);
  return hosts_ps + there.send(message) + home.send(framing.frame_bytes(Opcode::kAck), 1);
}

/// Unless it follows the routers, this is a path of the unbroken fabric, than which none is
/// shorter.
std::vector<PortRef> PathModel::path_of(const Packet& header, bool follows_routers,
                                        bool& is_certain) const {
  std::vector<PortRef> path{{header.source, 0}};
  is_certain = true;
  for (NodeId node; (node = plan_.topology.link(path.back()).peer) != header.destination;) {
    const auto predicted = follows_routers ? predict(node, header) : std::nullopt;
    follows_routers =
        follows_routers && (predicted || !has_link_faults_);  // old and new routes could loop
    is_certain = is_certain && predicted;
    path.push_back({node, predicted ? *predicted
                                    : plan_.routes[node - plan_.topology.host_count()].usual_port(
                                          header.destination)});
  }
  return path;
}

/// A model of a user's own is taken to follow the table, and to choose as it likes where that has a
/// choice.
std::optional<PortId> PathModel::predict(NodeId node, const Packet& header) const {
  const NodeId index = node - plan_.topology.host_count();
  const RouteTable& table = (*routes_)[index];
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

/// A path that is not certain is given the best that any could have.
IdlePath PathModel::idle_path(const Packet& header) const {
  bool is_certain = false;
  const std::vector<PortRef> ports = path_of(header, !has_link_faults_, is_certain);
  IdlePath path(plan_.link.framing);
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const PortConfig port = plan_.port_config(ports[i]);
    const bool is_unknown = !is_certain && i > 0 && i + 1 < ports.size();
    IdlePath::Hop hop =
        is_unknown ? best_inner_hop_ : IdlePath::Hop{port.cable.rate, port.latency_out_ps()};
    hop.min_latency_ps = best_inner_hop_.min_latency_ps;
    if (const NodeId node = ports[i].node;
        i > 0 && !has_link_faults_ && (is_certain || is_uniform_)) {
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
