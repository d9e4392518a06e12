#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include <weft/sim/scheduler.hpp>

namespace weft {

/// When a meeting is held within its instant.
enum class MeetingTime : std::uint8_t {
  kEarly,  ///< after the planned messages are posted, and before any program or device acts
  kLate,   ///< after every other event
};

/// The pending meetings. A meeting is a call that is made while all partitions are stopped at one
/// instant: see Partitions::meet.
class Meetings final : private Actor {
 public:
  explicit Meetings(Scheduler& scheduler);

  /// Adds a meeting, and returns an event that gives the meeting's place in the order of events.
  /// The caller either schedules that event or later passes it to `hold`. May be called on any
  /// thread.
  Event add(Picoseconds time, MeetingTime when, std::uint64_t rank, std::function<void()> call);

  /// The place of the earliest meeting. Its time is kNever if there is no meeting.
  Event next() const { return calls_.empty() ? Event(kNever, late_) : calls_.begin()->first.first; }
  std::size_t size() const { return calls_.size(); }

  /// Makes the calls of all meetings that are due at or before this place.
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
