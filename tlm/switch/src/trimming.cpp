// How a traffic manager keeps its queues to Ultra Ethernet's limits, whatever its buffer policy.

#include <weft/switch/switch_config.hpp>
#include <weft/switch/switch_shell.hpp>
#include <weft/switch/traffic_manager.hpp>
#include <weft/wire/trim_fields.hpp>

namespace weft {

/// The queue is judged as the packet reaches it. What is still in the pipeline would otherwise
/// count for a queue that it has not joined.
bool TrafficManager::keep_to_limit(Slot slot, Picoseconds now) {
  const Descriptor& descriptor = pool_[slot];
  const Packet& packet = descriptor.packet;
  const TrimConfig::Limits& limits = queue_limits_[descriptor.egress];
  const Cells cells =
      queues_.cells(descriptor.egress, descriptor.egress_lane) + cells_in(packet.frame_bytes);
  const Cells limit = packet.is_trimmed || !traits_of(packet.opcode).is_for_host ? limits.others
                      : is_resent(packet) ? limits.resent_data
                                          : limits.data;
  return cells <= limit || trim_or_drop(slot, now);
}

bool TrafficManager::trim_or_drop(Slot slot, Picoseconds now) {
  const BufferClaim claim = BufferClaim::of(pool_[slot]);
  if (shell_.link().is_lossless(claim.ingress_lane)) return true;
  release(claim, now);
  if (may_trim(pool_[slot])) {
    trim(pool_[slot]);
    return admit(slot, now) && keep_to_limit(slot, now);
  }
  shell_.drop(slot, claim.egress, DropCause::kEgressThreshold, now);
  return false;
}

/// Nobody would answer for a datagram.
bool TrafficManager::may_trim(const Descriptor& descriptor) const {
  const std::optional<TrimConfig>& config = shell_.config().trim;
  return config && config->trims && descriptor.packet.payload_bytes > 0 &&
         descriptor.packet.opcode != Opcode::kDatagram &&
         !shell_.link().is_lossless(descriptor.ingress_lane);
}

/// It must hold no memory. From now on it counts as if it had come in as a trimmed packet.
void TrafficManager::trim(Descriptor& descriptor) {
  shell_.trim(descriptor, shell_.config().trim->priority);
  descriptor.ingress_lane = descriptor.egress_lane;
}

/// Its header may take no other packet's place.
void TrafficManager::trim_evicted(Slot slot, Picoseconds now) {
  on_discard(BufferClaim::of(pool_[slot]), now);
  trim(pool_[slot]);
  may_evict_ = false;
  const bool is_held = admit(slot, now) && keep_to_limit(slot, now);
  may_evict_ = true;
  if (!is_held) return;
  count_queued(slot);
  enqueue(slot, now);
}

}  // namespace weft
