#include <weft/link/device.hpp>
#include <weft/network/packet_network.hpp>

namespace weft {
namespace {

const Networks::Shipped kPacketLevel("packet", [](const NetworkContext& context) {
  return std::make_unique<PacketNetwork>(context.name, context.scheduler, context.plan,
                                         context.observer);
});

}  // namespace

PacketNetwork::PacketNetwork(const sc_core::sc_module_name& name, Scheduler& scheduler,
                             const FabricPlan& plan, NetworkObserver& observer)
    : sc_module(name), scheduler_(scheduler), plan_(plan), observer_(observer) {
  faults_.attach(devices_);
  for (NodeId id = 0; id < devices_.size(); ++id) {
    is_self_contained_ = is_self_contained_ && !plan.model_of(id).has_processes;
    unpooled_devices_ += dynamic_cast<const Device*>(devices_[id].get()) == nullptr ? 1 : 0;
  }
  for (const PlannedElement& element : plan.elements)
    is_self_contained_ = is_self_contained_ && !element.has_processes;
}

std::vector<std::unique_ptr<NodeModule>> PacketNetwork::make_devices() {
  const Topology& topology = plan_.topology;
  std::vector<std::unique_ptr<NodeModule>> devices;
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    const NodeId number = topology.is_host(id) ? id : id - topology.host_count();
    const DeviceContext context{scheduler_, plan_.link, packets_, payloads_, plan_.seed, number};
    const RouteTable* routes = topology.is_host(id) ? nullptr : &faults_.routes()[number];
    devices.push_back(plan_.model_of(id).make(
        {topology.node(id).name.c_str(), context, plan_, id, plan_.ports_of(id), routes, *this}));
  }
  return devices;
}

void PacketNetwork::run_alone() {
  if (is_self_contained_ && !keeps_strict_order_)
    scheduler_.decouple_switches(plan_.switch_lookahead_ps());
}

std::vector<PortRef> PacketNetwork::path_of(const Flow& flow) const {
  Packet header;
  const bool is_read = flow.message.operation == Operation::kRead;
  header.source = is_read ? flow.message.destination : flow.message.source;
  header.destination = is_read ? flow.message.source : flow.message.destination;
  header.entropy = flow.entropy;
  return paths_.path_of(header);
}

Activity PacketNetwork::activity() const {
  Activity all{wiring_.packets_held()};
  for (const auto& device : devices_) all += device->activity();
  return all;
}

/// A Device keeps every such packet in the pool.
bool PacketNetwork::has_queued_packets() const {
  if (packets_.size() == 0 && unpooled_devices_ == 0 && wiring_.packets_held() == 0) return false;
  return activity().packets_held > 0;
}

NetworkSnapshot PacketNetwork::snapshot(Picoseconds now) const {
  NetworkSnapshot snapshot{plan_, now};
  const BlockReport report(snapshot.measurements, now);
  snapshot.devices.reserve(devices_.size());
  for (NodeId id = 0; id < devices_.size(); ++id) {
    DeviceSnapshot& device =
        snapshot.devices.emplace_back(devices_[id]->snapshot(report.at_node(id)));
    device.ports.resize(plan_.topology.node(id).ports.size());
    snapshot.packets += device.packets;
  }
  wiring_.add_to(snapshot);
  faults_.report(report);
  nvlink_.report(report);
  flows_.aggregation().report(report);
  snapshot.checked_bytes = flows_.memory().checked_bytes();
  snapshot.wrong_bytes = flows_.memory().wrong_bytes();
  if (payloads_.size() != 0)
    snapshot.leaks.emplace_back("the payload of some packets was never freed");
  return snapshot;
}

}  // namespace weft
