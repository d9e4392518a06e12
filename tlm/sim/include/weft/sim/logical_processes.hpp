#pragma once

#include <vector>

#include <weft/sim/actor.hpp>
#include <weft/sim/actor_turn.hpp>
#include <weft/sim/calendar_queue.hpp>
#include <weft/sim/window_ring.hpp>

namespace weft {

/// How many cache lines of an actor, from its Actor base on, are prefetched before `prefetch_for`
/// is called.
constexpr std::size_t kActorCacheLines = 5;

/// Runs actors as logical processes, decoupled in time. Each actor takes a turn in which it runs
/// all of its events in a window of time, so its state is fetched from memory once for all of them.
/// The results equal those of strict time order, provided that nothing an actor does can affect
/// another actor within the same window.
class LogicalProcesses {
 public:
  /// `now` is kept at the time of the running event. Events beyond the next few windows wait in
  /// `calendar`. The calendar's owner must `push` each such event here before its window runs.
  LogicalProcesses(Picoseconds& now, CalendarQueue& calendar) : calendar_(calendar), turn_(now) {}

  /// Adds the actors, which have consecutive numbers from `first`. With `prefetches`, their memory
  /// is prefetched before their turns.
  void add_actors(ActorId first, const std::vector<Actor*>& actors, Picoseconds window_ps,
                  bool prefetches);

  bool has(ActorId actor) const { return actor - first_ < count_; }

  /// Takes an event if it is for one of these actors and is near enough. Otherwise returns false,
  /// and the caller must put the event in the calendar.
  bool offer(Event event) {
    if (!has(event.actor())) return false;
    if (event.time() < running_until_ps_ && event.actor() == running_) {
      turn_.queue_.push(event);
    } else if (event.time() >= near_from_ps_ && event.time() < near_until_ps_) {
      ring_.push(event);
    } else {
      return false;
    }
    return true;
  }
  /// Adds an event that is in the open window.
  void push(Event event) { ring_.push(event); }

  /// The time of the earliest event, or kNever.
  Picoseconds next_time() const { return ring_.next_time(window_); }
  std::size_t size() const { return ring_.size(); }

  /// Opens the window that contains `time`, and returns the window's end. No pending event may be
  /// earlier than `time`.
  Picoseconds open_window(Picoseconds time);
  /// Makes `offer` refuse every event until the next window is opened.
  void close() { near_until_ps_ = 0; }
  /// Runs every event before `end_ps`, which is in the open window or at its end.
  void run(Picoseconds end_ps);

 private:
  struct Process {
    Actor* actor = nullptr;
    std::uint32_t busy_turns = 0;
    std::uint32_t next_survey = 1;  ///< the busy turn at which the footprint is next rebuilt
    Footprint footprint{};
  };

  /// A process that has a turn in this window, and the index in `sorted_` at which its events end.
  struct Due {
    std::uint32_t process;
    std::uint32_t end;
  };

  void sort_due_events(Picoseconds end_ps);
  EventSpan events_of(std::size_t turn) const;
  bool is_busy(std::size_t turn) const;
  void start_paced_prefetch(std::size_t turn);
  void prefetch_ahead(std::size_t turn);

  ActorId first_ = 0;
  ActorId count_ = 0;
  ActorId running_ = 0;
  bool prefetches_ = false;
  Picoseconds running_until_ps_ = 0;  ///< 0 between turns
  Picoseconds near_from_ps_ = 0;
  Picoseconds near_until_ps_ = 0;
  Picoseconds window_ps_ = 1;
  std::int64_t window_ = 0;
  CalendarQueue& calendar_;
  std::vector<Process> processes_;
  std::vector<std::uint32_t> counts_;  ///< by process; all 0 except while events are sorted
  std::vector<Due> due_;               ///< only the first `turns_` entries are valid
  std::size_t turns_ = 0;
  std::vector<Event> sorted_;  ///< the due events, grouped by turn
  WindowRing ring_;
  ActorTurn turn_;
};

}  // namespace weft
