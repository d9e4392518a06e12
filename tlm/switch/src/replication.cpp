// The path of a multicast packet through a switch, where it differs from that of a unicast packet.

#include <algorithm>

#include <weft/switch/crossbar_manager.hpp>
#include <weft/switch/switch.hpp>

#include "replicas.hpp"

namespace weft {

// Routing and the pipeline.

/// The packet competes for admission at the first of its outputs.
bool Switch::look_up_group(Slot slot, Picoseconds now) {
  Descriptor& descriptor = pool()[slot];
  descriptor.is_for_agent = false;
  for (const PortId egress : router_.table().ports_of_group(descriptor.packet.destination)) {
    descriptor.egress = egress;
    if (egress != descriptor.ingress) return true;
  }
  refuse(slot, DropCause::kNoRoute, now);
  return false;
}

/// The packet is written once, and its copies leave the pipeline together. So the packet cuts
/// through only if it can cut through to the fastest of its outputs.
bool Switch::replicate(Slot slot, Picoseconds now) {
  const Descriptor arrival = pool()[slot];
  PortId fastest = arrival.egress;
  admitted_copies_.clear();
  for (const PortId egress : router_.table().ports_of_group(arrival.packet.destination)) {
    if (egress == arrival.ingress) continue;
    if (egress != arrival.egress) {
      slot = pool().add(Descriptor(arrival));
      pool()[slot].egress = egress;
      note_packet_gone(-1);
      ++copies_made_;
    }
    loads().add_routed(egress, arrival.packet.frame_bytes);
    if (!(admitted_copies_.empty() ? manager_->admit(slot, now) : manager_->admit_copy(slot, now)))
      continue;
    if (admitted_copies_.empty() || port(egress).rate() > port(fastest).rate()) fastest = egress;
    admitted_copies_.push_back(slot);
  }
  if (admitted_copies_.empty()) return false;
  replicas()->store(admitted_copies_);

  if (bandwidth_) schedule_write(arrival, now);
  if (holds_for_tail(admitted_copies_.front(), fastest, now)) return true;
  const Picoseconds ready_ps = mutable_pipeline().pass(
      arrival.ingress, fastest, arrival.packet.frame_bytes, arrival.head_ps, arrival.tail_ps, now);
  for (const Slot copy : admitted_copies_) {
    if (watcher() != nullptr) watcher()->on_admit(pool()[copy], ready_ps);
  }
  if (ready_ps == now) {
    enqueue_copies(admitted_copies_.front(), now);
  } else {
    schedule(ready_ps, arrival.ingress, kLeavesPipeline, admitted_copies_.front());
  }
  return true;
}

void Switch::enqueue_copies(Slot first, Picoseconds now) {
  for (Slot next = first; next != kNoSlot;) {
    const Slot slot = std::exchange(next, pool()[next].next);
    manager_->count_queued(slot);
    manager_->enqueue(slot, now);
  }
}

// The memory.

/// The packet already has its cells, so only a copy's own output queue can refuse the copy.
bool TrafficManager::admit_copy(Slot slot, Picoseconds now) {
  Descriptor& descriptor = pool_[slot];
  descriptor.reserve = EgressReserve::kNone;
  if (!has_lane(ingresses_[descriptor.ingress].pooled_lanes, descriptor.ingress_lane)) return true;
  if (!passes_class(slot, now)) return false;
  Slice& slice = slice_of(descriptor.ingress);
  const AdmissionRequest request = request_for(BufferClaim::of(descriptor));
  if (const Admission answer = slice.policy->admit(request, descriptor.packet, now);
      answer.action == Admission::Action::kDrop && answer.cause == DropCause::kEgressThreshold) {
    shell_.drop(slot, request.egress, answer.cause, now);
    return false;
  }
  lanes_used_ |= lane_bit(descriptor.egress_lane);
  slice.mmu.count_copy(request, 1);
  slice.policy->on_admit(request, now);
  return true;
}

/// The last copy to be released frees the packet's memory, as a unicast packet would.
void TrafficManager::release_copy(BufferClaim claim, Picoseconds now) {
  const std::optional<Lane> first_lane = shell_.replicas()->release(claim);
  if (has_lane(ingresses_[claim.ingress].pooled_lanes, claim.ingress_lane)) {
    Slice& slice = slice_of(claim.ingress);
    const AdmissionRequest request = request_for(claim);
    if (first_lane) {
      slice.mmu.move_to_egress_pool_of(request, *first_lane);
    } else {
      slice.mmu.count_copy(request, -1);
      slice.policy->on_release(request, now);
    }
  }
  claim.reserve = EgressReserve::kNone;
  if (first_lane) release(claim, now);
}

// The crossbar.

/// One crossing serves every copy whose output is free. The other copies are matched and cross
/// later.
void CrossbarManager::fan_out(const Crossbar::Crossing& matched, Picoseconds now) {
  const PortId input = shell().pool()[matched.slot].ingress;
  Crossbar::Crossing longest = matched;
  std::vector<Crossing>& others = fan_outs_[input];
  for (const Crossbar::Crossing& other : crossbar_.join_copies(matched.slot, now)) {
    longest.end_ps = std::max(longest.end_ps, other.end_ps);
    others.push_back({BufferClaim::of(shell().pool()[other.slot]), other.slot});
  }
  shell().schedule(schedule_crossing(longest, now), input, kManagerDue, kCopiesCrossed);
  if (arbiter_latency_ps_ == 0) return on_copies_timer(input, kCopiesGranted, now);
  shell().schedule(now + arbiter_latency_ps_, input, kManagerDue, kCopiesGranted);
}

void CrossbarManager::on_copies_timer(PortId input, std::uint32_t timer, Picoseconds now) {
  std::vector<Crossing>& others = fan_outs_[input];
  for (const Crossing& other : others) {
    if (timer == kCopiesGranted) {
      push_to_output(other.slot);
    } else {
      crossbar_.finish_copy(other.claim.egress);
      release(other.claim, now);
    }
  }
  if (timer == kCopiesCrossed) others.clear();
}

const std::vector<Crossbar::Crossing>& Crossbar::join_copies(Slot matched, Picoseconds now) {
  const Descriptor& lead = pool_[matched];
  Input& input = inputs_[lead.ingress];
  const Picoseconds busy_ps = input.busy_ps;
  copies_.clear();
  for (std::size_t place = 0; place < input.queues.size();) {
    Queue& queue = input.queues[place];
    const Request request = queue.request;
    if (pool_[queue.packets.front()].head_ps != lead.head_ps || !may_cross(request)) {
      ++place;
      continue;
    }
    copies_.push_back({queue.packets.pop(pool_), occupy(request, now)});
    requesters_.erase(index_of(request.output, request.lane), lead.ingress);
    if (queue.packets.empty()) {
      queue = input.queues.back();
      input.queues.pop_back();
    } else {
      queue.request = request_for(queue.packets.front());
    }
  }
  for (const Queue& left : input.queues) note_request(left.request);
  input.crossing_to = lead.egress;
  input.busy_ps = busy_ps;
  return copies_;
}

void Crossbar::finish_copy(PortId output) {
  outputs_[output].is_busy = false;
  reopen(output);
  may_start_ = waiting_inputs_ > 0 && has_pending_ports();
}

}  // namespace weft
