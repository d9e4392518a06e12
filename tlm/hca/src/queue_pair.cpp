#include <weft/hca/hca.hpp>
#include <weft/link/flit_sender.hpp>

#include "dma_host_path.hpp"

namespace weft {

TxDescriptor QueuePair::take_turn(PortId port, Picoseconds now) {
  port_ = port;
  if (paced_until_ps_ != kUnpaced) charge_pace(now);
  hca_.pair_scheduler_.move(*this, Turn::kIdle);
  const std::int64_t retransmits_before = hca_.counters_.retransmits;
  TxDescriptor descriptor = endpoint->packetize(now);
  if (hca_.has_subnet_headers_) hca_.add_subnet_headers(descriptor.packet, *this);
  meter_.note_packet(descriptor.packet.frame_bytes + hca_.link().framing.gap_bytes(), now);
  if (hca_.counters_.retransmits != retransmits_before) meter_.note_repeat(descriptor.repeat_of);
  return descriptor;
}

void QueuePair::move_to(Turn turn) {
  if ((turn == Turn::kWaiting) != (turn_ == Turn::kWaiting)) meter_wait(turn == Turn::kWaiting);
  hca_.pair_scheduler_.move(*this, turn);
}

void QueuePair::meter_wait(bool begins) {
  const Picoseconds now = hca_.scheduler().now();
  begins ? meter_.begin_wait(std::max(now, awaits_receiver_until_ps_))
         : meter_.end_wait(line_rate(), now);
}

BitsPerSecond QueuePair::line_rate() const {
  BitsPerSecond rate = 0;
  for (PortMask rest = ports; rest != 0; rest = without_lowest(rest))
    rate += hca_.port(lowest_lane(rest)).rate();
  return rate > 0 ? rate : hca_.port(0).rate();
}

SendTally QueuePair::tally_of(RequestId request) const {
  return meter_.tally(request, line_rate(), hca_.scheduler().now());
}

void QueuePair::request_turn(Picoseconds earliest_ps, Picoseconds now) {
  const Picoseconds due_ps = std::max(earliest_ps, paced_until_ps_);
  if (due_ps <= now) return move_to(Turn::kReady);
  move_to(due_ps == earliest_ps ? Turn::kWaiting : Turn::kPaced);
  if (turn_timer.arm(due_ps)) hca_.schedule(due_ps, 0, Hca::kTurnDue, number());
}

/// Advances the pacing time. A packet may be late by up to its own interval, for example behind
/// another queue pair's packet, without delaying the next packet.
void QueuePair::charge_pace(Picoseconds now) {
  const Bytes wire_bytes = next_frame_bytes() + hca_.link().framing.gap_bytes();
  const Picoseconds interval_ps = divide_up(8 * kSecond * count_of(wire_bytes), options.pace);
  const bool is_first = paced_until_ps_ == 0;
  paced_until_ps_ = (is_first ? now : std::max(paced_until_ps_, now - interval_ps)) + interval_ps;
}

void QueuePair::withdraw(Turn idle) { move_to(idle); }

void QueuePair::send_control(Packet packet, Picoseconds delay_ps) {
  if (hca_.has_subnet_headers_) hca_.add_subnet_headers(packet, *this);
  const Slot slot = hca_.pool().add();
  hca_.pool()[slot].packet = std::move(packet);
  const PortId id = hca_.used_ports_ == 1 ? PortId{0} : hca_.control_port(*this);
  if (delay_ps == 0) {
    hca_.pair_scheduler_.push_control(slot, id);
  } else {
    hca_.delay_control(slot, id, delay_ps);
  }
}

void QueuePair::drop_control(const Packet& packet) {
  hca_.count_malformed(packet, hca_.used_ports_ == 1 ? PortId{0} : arrival_port);
}

void QueuePair::rest_port(PortId port, Picoseconds until_ps) {
  hca_.rest_port(*this, port, until_ps);
}

void QueuePair::set_timer(Picoseconds time, unsigned timer) {
  hca_.schedule(time, 0, timer < 2 ? Hca::kEarlyTimers + timer : Hca::kLateTimers + timer - 2,
                number());
}

std::optional<Picoseconds> QueuePair::overdue_tail_ps(Picoseconds now) const {
  const Lane own_lane = hca_.link().qos.lane_of[connection().priority];
  for (PortId id = 0; id < hca_.used_ports_ && hca_.port(id).has_flits(); ++id) {
    const FlitSender& sender = hca_.port(id).flit_sender();
    if (sender.is_overdue(own_lane, now)) return sender.tail_ps(own_lane);
  }
  return std::nullopt;
}

void QueuePair::report_sent(RequestId id) {
  if (options.listener != nullptr) hca_.completions_.push_sent(*options.listener, id);
}

void QueuePair::complete(const Completion& completion, Picoseconds now, bool is_wanted) {
  Completion entry = completion;
  if (entry.kind == Completion::Kind::kSent) entry.tally = meter_.take(entry.id, line_rate(), now);
  hca_.complete(is_wanted ? options.listener : nullptr, entry, now);
}

void QueuePair::execute(const Atomic& atomic, std::uint64_t address, const AtomicDone& done) {
  if (hca_.dma_path_)
    return hca_.dma_path_->execute({number(), atomic, address, options.memory, nullptr, done});
  std::vector<std::uint8_t> bytes = bytes_of_word(0);
  options.memory->read({address, kAtomicBytes}, bytes.data());
  const std::uint64_t original = word_at(bytes.data());
  options.memory->write({address, kAtomicBytes}, bytes_of_word(atomic.applied_to(original)).data());
  ++hca_.counters_.atomics_executed;
  done(original);
}

void QueuePair::close() { hca_.failed_.push_back(hca_.remove_queue_pair(number())); }

}  // namespace weft
