#include "packet_tracker.hpp"

#include <algorithm>

#include <weft/base/random.hpp>

namespace weft {
namespace {

/// Returns the header fields that identify a packet. No device changes them.
auto identity_of(const PacketHeaders& packet) {
  return std::tuple(packet.source, packet.destination, packet.queue_pair, packet.sequence,
                    packet.opcode);
}

std::uint64_t hash_of(const PacketHeaders& packet) {
  return mix_bits(receiver_key(packet)) ^
         mix_bits(std::uint64_t{packet.sequence} << 40U ^ count_of(packet.sent_ps));
}

}  // namespace

PacketTracker::PacketTracker(const FabricPlan& plan, const Scheduler& scheduler,
                             ConnectionTracker& connections)
    : plan_(plan),
      scheduler_(scheduler),
      connections_(connections),
      ports_(plan.topology),
      made_(plan.topology.host_count()) {}

/// The end of the fetch is filled in later, because it is known only once the packet has been sent.
void PacketTracker::on_made(PortRef port, const PacketHeaders& packet,
                            const Attribution& attribution) {
  made_[port.node].push_back({packet, attribution});
  if (attribution.journey == nullptr) return;
  const Lane lane = plan_.link.qos.lane_of[packet.priority];
  attribution.journey->steps = {{now(), now(), port, PacketStep::Kind::kFetch, lane},
                                {now(), kNever, port, PacketStep::Kind::kQueue, lane}};
}

Journey* PacketTracker::on_arrival(const PacketHeaders& packet) {
  if (is_multicast(packet.destination)) return nullptr;
  const auto entry = find(packet, packet.destination, false);
  if (entry == in_flight_.end()) return nullptr;
  const InFlight in_flight = entry->second;
  in_flight_.erase(entry);
  Journey* journey = in_flight.attribution.journey;
  if (journey == nullptr) return nullptr;
  forget_needless_replays(*journey, now());
  const PortRef far_end = plan_.topology.far_end(in_flight.from.port);
  const PortRef port =
      far_end.node == packet.destination ? far_end : PortRef{packet.destination, 0};
  journey->steps.push_back({now(), kNever, port, PacketStep::Kind::kWrite, in_flight.from.lane});
  return journey;
}

std::optional<Drop> PacketTracker::drop_before(const PacketHeaders& packet) const {
  const auto entry = gaps_.find(receiver_key(packet));
  if (entry == gaps_.end() || entry->second.begin()->first >= packet.sequence) return std::nullopt;
  return entry->second.begin()->second;
}

void PacketTracker::on_accepted(const PacketHeaders& packet) {
  const auto entry = gaps_.find(receiver_key(packet));
  if (entry == gaps_.end()) return;
  auto& drops = entry->second;
  drops.erase(drops.begin(), drops.upper_bound(packet.sequence));
  if (drops.empty()) gaps_.erase(entry);
}

void PacketTracker::admit(NodeId node, const Descriptor& descriptor, Picoseconds ready_ps) {
  const Packet& packet = descriptor.packet;
  const PortRef ingress{node, descriptor.ingress};
  const PortTracker::Outlet to{{node, descriptor.egress}, descriptor.egress_lane};
  auto entry = find(packet, node, false);
  if (entry == in_flight_.end() && is_multicast(packet.destination)) {
    if (const auto sibling = find(packet, node, true); sibling != in_flight_.end())
      entry = in_flight_.insert(*sibling);
  }
  if (entry == in_flight_.end()) {
    entry = in_flight_.emplace(
        hash_of(packet),
        InFlight{packet, connections_.attribute_stray(packet), {{}, descriptor.ingress_lane}});
  }
  InFlight& in_flight = entry->second;
  Journey* journey = in_flight.attribution.journey;
  if (journey != nullptr) {
    forget_needless_replays(*journey, descriptor.tail_ps);
    journey->steps.push_back(
        {descriptor.head_ps, ready_ps, ingress, PacketStep::Kind::kPipeline, in_flight.from.lane});
  }
  if (descriptor.is_for_agent) {
    if (journey != nullptr) journey->fate = Journey::Fate::kReduced;
    in_flight_.erase(entry);
    return;
  }
  in_flight.from.port = plan_.topology.far_end(ingress);
  in_flight.egress = descriptor.egress;
  in_flight.kept = ports_.note_kept(in_flight.from, to, ready_ps, now());
  if (journey == nullptr) return;
  journey->steps.push_back({ready_ps, kNever, to.port, PacketStep::Kind::kQueue, to.lane});
  ports_.add_interest(to.port, 1, now());
}

void PacketTracker::send(PortTracker::Outlet outlet, const PacketHeaders& packet,
                         Picoseconds tail_ps) {
  const Topology& topology = plan_.topology;
  const auto [port, lane] = outlet;
  auto entry =
      topology.is_host(port.node) ? in_flight_.end() : find(packet, port.node, true, port.port);
  if (entry == in_flight_.end())
    entry =
        in_flight_.emplace(hash_of(packet), InFlight{packet, take_attribution(port.node, packet)});
  InFlight& in_flight = entry->second;
  in_flight.attribution.owner.frame_bytes = packet.frame_bytes;
  ports_.note_busy(port, in_flight.attribution.owner, now(), tail_ps);
  dequeue(in_flight);
  in_flight.from = outlet;
  Journey* journey = in_flight.attribution.journey;
  if (journey != nullptr) {
    if (packet.congestion_marked && !journey->marked_at) journey->marked_at = port;
    if (packet.is_trimmed && !journey->trimmed_at) journey->trimmed_at = port;
    if (!journey->steps.empty() && journey->steps.back().kind == PacketStep::Kind::kQueue)
      journey->steps.back().lane = lane;
    journey->steps.push_back({now(), tail_ps, port, PacketStep::Kind::kWire, lane});
  }
  if (plan_.link.framing.flits)
    flits_.on_send(outlet, in_flight.attribution.owner, journey, now(), tail_ps);
  if (journey == nullptr && topology.is_host(topology.link(port).peer)) in_flight_.erase(entry);
}

void PacketTracker::replay(PortRef port, const PacketHeaders& packet, Picoseconds tail_ps) {
  ports_.note_busy(port, {Occupant::Kind::kReplay}, now(), tail_ps);
  const auto entry = find(packet, plan_.topology.link(port).peer, false);
  if (entry == in_flight_.end()) return;
  const InFlight& in_flight = entry->second;
  if (in_flight.attribution.journey != nullptr && in_flight.from.port == port)
    in_flight.attribution.journey->steps.push_back(
        {now(), tail_ps, port, PacketStep::Kind::kWire, in_flight.from.lane});
}

void PacketTracker::drop(PortRef port, const PacketHeaders& packet, DropCause cause) {
  auto entry = find(packet, port.node, true, port.port);
  // A link may go down under a packet that has begun to cut through the next switch.
  if (entry == in_flight_.end()) entry = find(packet, plan_.topology.link(port).peer, true);
  if (entry == in_flight_.end()) return;
  if (cause == DropCause::kLinkLoss) port = entry->second.from.port;
  dequeue(entry->second);
  if (traits_of(packet.opcode).is_for_host)
    gaps_[receiver_key(packet)][packet.sequence] = {port, cause, now()};
  if (Journey* journey = entry->second.attribution.journey) {
    journey->fate = Journey::Fate::kDropped;
    journey->drop = {port, cause, now()};
  }
  in_flight_.erase(entry);
}

/// Finds a packet in flight. Acknowledgements may have identical headers, so a packet that is at
/// `node` (and queued there, if `may_be_kept`) is preferred to one that is elsewhere on its way.
/// Copies of a multicast packet differ only in their position, and within one switch in their
/// `egress`.
PacketTracker::InFlights::iterator PacketTracker::find(const PacketHeaders& packet, NodeId node,
                                                       bool may_be_kept, PortId egress) {
  auto found = in_flight_.end();
  const std::uint64_t hash = hash_of(packet);
  for (auto entry = in_flight_.find(hash); entry != in_flight_.end() && entry->first == hash;
       ++entry) {
    const InFlight& each = entry->second;
    if (identity_of(each.packet) != identity_of(packet) || each.packet.sent_ps != packet.sent_ps)
      continue;
    const bool is_here = plan_.topology.link(each.from.port).peer == node;
    if (is_multicast(packet.destination) &&
        (!is_here || (each.kept && egress != kNoPort && each.egress != egress)))
      continue;
    if (is_here && each.kept.has_value() == may_be_kept) return entry;
    if (!each.kept && (is_here || found == in_flight_.end())) found = entry;
  }
  return found;
}

PacketTracker::Attribution PacketTracker::take_attribution(NodeId node,
                                                           const PacketHeaders& packet) {
  if (!plan_.topology.is_host(node)) return connections_.attribute_stray(packet);
  std::vector<Made>& made = made_[node];
  const auto found = std::find_if(made.begin(), made.end(), [&](const Made& each) {
    return identity_of(each.packet) == identity_of(packet);
  });
  if (found == made.end()) return connections_.attribute_stray(packet);
  const Attribution attribution = found->attribution;
  made.erase(found);
  return attribution;
}

/// Takes the packet out of the queue that it is in, if any.
void PacketTracker::dequeue(InFlight& in_flight) {
  Journey* journey = in_flight.attribution.journey;
  if (journey != nullptr && !journey->steps.empty() && journey->steps.back().end_ps == kNever) {
    PacketStep& queue = journey->steps.back();
    queue.end_ps = std::max(queue.begin_ps, now());
    if (in_flight.kept) ports_.add_interest(queue.port, -1, now());
  }
  if (in_flight.kept)
    ports_.note_gone(in_flight.from, *std::exchange(in_flight.kept, std::nullopt), now());
}

/// Removes the replays that began while the copy that arrived was already on its way.
void PacketTracker::forget_needless_replays(Journey& journey, Picoseconds tail_ps) const {
  std::vector<PacketStep>& steps = journey.steps;
  while (steps.size() > 1 && steps[steps.size() - 2].kind == PacketStep::Kind::kWire &&
         steps[steps.size() - 2].port == steps.back().port &&
         steps.back().end_ps + plan_.port_config(steps.back().port).latency_out_ps() > tail_ps)
    steps.pop_back();
}

}  // namespace weft
