#include <algorithm>
#include <unordered_set>

#include <weft/base/random.hpp>
#include <weft/fabric/multicast.hpp>
#include <weft/link/device.hpp>
#include <weft/link/event_wheel.hpp>
#include <weft/network/packet_network.hpp>

namespace weft {
namespace {

/// Checks an atomic as it is posted. Its pattern may not have checked it, and RTL takes a host's
/// place only after the patterns are made.
void check_atomic(const FabricPlan& plan, const Message& message) {
  try {
    plan.check(message);
  } catch (const ValueError& error) {
    throw error.at({"traffic"});
  }
}

NetworkTraits packet_level_traits() {
  NetworkTraits traits;
  traits.has_atomics = true;
  return traits;
}

const Networks::Shipped kPacketLevel(
    "packet",
    [](const NetworkContext& context) {
      return std::make_unique<PacketNetwork>("fabric", context);
    },
    packet_level_traits());

}  // namespace

PacketNetwork::PacketNetwork(const sc_core::sc_module_name& name, NetworkContext context)
    : sc_module(name),
      context_(std::move(context)),
      wiring_(context_,
              [this](PartitionId id) -> PayloadPool& { return partitions_[id].payloads; }),
      notices_(context_.partitions, EventPhase::kControl,
               [this](PartitionId id, FlowNotice& notice) {
                 partitions_[id].software->on_notice(notice);
               }),
      aggregation_(
          context_, devices_,
          [this](HostId host) { return partition_of(host).software->operands.options(); },
          [this](TreeId tree) {
            for (FabricPartition& partition : partitions_)
              partition.software->operands.abandon_all_in(tree);
          }) {
  for (FabricPartition& partition : partitions_) partition.attach(devices_, aggregation_, notices_);
  for (const auto& device : devices_)
    unpooled_devices_ += dynamic_cast<const Device*>(device.get()) == nullptr ? 1 : 0;
}

PacketNetwork::PacketNetwork(const sc_core::sc_module_name& name, EventWheel& wheel,
                             const FabricPlan& plan, NetworkObserver& observer)
    : PacketNetwork(name, {plan, PartitionMap(plan), wheel.partitions(), {&observer}}) {}

/// Destroys the devices in an order that avoids quadratic time. SystemC searches for a module from
/// the start of its list, and moves the last module into the gap. So the first few devices go
/// first, which also makes room for the kernel's own modules. Each later device is then found near
/// the start. SystemC searches for sockets from the end, which also suits the reverse order.
PacketNetwork::~PacketNetwork() {
  const std::size_t first_few = context_.names_blocks || plan().checks_links ? 0 : 8;
  for (std::size_t id = 0; id < std::min(first_few, devices_.size()); ++id) devices_[id].reset();
  destroy_in_reverse(devices_);
}

std::deque<FabricPartition> PacketNetwork::make_partitions() {
  const PathModel paths(plan());
  std::deque<FabricPartition> partitions;
  for (PartitionId id = 0; id < context_.partition_map.count(); ++id)
    partitions.emplace_back(context_, id, rerouter_, paths);
  return partitions;
}

std::vector<std::unique_ptr<NodeModule>> PacketNetwork::make_devices() {
  std::vector<std::unique_ptr<NodeModule>> devices;
  for (NodeId id = 0; id < plan().topology.node_count(); ++id)
    devices.push_back(partition_of(id).make_device(id));
  return devices;
}

void PacketNetwork::run_alone() {
  for (FabricPartition& partition : partitions_) {
    if (!is_self_contained_ && &partition == &partitions_.front()) continue;
    partition.scheduler.decouple_switches(context_.partition_map.lookahead_ps(),
                                          plan().topology.switch_count());
  }
}

// Flows.

const Flow& PacketNetwork::post(const Message& message) {
  return post(message, Random(plan().seed, name()).bits() ^ mix_bits(++anonymous_posts_));
}

const Flow& PacketNetwork::post(const Message& message, FlowIdentity identity) {
  const bool is_for_group = is_multicast(message.destination);
  if (message.tree == kNoTree && !is_for_group)
    // a user's pattern may not have checked
    plan().topology.check_path(message.source, message.destination);
  if (message.is_atomic()) check_atomic(plan(), message);
  FabricPartition& partition = partition_of(message.source);
  const RequestId request = partition.next_request(message.source);
  if (is_for_group)
    return partition.software->multicasts.post(request, partition.next_flow(message), identity);
  if (message.tree != kNoTree)
    return partition.software->operands.post(request, partition.next_flow(message));
  return partition.software->flows.post(request, partition.next_flow(message), identity);
}

std::int64_t PacketNetwork::unfinished_count() const {
  std::int64_t count = 0;
  for (const FabricPartition& partition : partitions_)
    count += partition.software->flows.unfinished_count() +
             partition.software->operands.unfinished_count() +
             partition.software->multicasts.unfinished_count();
  return count;
}

std::vector<Flow> PacketNetwork::unfinished_flows() const {
  std::vector<Flow> flows;
  for (const FabricPartition& partition : partitions_) {
    partition.software->flows.add_unfinished_to(flows);
    partition.software->operands.add_unfinished_to(flows);
    partition.software->multicasts.add_unfinished_to(flows);
  }
  sort_by_id(flows);
  std::unordered_set<std::uint64_t> queue_pairs;
  for (Flow& flow : flows) {
    if (!queue_pairs.insert(flow.near_end().key()).second) {
      if (flow.tally) flow.tally->throttled_ps = 0;
    } else if (flow.marks) {
      flow.marks =
          partitions_[context_.partition_map.of(flow.data_receiver().host)].marks.left_for(flow);
    }
  }
  return flows;
}

std::vector<PortRef> PacketNetwork::path_of(const Flow& flow) const {
  if (is_multicast(flow.message.destination))
    return multicast_ports(plan(), flow.message.source, flow.message.destination);
  Packet header;
  const bool is_read = flow.message.operation == Operation::kRead;
  header.source = is_read ? flow.message.destination : flow.message.source;
  header.destination = is_read ? flow.message.source : flow.message.destination;
  header.entropy = flow.entropy;
  return partitions_.front().paths.path_of(header);
}

// Snapshots.

Activity PacketNetwork::activity() const {
  Activity all = wiring_.activity();
  for (const auto& device : devices_) all += device->activity();
  return all;
}

bool PacketNetwork::is_quiet() const {
  const auto is_busy = [](const FabricPartition& partition) {
    return !partition.nvlink.is_idle() || partition.software->hosts.have_reports();
  };
  return activity().packets_held == 0 &&
         std::none_of(partitions_.begin(), partitions_.end(), is_busy);
}

/// A Device keeps every queued packet in its partition's pool. So if the pools are empty, the
/// devices need not be visited.
bool PacketNetwork::has_queued_packets() const {
  std::int64_t candidates = unpooled_devices_ + wiring_.activity().packets_held;
  for (const FabricPartition& partition : partitions_) candidates += partition.packets.size();
  return candidates != 0 && activity().packets_held > 0;
}

/// Threads take the devices' snapshots in batches, unless some device needs the kernel's thread.
void PacketNetwork::add_devices_to(NetworkSnapshot& snapshot) const {
  constexpr std::size_t kDevicesPerBatch = 128;
  bool is_shared = plan().kernel_nodes.empty();
  for (NodeId id = 0; is_shared && id < devices_.size(); ++id)
    is_shared = plan().is_thread_safe(id);
  const std::size_t length = is_shared ? kDevicesPerBatch : devices_.size();
  std::vector<Measurements> of_batches((devices_.size() + length - 1) / length);
  snapshot.devices.resize(devices_.size());
  context_.partitions.share_out(of_batches.size(), [&](std::size_t batch) {
    const BlockReport report(of_batches[batch], snapshot.now);
    const std::size_t end = std::min(devices_.size(), (batch + 1) * length);
    for (auto id = static_cast<NodeId>(batch * length); id < end; ++id) {
      snapshot.devices[id] = devices_[id]->snapshot(report.at_node(id));
      snapshot.devices[id].ports.resize(plan().topology.node(id).ports.size());
    }
  });
  for (const Measurements& of_batch : of_batches) snapshot.measurements.append(of_batch);
  for (const DeviceSnapshot& device : snapshot.devices) snapshot.packets += device.packets;
}

NetworkSnapshot PacketNetwork::snapshot(Picoseconds now) const {
  NetworkSnapshot snapshot{plan(), now};
  const BlockReport report(snapshot.measurements, now);
  add_devices_to(snapshot);
  wiring_.add_to(snapshot);
  partitions_.front().faults.report(report);  // every partition follows all the faults
  for (HostId host = 0; host < plan().topology.host_count(); ++host)
    partitions_[context_.partition_map.of(host)].nvlink.report_host(host, report.at_node(host));
  std::int64_t payloads = 0;
  std::vector<const AtomicCounters*> counters;
  for (const FabricPartition& partition : partitions_) {
    partition.nvlink.report(report);
    snapshot.checked_bytes += partition.software->memory.checked_bytes();
    snapshot.wrong_bytes += partition.software->memory.wrong_bytes();
    for (const auto& entry : partition.software->members) entry.second.add_to(snapshot);
    payloads += partition.payloads.size();
    counters.push_back(&partition.software->memory.counters);
  }
  AtomicCounters::add_checks_to(snapshot, counters);
  aggregation_.report(report);
  if (payloads != 0) snapshot.leaks.emplace_back("the payload of some packets was never freed");
  return snapshot;
}

}  // namespace weft
