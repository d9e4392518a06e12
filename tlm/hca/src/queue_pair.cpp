#include <weft/hca/hca.hpp>

namespace weft {

void QueuePair::request_turn(Picoseconds earliest_ps, Picoseconds now) {
  const Picoseconds due_ps = std::max(earliest_ps, paced_until_ps_);
  if (due_ps <= now) return hca_.turns_.move(*this, Turn::kReady);
  hca_.turns_.move(*this, due_ps == earliest_ps ? Turn::kWaiting : Turn::kPaced);
  if (turn_timer.arm(due_ps)) hca_.schedule(due_ps, 0, Hca::kTurnDue, number());
}

/// A packet that was late by up to its own interval, as behind another's, does not delay the next.
void QueuePair::charge_pace(Picoseconds now) {
  const Bytes wire_bytes = endpoint->next_frame_bytes() + hca_.link().framing.gap_bytes();
  const Picoseconds interval_ps = divide_up(8 * kSecond * count_of(wire_bytes), options.pace);
  const bool is_first = paced_until_ps_ == 0;
  paced_until_ps_ = (is_first ? now : std::max(paced_until_ps_, now - interval_ps)) + interval_ps;
}

void QueuePair::withdraw(Turn idle) { hca_.turns_.move(*this, idle); }

void QueuePair::send_control(Packet packet, Picoseconds delay_ps) {
  const Slot slot = hca_.pool().add();
  hca_.pool()[slot].packet = std::move(packet);
  const PortId id = hca_.used_ports_ == 1 ? PortId{0} : hca_.control_port(*this);
  if (delay_ps == 0) {
    hca_.turns_.push_control(slot, id);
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

void QueuePair::report_sent(RequestId id) {
  if (options.listener != nullptr) hca_.completions_.push_sent(*options.listener, id);
}

void QueuePair::complete(const Completion& completion, Picoseconds now, bool is_wanted) {
  hca_.complete(is_wanted ? options.listener : nullptr, completion, now);
}

void QueuePair::close() { hca_.failed_.push_back(hca_.take_out(number())); }

}  // namespace weft
