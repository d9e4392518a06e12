#include <weft/sim/meetings.hpp>

namespace weft {

Meetings::Meetings(Scheduler& scheduler)
    : early_(scheduler.add(*this, EventPhase::kEarlyMeetings)),
      late_(scheduler.add(*this, EventPhase::kLateMeetings)) {}

Event Meetings::add(Picoseconds time, MeetingTime when, std::uint64_t rank,
                    std::function<void()> call) {
  const Event place(time, when == MeetingTime::kEarly ? early_ : late_);
  const std::lock_guard lock(mutex_);
  calls_.emplace(std::pair(place, rank), std::move(call));
  return place;
}

void Meetings::hold(Event place) {
  while (!calls_.empty() && !(place < next())) calls_.extract(calls_.begin()).mapped()();
}

}  // namespace weft
