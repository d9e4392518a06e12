#include "load_finder.hpp"

#include <algorithm>

namespace weft {
namespace {

/// The host costs of small packets are measured for this many sizes in each power of two.
constexpr std::int64_t kTimedSizes = 16;

bool keeps_order(const Message& message) {
  return message.mode == DeliveryMode::kOrdered || message.transport != ServiceType::kReliable;
}

}  // namespace

ConnectionHeaders::ConnectionHeaders(const Message& message, FlowIdentity identity)
    : is_read(message.operation == Operation::kRead) {
  const Entropies entropies(identity);
  out.source = back.destination = message.source;
  out.destination = back.source = message.destination;
  out.entropy = entropies.near;
  back.entropy = entropies.far;
}

ConnectionHeaders LoadFinder::headers_of(const RoutedStream& routed, const Message& message) const {
  return {message, identity_of(routed, message)};
}

Load LoadFinder::load_of(const RoutedStream& routed) {
  Load load;
  Bytes largest_copy_bytes = 1;
  Bytes largest_bytes = 0;
  routed.stream.strands([&](const Strand& strand) {
    const Message& message = strand.message;
    if (plan_.topology.servers.carries(message)) {
      largest_copy_bytes = std::max(largest_copy_bytes, strand.bytes);
      if (message.leg != NvlinkLeg::kFromSwitch) load.nvlink_bytes += strand.bytes;
      return add_copies(strand);
    }
    const ConnectionHeaders headers = headers_of(routed, message);
    if (load.strands++ == 0) {
      load.in_fabric.emplace(message).bytes = 0;
      load.entropy = headers.data().entropy;
    }
    load.in_fabric->bytes += strand.bytes;
    largest_bytes = std::max(largest_bytes, strand.bytes);
    if (message.tree != kNoTree) return add_operands(strand);
    add_flow(strand, headers);
    if (message.pace > 0) {
      load.min_ps = std::max(load.min_ps, wire_bytes_of(strand) * ratio(8 * kSecond, message.pace));
    }
  });
  const std::optional<Priority> priority = load.in_fabric ? load.in_fabric->priority : std::nullopt;
  load.lane = plan_.link.qos.lane_of[priority.value_or(plan_.link.default_priority)];
  load.turn_bytes = static_cast<double>(routed.stream.turn_bytes > 0 ? routed.stream.turn_bytes
                                        : load.in_fabric             ? largest_bytes
                                                                     : largest_copy_bytes);
  take_tallies(load);
  return load;
}

void LoadFinder::add_copies(const Strand& strand) {
  const Servers& servers = plan_.topology.servers;
  const Message& message = strand.message;
  const double time_ps = static_cast<double>(servers.duration_of(message)) * strand.messages();
  const auto use_part = [&](HostId host, FabricResources::Part part, double amount) {
    use(resources_.part(host, part), amount, true);
  };
  if (message.leg != NvlinkLeg::kFromSwitch)
    use_part(message.source, FabricResources::kNvlinkOut, time_ps);
  if (message.leg != NvlinkLeg::kToSwitch)
    use_part(message.destination, FabricResources::kNvlinkIn, time_ps);
  if (!servers.leaves_chassis(message)) return;
  const HostId gpus = *servers.chassis_gpus;
  const double tapered_ps = time_ps * servers.taper / gpus;
  use_part(message.source / gpus * gpus, FabricResources::kChassisOut, tapered_ps);
  use_part(message.destination / gpus * gpus, FabricResources::kChassisIn, tapered_ps);
}

/// Adds a strand between two adapters. Its acknowledgements are overhead on the way back. So are
/// InfiniBand's credits, which are returned for data and for acknowledgements alike.
void LoadFinder::add_flow(const Strand& strand, const ConnectionHeaders& headers) {
  const Message& message = strand.message;
  const Framing& framing = plan_.link.framing;
  const double wire_bytes = wire_bytes_of(strand);
  const HostId sender = headers.data().source;
  Id before = FairShares::kNoResource;
  for (const auto [id, share] : paths_.crossings(headers.data(), keeps_order(message))) {
    const auto outlet = resources_.outlet_of(id);
    Tally& tally = tally_of(id);
    tally.feeder = tally.amount == 0 || tally.feeder == before ? before : FairShares::kNoResource;
    before = share == 1 ? id : FairShares::kNoResource;
    use(id, wire_bytes * share, outlet && outlet->first.node == sender);
  }
  add_hosts(strand, sender, headers.data().destination);
  const std::int64_t packets = framing.packets_in(message.bytes);
  const std::int64_t acks = message.transport == ServiceType::kReliable && !headers.is_read
                                ? divide_up(packets, plan_.hca_config(sender).reliability.ack_every)
                                : 0;
  const Bytes back_bytes =
      acks * (framing.frame_bytes(Opcode::kAck, 0, message.mode) + framing.gap_bytes()) +
      (framing.is_infiniband() ? (packets + acks) * framing.credit_update_bytes() : Bytes{0});
  for (const auto [id, share] : paths_.crossings(headers.answer(), keeps_order(message)))
    tally_of(id).overhead += static_cast<double>(back_bytes) * strand.messages() * share;
}

/// Adds a member's operands, which cross the member's own link. The links between switches carry
/// the combined operands, and those are counted once, with the first member.
void LoadFinder::add_operands(const Strand& strand) {
  const Message& message = strand.message;
  const Topology& topology = plan_.topology;
  const double wire_bytes = wire_bytes_of(strand);
  const auto use_both_ways = [&](PortRef near) {
    for (const PortRef end : {near, topology.far_end(near)}) {
      use(resources_.link(end), wire_bytes, topology.is_host(end.node));
      if (resources_.trunk(end) != resources_.link(end)) use(resources_.trunk(end), wire_bytes);
    }
  };
  use_both_ways({message.source, 0});
  add_hosts(strand, message.source, message.source);
  const TreeLayout& tree = trees_.at(message.tree);
  if (message.source != tree.first_member) return;

  const Bytes packet_bytes = std::min(message.bytes, plan_.link.framing.mtu_bytes);
  const double packets = ratio(strand.bytes, packet_bytes);
  for (const auto& [node, branch] : tree.shape.branches) {
    if (branch.parent) use_both_ways({node, *branch.parent});
    const ReductionConfig& engine = plan_.switch_config(node).reduction;
    use(resources_.alu(node, tree.alus.at(node)),
        packets * static_cast<double>(engine.cycles_for(packet_bytes)) *
            ratio(kSecond, engine.clock));
  }
  window_times_ps_[message.tree] += packets * ratio(tree.round_trip_ps, tree.window_packets);
}

/// Adds the host sides of both ends. A large message uses very little of the message rate. That use
/// is left out, so that small messages cannot hold the large one up there.
void LoadFinder::add_hosts(const Strand& strand, HostId sender, HostId receiver) {
  const Message& message = strand.message;
  const auto bytes = static_cast<double>(strand.bytes);
  const auto part = [this](HostId host, FabricResources::Part which) {
    return resources_.part(host, which);
  };
  const Bytes packet_bytes = std::min(message.bytes, plan_.link.framing.mtu_bytes);
  const double wire_ps = ratio(8 * message.bytes, plan_.topology.host_rate(sender)) * kSecond;
  if (!plan_.hca_config(sender).dma.is_instant()) {
    const HostCosts& costs = costs_of(sender, packet_bytes);
    if (!message.is_inline()) {
      use(part(sender, FabricResources::kFetches), costs.fetch_ps * bytes, true);
      tally_of(part(sender, FabricResources::kStores)).overhead += costs.request_ps * bytes;
    }
    if (2 * costs.post_ps > wire_ps)
      use(part(message.source, FabricResources::kPosts), costs.post_ps * strand.messages(), true);
  }
  if (!plan_.hca_config(receiver).dma.is_instant()) {
    const HostCosts& costs = costs_of(receiver, packet_bytes);
    use(part(receiver, FabricResources::kStores), costs.store_ps * bytes);
    if (2 * costs.take_in_ps > wire_ps)
      use(part(receiver, FabricResources::kMessagesIn), costs.take_in_ps * strand.messages());
  }
  if (resources_.may_slow(sender)) use(part(sender, FabricResources::kSlowFetches), bytes, true);
  if (resources_.may_slow(receiver)) use(part(receiver, FabricResources::kSlowStores), bytes);
}

const HostCosts& LoadFinder::costs_of(HostId host, Bytes packet_bytes) {
  Bytes step_bytes = 1;
  while (step_bytes * 2 * kTimedSizes <= packet_bytes) step_bytes *= 2;
  const Bytes timed_bytes = packet_bytes == plan_.link.framing.mtu_bytes
                                ? packet_bytes
                                : packet_bytes / step_bytes * step_bytes;
  const DmaConfig& dma = plan_.hca_config(host).dma;
  return costs_.try_emplace({&dma, timed_bytes}, dma, timed_bytes).first->second;
}

double LoadFinder::wire_bytes_of(const Strand& strand) const {
  return static_cast<double>(plan_.link.framing.wire_bytes(strand.message)) * strand.messages();
}

// Tallies.

LoadFinder::Tally& LoadFinder::tally_of(Id id) {
  if (id >= tallies_.size()) tallies_.resize(id + 1);
  if (!std::exchange(tallies_[id].is_listed, true)) tallied_.push_back(id);
  return tallies_[id];
}

void LoadFinder::use(Id id, double amount, bool is_of_sender) {
  Tally& tally = tally_of(id);
  tally.amount += amount;
  tally.is_of_sender = is_of_sender;
}

void LoadFinder::take_tallies(Load& load) {
  for (const Id id : tallied_) {
    const Tally tally = std::exchange(tallies_[id], {});
    if (tally.overhead > 0) load.overheads.push_back({id, tally.overhead / load.turn_bytes});
    if (tally.amount == 0) continue;
    load.uses.push_back({id, tally.amount / load.turn_bytes});
    if (load.strands > 1 && tally.feeder != FairShares::kNoResource)
      load.feeders.emplace_back(id, tally.feeder);
    const double busy_ps = id == resources_.nowhere() ? 0 : tally.amount / resources_.nominal(id);
    load.busy_ps = std::max(load.busy_ps, busy_ps);
    if (!tally.is_of_sender || busy_ps <= load.sender_busy_ps) continue;
    load.sender_busy_ps = busy_ps;
    load.sender = id;
  }
  tallied_.clear();
  std::sort(load.feeders.begin(), load.feeders.end());
  for (const auto& [tree, time_ps] : std::exchange(window_times_ps_, {})) {
    load.trees.push_back(tree);
    load.min_ps = std::max(load.min_ps, time_ps);
  }
}

}  // namespace weft
