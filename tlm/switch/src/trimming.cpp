// The part of TrafficManager that enforces Ultra Ethernet's queue limits, under any buffer policy.

#include <weft/switch/switch_config.hpp>
#include <weft/switch/switch_shell.hpp>
#include <weft/switch/traffic_manager.hpp>
#include <weft/wire/trim_fields.hpp>

namespace weft {

/// The limit is checked when the packet reaches its queue, and not at admission. Otherwise packets
/// that are still in the pipeline would count towards a queue that they have not joined.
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

/// A datagram is never trimmed, because no receiver would ask for it again.
bool TrafficManager::may_trim(const Descriptor& descriptor) const {
  const std::optional<TrimConfig>& config = shell_.config().trim;
  return config && config->trims && descriptor.packet.payload_bytes > 0 &&
         descriptor.packet.opcode != Opcode::kDatagram &&
         !shell_.link().is_lossless(descriptor.ingress_lane);
}

/// The packet must hold no memory. From now on it is treated as if it had arrived already trimmed.
void TrafficManager::trim(Descriptor& descriptor) {
  shell_.trim(descriptor, shell_.config().trim->priority);
  descriptor.ingress_lane = descriptor.egress_lane;
}

/// Trims and requeues an evicted packet. Its header is not allowed to evict another packet.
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
