// The part of TrafficManager that allocates memory to a packet, and evicts packets to make room.

#include <weft/switch/switch_config.hpp>
#include <weft/switch/switch_shell.hpp>
#include <weft/switch/traffic_manager.hpp>

#include "memory_shortages.hpp"

namespace weft {

bool TrafficManager::admit(Slot slot, Picoseconds now) {
  Descriptor& descriptor = pool_[slot];
  descriptor.reserve = EgressReserve::kNone;
  if (has_lane(ingresses_[descriptor.ingress].pooled_lanes, descriptor.ingress_lane) &&
      !(has_class_rules_ ? admit_by_class(slot, now) : admit_to_pool(slot, now)))
    return false;
  lanes_used_ |= lane_bit(descriptor.ingress_lane);
  if (descriptor.egress_lane != descriptor.ingress_lane)
    lanes_used_ |= lane_bit(descriptor.egress_lane);
  cells_held_ += cells_in(descriptor.packet.frame_bytes);
  peak_cells_ = std::max(peak_cells_, cells_held_);
  return true;
}

/// Applies the packet's class and WRED, then tries the queue's reserve, and only then the pool.
bool TrafficManager::admit_by_class(Slot slot, Picoseconds now) {
  return passes_class(slot, now) &&
         (admit_to_reserve(pool_[slot], EgressReserve::kQueue) || admit_to_pool(slot, now));
}

/// Maps the packet to its class's account and queue, and applies WRED. Returns false if the packet
/// has been dropped.
bool TrafficManager::passes_class(Slot slot, Picoseconds now) {
  Descriptor& descriptor = pool_[slot];
  if (const auto& classes = shell_.config().buffer.classes; !classes.empty()) {
    descriptor.ingress_lane = classes[descriptor.ingress][descriptor.ingress_lane].group;
    descriptor.egress_lane = classes[descriptor.egress][descriptor.egress_lane].queue;
    const RedCurve& wred = classes[descriptor.egress][descriptor.egress_lane].wred;
    const Bytes queued = queue_bytes(descriptor.egress, descriptor.egress_lane);
    if (queued > wred.kmin_bytes && wred.picks(queued, wred_lfsr_.step() >> 16)) {
      shell_.drop(slot, descriptor.egress, DropCause::kWred, now);
      return false;
    }
  }
  return true;
}

/// A multicast packet outlives any one of its copies, so it never uses an output's reserve.
bool TrafficManager::admit_to_reserve(Descriptor& descriptor, EgressReserve reserve) {
  if (is_multicast(descriptor.packet.destination) ||
      !slice_of(descriptor.ingress).mmu.admit_to(reserve, request_for(BufferClaim::of(descriptor))))
    return false;
  descriptor.reserve = reserve;
  return true;
}

bool TrafficManager::admit_to_pool(Slot slot, Picoseconds now) {
  const Descriptor& descriptor = pool_[slot];
  Slice& slice = slice_of(descriptor.ingress);
  DynamicThresholds* shipped = slice.policy.shipped();
  if (shipped == nullptr) return admit_by_policy(slot, now);
  const AdmissionRequest request = request_for(BufferClaim::of(descriptor));
  const Mmu::Outcome outcome =
      slice.mmu.admit(request, shipped->admit(request, descriptor.packet, now));
  return (!outcome.drop && !outcome.starts_pause) || pause_or_drop(slot, outcome, now);
}

bool TrafficManager::admit_by_policy(Slot slot, Picoseconds now) {
  const Admission answer = consult_policy(slot, now);
  const AdmissionRequest request = request_for(BufferClaim::of(pool_[slot]));
  Slice& slice = slice_of(request.ingress);
  const Mmu::Outcome outcome = slice.mmu.admit(request, answer);
  const bool is_held = pause_or_drop(slot, outcome, now);
  if (outcome.drop) return is_held;
  slice.policy->on_admit(request, now);
  if (shell_.config().buffer.policy_traits.evicts && may_evict_) expel(slice, now);
  return true;
}

/// Starts a pause or drops the packet, as the MMU's outcome demands. A packet that the MMU refused
/// may still fit in its port's reserve, or be trimmed. Returns false if it has been dropped.
bool TrafficManager::pause_or_drop(Slot slot, Mmu::Outcome outcome, Picoseconds now) {
  Descriptor& descriptor = pool_[slot];
  const AdmissionRequest request = request_for(BufferClaim::of(descriptor));
  const Mmu& mmu = slice_of(request.ingress).mmu;
  if (outcome.starts_pause) {
    shell_.request_pause(request.ingress, request.priority, true, now);
    if (shortages_) shortages_->note_pause(mmu, request, now);
  }
  if (!outcome.drop || admit_to_reserve(descriptor, EgressReserve::kPort)) return true;
  if (shortages_)
    shortages_->note_drop(mmu, request, *outcome.drop, descriptor.tail_ps - descriptor.head_ps,
                          now);
  if (may_trim(descriptor)) {
    trim(descriptor);
    return has_class_rules_ ? admit_by_class(slot, now) : admit_to_pool(slot, now);
  }
  shell_.drop(slot, outcome.drop == DropCause::kEgressThreshold ? request.egress : request.ingress,
              *outcome.drop, now);
  return false;
}

/// Asks the policy for its decision, and repeats that after each trim or eviction that it orders.
Admission TrafficManager::consult_policy(Slot slot, Picoseconds now) {
  Descriptor& descriptor = pool_[slot];
  Slice& slice = slice_of(descriptor.ingress);
  for (;;) {
    const Admission answer =
        slice.policy->admit(request_for(BufferClaim::of(descriptor)), descriptor.packet, now);
    if (answer.action == Admission::Action::kEvict) {
      if (may_evict_ && evict(slice, answer, now)) continue;
      const bool is_lossless =
          slice.mmu.usage(descriptor.ingress, descriptor.ingress_lane).is_lossless;
      return is_lossless ? Admission::pause() : Admission::drop(answer.cause);
    } else if (answer.action == Admission::Action::kTrim) {
      check_queue_of(answer);
      if (descriptor.packet.payload_bytes == 0 || is_multicast(descriptor.packet.destination) ||
          shell_.link().is_lossless(descriptor.ingress_lane))
        return Admission::drop(answer.cause);
      shell_.trim(descriptor, answer.priority);
    } else {
      return answer;
    }
  }
}

void TrafficManager::check_queue_of(const Admission& answer) const {
  if (answer.priority >= kEthernetPriorities || answer.egress >= shell_.port_count())
    throw std::out_of_range("a buffer policy named a queue that its switch lacks");
}

/// Returns false if the queue has no packet in the pools of this slice.
bool TrafficManager::evict(Slice& slice, const Admission& answer, Picoseconds now) {
  check_queue_of(answer);
  if (!shell_.config().buffer.policy_traits.evicts)
    throw std::logic_error("a buffer policy evicted, and its traits say that it does not");
  const Slot slot =
      queues_.take_nearest(answer.egress, answer.priority, answer.end, [&](const Descriptor& each) {
        return ingresses_[each.ingress].slice == &slice &&
               (each.reserve == EgressReserve::kNone || each.reserve == EgressReserve::kCopy);
      });
  if (slot == kNoSlot) return false;
  const Descriptor& victim = pool_[slot];
  if (shortages_) {
    shortages_->note_drop(slice.mmu, request_for(BufferClaim::of(victim)), DropCause::kEvicted,
                          victim.tail_ps - victim.head_ps, now);
  }
  queues_.add_cells(answer.egress, answer.priority, -cells_in(victim.packet.frame_bytes));
  may_trim(victim) ? trim_evicted(slot, now) : drop_dequeued(slot, DropCause::kEvicted, now);
  shell_.activate(answer.egress);
  return true;
}

void TrafficManager::expel(Slice& slice, Picoseconds now) {
  Timer& timer = slice.policy_timer;
  timer.ring(now);
  Expulsion expulsion = slice.policy->expel(now);
  while (expulsion.eviction && evict(slice, *expulsion.eviction, now))
    expulsion = slice.policy->expel(now);
  if (expulsion.not_before_ps <= now)
    throw std::logic_error("a buffer policy asked to expel at a time that is not later");
  if (timer.arm(expulsion.not_before_ps))
    shell_.schedule(expulsion.not_before_ps, 0, kPolicyDue,
                    static_cast<std::uint32_t>(&slice - slices_.data()));
}

}  // namespace weft
