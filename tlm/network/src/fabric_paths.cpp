// The paths of a fabric's flows, and their best times.

#include <algorithm>

#include <weft/network/fabric.hpp>

namespace weft {

std::vector<PortRef> Fabric::path_of(const Flow& flow) const {
  Packet header;
  const bool is_read = flow.message.operation == Operation::kRead;
  header.source = is_read ? flow.message.destination : flow.message.source;
  header.destination = is_read ? flow.message.source : flow.message.destination;
  header.entropy = flow.entropy;
  bool is_certain = false;
  return path_of(header, true, is_certain);
}

/// Unless it follows the routers, this is a path of the unbroken fabric, than which none is
/// shorter.
std::vector<PortRef> Fabric::path_of(const Packet& header, bool follows_routers,
                                     bool& is_certain) const {
  std::vector<PortRef> path{{header.source, 0}};
  is_certain = true;
  for (NodeId node; (node = plan_.topology.link(path.back()).peer) != header.destination;) {
    const auto predicted =
        follows_routers ? switch_at(node).router().predict(header) : std::nullopt;
    follows_routers =
        follows_routers && (predicted || !has_link_faults_);  // old and new routes could loop
    is_certain = is_certain && predicted;
    path.push_back({node, predicted
                              ? *predicted
                              : plan_.routes[node - hosts_.size()].usual_port(header.destination)});
  }
  return path;
}

Picoseconds Fabric::best_time(const Message& message, const Connection& connection) const {
  const Framing& framing = plan_.link.framing;
  const Hca& sender = *hosts_[message.source];
  const Picoseconds hosts_ps =
      plan_.hca_config(message.source)
          .dma.min_latency(message, plan_.hca_config(message.destination).dma);
  if (message.transport != ServiceType::kReliable) {  // complete as soon as it has left
    return hosts_ps + time_to_send(framing.wire_bytes(message), sender.port(0).config().cable.rate);
  }
  IdlePath out = idle_path(sender.header_of(connection.near));
  IdlePath back = idle_path(hosts_[message.destination]->header_of(connection.far));
  if (message.operation == Operation::kRead) {
    return hosts_ps + out.send(framing.frame_bytes(Opcode::kReadRequest), 1) + back.send(message);
  }
  return hosts_ps + out.send(message) + back.send(framing.frame_bytes(Opcode::kAck), 1);
}

/// A path that is not certain is given the best that any could have.
IdlePath Fabric::idle_path(const Packet& header) const {
  bool is_certain = false;
  const std::vector<PortRef> ports = path_of(header, !has_link_faults_, is_certain);
  IdlePath path(plan_.link.framing);
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const PortConfig& port = device(ports[i].node).port(ports[i].port).config();
    const bool is_unknown = !is_certain && i > 0 && i + 1 < ports.size();
    IdlePath::Hop hop =
        is_unknown ? best_inner_hop_ : IdlePath::Hop{port.cable.rate, port.latency_out_ps()};
    hop.min_latency_ps = best_inner_hop_.min_latency_ps;
    if (i > 0 && !has_link_faults_ && (is_certain || is_uniform_)) {
      hop.pipeline = &switch_at(ports[i].node).pipeline();
      hop.ingress = plan_.topology.link(ports[i - 1]).peer_port;
      hop.egress = ports[i].port;
    }
    path.add(hop);
  }
  return path;
}

void Fabric::survey_inner_links() {
  IdlePath::Hop& best = best_inner_hop_ = {0, kNever, nullptr, 0, 0, kNever, true};
  for (auto node = static_cast<NodeId>(hosts_.size()); node < devices_.size(); ++node) {
    best.min_latency_ps = std::min(best.min_latency_ps, switch_at(node).pipeline().latency_ps());
    is_uniform_ = is_uniform_ && plan_.kind_of[node] == plan_.kind_of.back();
    for (PortId id = 0; id < device(node).port_count(); ++id) {
      const PortConfig& port = device(node).port(id).config();
      if (port.far.is_host) continue;
      is_uniform_ = is_uniform_ && (best.rate == 0 || best.rate == port.cable.rate);
      best.rate = std::max(best.rate, port.cable.rate);
      best.latency_ps = std::min(best.latency_ps, port.latency_out_ps());
    }
  }
}

}  // namespace weft
