#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include <weft/sim/scheduler.hpp>

namespace weft {

/// When in its instant a meeting is held.
enum class MeetingTime : std::uint8_t {
  kEarly,  ///< once the planned messages are posted, and before any program or device acts
  kLate,   ///< after every other event
};

/// The calls that wait for all partitions to be at rest: see Partitions::meet.
class Meetings final : private Actor {
 public:
  explicit Meetings(Scheduler& scheduler);

  /// May be called on any thread. Returns the meeting's place among events. If that event is given
  /// to the scheduler, the meeting needs no `hold`.
  Event add(Picoseconds time, MeetingTime when, std::uint64_t rank, std::function<void()> call);

  /// The place of the first. Its time is kNever if there is none.
  Event next() const { return calls_.empty() ? Event(kNever, late_) : calls_.begin()->first.first; }
  std::size_t size() const { return calls_.size(); }

  /// Makes the calls that are due at this place.
  void hold(Event place);

 private:
  void on_events(Picoseconds /*now*/, const std::vector<Event>& events) override {
    hold(events.front());
  }

  ActorId early_;
  ActorId late_;
  std::mutex mutex_;
  std::multimap<std::pair<Event, std::uint64_t>, std::function<void()>> calls_;
};

}  // namespace weft
