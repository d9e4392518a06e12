// What a switch asks of memory ahead of its events. Nothing here changes a result.

#include <weft/switch/switch.hpp>

namespace weft {

void Switch::prefetch_for(const Event& event, Prefetch step) const {
  if (step == Prefetch::kFirstStep) {
    prefetch_blocks();
    prefetch_packet(event);
  } else {
    prefetch_ports(event.port(), 1, step);
  }
}

/// Packets leave by other ports than their events name, so a busy switch fetches all of its own.
void Switch::prefetch_turn(const std::vector<Event>& events, Prefetch step) const {
  if (step == Prefetch::kFirstStep) return prefetch_blocks();
  if (step == Prefetch::kSecondStep) {
    router_.prefetch_table();
    if (crossbar_) crossbar_->prefetch_lists();
    prefetch_all(sampled_levels_);
    prefetch(ports_to_sample_.data());
    for (const Event& event : events) prefetch_packet(event);
  } else {
    router_.prefetch_next_hops(events.size());
  }
  if (2 * events.size() >= port_count()) return prefetch_ports(0, port_count(), step);
  for (const Event& event : events) {
    prefetch_ports(event.port(), 1, step);
    if (step == Prefetch::kThirdStep && event.kind() == kLeavesPipeline) {
      const PortId egress = pool()[event.argument()].egress;
      prefetch_ports(egress, 1, Prefetch::kSecondStep);
    }
  }
}

void Switch::prefetch_blocks() const {
  prefetch<2>(&arrivals_);
  prefetch(static_cast<const Router*>(&router_));
  prefetch<3>(static_cast<const Pipeline*>(&pipeline_));
  if (next_sample_ps_ != kNever) prefetch<2>(&sampled_levels_);
  if (buffer_) prefetch<3>(static_cast<const Mmu*>(buffer_.get()));
  if (crossbar_) prefetch<6>(static_cast<const Crossbar*>(crossbar_.get()));
  if (marker_) prefetch<2>(static_cast<const EcnMarker*>(marker_.get()));
}

/// Other events' arguments are not slots, but a wrong address does no harm.
void Switch::prefetch_packet(const Event& event) const { pool().prefetch_slot(event.argument()); }

void Switch::prefetch_ports(PortId first, PortId count, Prefetch step) const {
  const auto end = static_cast<PortId>(first + count);
  if (step == Prefetch::kSecondStep) {
    for (PortId id = first; id < end; ++id) port(id).prefetch_state();
    for (PortId id = first; !buffer_ && id < end; ++id) port(id).prefetch_credit_state();
    prefetch_all(&states_[first], count);
    pipeline_.prefetch_ports(first, count);
    if (crossbar_) crossbar_->prefetch_ports(first, count, lanes_used_);
    for (LaneMask rest = lanes_used_; rest != 0; rest = without_lowest(rest)) {
      prefetch_all(&queues_[queue_index(first, lowest_lane(rest))], count);
      if (buffer_) buffer_->prefetch_accounts(first, count, lowest_lane(rest));
    }
    return;
  }
  for (PortId id = first; id < end; ++id) {
    port(id).prefetch_sending();
    pool().prefetch_slot(states_[id].next_out);
    if (crossbar_) crossbar_->prefetch_queues(id);
  }
  for (PortId id = first; !buffer_ && id < end; ++id) port(id).prefetch_credits();
}

}  // namespace weft
