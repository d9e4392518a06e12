#include <weft/hca/hca.hpp>

namespace weft {

void QueuePair::request_turn(Picoseconds earliest_ps, Picoseconds now) {
  hca_.turns_.move(*this, earliest_ps <= now ? Turn::kReady : Turn::kWaiting);
  if (now < earliest_ps && turn_timer.arm(earliest_ps))
    hca_.schedule(earliest_ps, 0, Hca::kTurnDue, number());
}

void QueuePair::withdraw(Turn idle) { hca_.turns_.move(*this, idle); }

void QueuePair::send_control(Packet packet, Picoseconds delay_ps) {
  const Slot slot = hca_.pool().add();
  hca_.pool()[slot].packet = std::move(packet);
  if (delay_ps == 0) {
    hca_.turns_.push_control(slot);
  } else {
    hca_.delay_control(slot, delay_ps);
  }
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
