#include <algorithm>

#include <fmt/core.h>

#include <weft/fabric/fabric.hpp>

namespace weft {
namespace {

constexpr std::size_t kMostViolationsKept = 10;

std::uint64_t sharing_key(const Message& message, Priority priority) {
  const bool is_datagram = message.transport == Transport::kDatagram;
  // No host sends to itself, so that destination is free to stand for "any".
  const HostId destination = is_datagram ? message.source : message.destination;
  return std::uint64_t{message.source} << 44 | std::uint64_t{destination} << 24 |
         std::uint64_t{message.group} << 8 | priority;
}

}  // namespace

Fabric::Fabric(const sc_core::sc_module_name& name, EventWheel& wheel, const FabricPlan& plan,
               FlowObserver& observer)
    : sc_module(name), wheel_(wheel), plan_(plan), observer_(observer) {
  const Topology& topology = plan.topology;
  const DeviceContext context{wheel, plan.link, plan.seed};
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const char* device_name = topology.node(node).name.c_str();
    const std::vector<PortConfig> ports = plan.ports_of(node);
    if (topology.is_host(node)) {
      HcaListener& listener = *this;
      hosts_.push_back(std::make_unique<Hca>(device_name, context, plan.hca_config, ports.front(),
                                             node, listener));
      devices_.push_back(hosts_.back().get());
    } else {
      switches_.push_back(std::make_unique<Switch>(device_name, context, plan.switch_config, ports,
                                                   plan.routes[switches_.size()]));
      devices_.push_back(switches_.back().get());
    }
  }
  bind_links();
}

Fabric::~Fabric() {
  destroy_in_reverse(checkers_);
  destroy_in_reverse(switches_);
  destroy_in_reverse(hosts_);
}

const Flow& Fabric::post(const Message& message) {
  const Priority priority = message.priority.value_or(plan_.link.default_priority);
  const QueuePairNumber queue_pair = queue_pair_for(message, priority);
  Hca& sender = *hosts_[message.source];
  Flow flow{next_flow_++, message, best_time(message, sender.header_of(queue_pair))};
  flow.message.start_ps = wheel_.now();
  flow.message.priority = priority;
  sender.post(queue_pair, message, flow.id);
  return flows_.emplace(flow.id, OpenFlow{flow, queue_pair}).first->second.flow;
}

std::vector<Flow> Fabric::unfinished_flows() const {
  std::vector<Flow> flows;
  flows.reserve(flows_.size());
  for (const auto& entry : flows_) flows.push_back(entry.second.flow);
  std::sort(flows.begin(), flows.end(), [](const Flow& a, const Flow& b) { return a.id < b.id; });
  return flows;
}

std::int64_t Fabric::packets_held() const {
  std::int64_t packets = 0;
  for (const Device* device : devices_) packets += device->packets_held();
  return packets;
}

void Fabric::on_sent(RequestId id, Picoseconds now) { observer_.on_sent(flows_.at(id).flow, now); }

void Fabric::on_completion(RequestId id, bool succeeded, Picoseconds now) {
  auto [flow, queue_pair] = flows_.at(id);
  flows_.erase(id);
  if (!flow.message.shares_queue_pair) hosts_[flow.message.source]->close(queue_pair);
  flow.finish_ps = now;
  flow.state = succeeded ? Flow::State::kCompleted : Flow::State::kFailed;
  observer_.on_finished(flow);
}

void Fabric::on_delivery(const Packet& packet, Picoseconds now) {
  observer_.on_delivery(packet, now);
}

void Fabric::bind_links() {
  const auto keep = [this](const std::string& violation) {
    if (violations_.size() < kMostViolationsKept) violations_.push_back(violation);
  };
  for (NodeId node = 0; node < devices_.size(); ++node) {
    for (PortId id = 0; id < devices_[node]->port_count(); ++id) {
      const Topology::Link& link = plan_.topology.node(node).ports[id];
      if (link.peer < node) continue;
      Port& near = devices_[node]->port(id);
      Port& far = devices_[link.peer]->port(link.peer_port);
      if (!plan_.checks_links) {
        bind_link(near.sockets(), far.sockets());
        continue;
      }
      const std::string name = fmt::format("{}_port{}_checker", devices_[node]->basename(), id);
      checkers_.push_back(
          std::make_unique<LinkChecker>(name.c_str(), plan_.link, near.config(), keep));
      bind_link(near.sockets(), checkers_.back()->side(0));
      bind_link(checkers_.back()->side(1), far.sockets());
    }
  }
}

QueuePairNumber Fabric::queue_pair_for(const Message& message, Priority priority) {
  Hca& sender = *hosts_[message.source];
  const auto open = [&] {
    return message.transport == Transport::kDatagram
               ? sender.open_datagram(priority)
               : sender.connect(*hosts_[message.destination], priority);
  };
  if (!message.shares_queue_pair) return open();
  const auto [entry, is_new] = shared_queue_pairs_.try_emplace(sharing_key(message, priority));
  if (is_new || !sender.is_open(entry->second)) entry->second = open();
  return entry->second;
}

Picoseconds Fabric::best_time(const Message& message, Packet header) const {
  const Framing& framing = plan_.link.framing;
  if (message.transport == Transport::kDatagram) {  // complete as soon as it has left
    return time_to_send(framing.wire_bytes(message),
                        hosts_[message.source]->port(0).config().cable.rate);
  }
  header.destination = message.destination;
  const Picoseconds out_ps = trace(header).send(message);
  std::swap(header.source, header.destination);
  return out_ps + trace(header).send(framing.frame_bytes(Opcode::kAck), 1);
}

IdlePath Fabric::trace(const Packet& header) const {
  const Topology& topology = plan_.topology;
  IdlePath path(plan_.link.framing);
  IdlePath::Hop hop;
  for (NodeId node = header.source; node != header.destination;) {
    if (!topology.is_host(node)) {
      const Switch& crossed = *switches_[node - topology.host_count()];
      hop.pipeline = &crossed.pipeline();
      hop.egress = crossed.router().route(header);
    }
    const PortConfig& port = devices_[node]->port(hop.egress).config();
    hop.rate = port.cable.rate;
    hop.flight_ps = port.flight_out_ps();
    path.add(hop);
    const Topology::Link& link = topology.node(node).ports[hop.egress];
    node = link.peer;
    hop.ingress = link.peer_port;
  }
  return path;
}

}  // namespace weft
