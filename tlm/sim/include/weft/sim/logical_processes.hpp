#pragma once

#include <vector>

#include <weft/sim/actor.hpp>
#include <weft/sim/actor_turn.hpp>
#include <weft/sim/calendar_queue.hpp>
#include <weft/sim/window_ring.hpp>

namespace weft {

/// How much of an actor, from its Actor base on, is fetched before it is told to prefetch.
constexpr std::size_t kActorCacheLines = 5;

/// Runs actors as logical processes: each in its turn runs all of its events in a window of time,
/// so its state is fetched once for them all. That gives the results of strict time order, provided
/// that nothing an actor does can reach another within the window.
class LogicalProcesses {
 public:
  /// It keeps `now` at the time of the event that is running. Events that are not yet near wait in
  /// `calendar`, whose owner must `push` each before its window is run.
  LogicalProcesses(Picoseconds& now, CalendarQueue& calendar) : calendar_(calendar), turn_(now) {}

  /// The actors have consecutive numbers from `first`. With `prefetches`, their memory is fetched
  /// ahead of their turns.
  void enrol(ActorId first, const std::vector<Actor*>& actors, Picoseconds window_ps,
             bool prefetches);

  bool has(ActorId actor) const { return actor - first_ < count_; }

  /// False if the event is another actor's, or is for the calendar.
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
  /// For an event of the window that is open.
  void push(Event event) { ring_.push(event); }

  /// The time of the earliest event, or kNever.
  Picoseconds next_time() const { return ring_.next_time(window_); }
  std::size_t size() const { return ring_.size(); }

  /// Moves on to the window that has this time, and returns its end. No event may be earlier.
  Picoseconds open_window(Picoseconds time);
  /// Until the next window is opened, it is offered nothing.
  void close() { near_until_ps_ = 0; }
  /// Runs every event before `end_ps`, which is in the open window or at its end.
  void run(Picoseconds end_ps);

 private:
  struct Process {
    Actor* actor = nullptr;
    std::uint32_t busy_turns = 0;
    std::uint32_t next_survey = 1;  ///< the busy turn at which its footprint is next renewed
    Footprint footprint{};
  };

  /// A process that has a turn in this window, and where its events end.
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
  std::vector<std::uint32_t> tallies_;  ///< by process; all 0 but while events are sorted
  std::vector<Due> due_;                ///< its first `turns_`
  std::size_t turns_ = 0;
  std::vector<Event> sorted_;  ///< by turn
  WindowRing ring_;
  ActorTurn turn_;
};

}  // namespace weft
