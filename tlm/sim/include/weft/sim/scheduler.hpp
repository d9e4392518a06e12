#pragma once

#include <array>
#include <optional>
#include <vector>

#include <weft/sim/actor.hpp>
#include <weft/sim/calendar_queue.hpp>
#include <weft/sim/logical_processes.hpp>

namespace weft {

/// Whoever owns time while no event runs. For a model in SystemC, that is the kernel.
class TimeKeeper {
 public:
  virtual ~TimeKeeper() = default;
  virtual Picoseconds current_time() const = 0;
  /// An event has been scheduled from outside any other.
  virtual void wake_for(Picoseconds time) = 0;
};

/// Holds the events of a partition's actors, and runs them in order.
class Scheduler {
 public:
  explicit Scheduler(TimeKeeper& keeper) : keeper_(keeper) {}

  /// Without a number, or if that one is taken, the actor gets the next free one of its phase.
  ActorId add(Actor& actor, EventPhase phase, std::optional<std::uint32_t> number = {});

  void schedule(Event event) {
    if (!processes_.offer(event)) enqueue(event);
  }

  /// The model's time, which may be ahead of the kernel's while events run.
  Picoseconds now() const { return is_running_ ? now_ps_ : keeper_.current_time(); }

  /// The time from which TLM delays count.
  Picoseconds kernel_time() const { return is_running_ ? kernel_ps_ : keeper_.current_time(); }

  /// While an actor other than a switch has its events, its phase.
  EventPhase running_phase() const;

  Picoseconds next_event_time() const {
    return std::min(queue_.next_time(), processes_.next_time());
  }

  /// How many wait. It takes a while to count them.
  std::size_t event_count() const { return queue_.size() + processes_.size(); }

  /// Runs every event before `end_ps`.
  void run_until(Picoseconds end_ps);

  /// For a fabric that does not fit in the cache: has actors' memory fetched ahead of their events.
  /// Must come before `decouple_switches`.
  void prefetch_for_actors() { prefetches_ = true; }

  /// Decouples the switches in time. Time then moves in windows of `lookahead_ps`: the other actors
  /// run through a window in order, and then each switch by itself. Results are the same, provided
  /// that whatever passes to or from a switch takes that long, or follows a `catch_up`. Switches
  /// whose numbers are `limit` or more stay with the other actors.
  void decouple_switches(Picoseconds lookahead_ps, ActorId limit = ~ActorId{0});

  /// Brings the switches up to the present, for another actor to act on them at once.
  void catch_up();

 private:
  friend class Partitions;

  static constexpr ActorId kPageActors = 1024;

  // The three steps of `run_until`. The second leaves `now` at its end, and may be repeated.
  void take_time();
  void advance(Picoseconds end_ps);
  void return_time();

  // For unison, which leaves decoupled switches to the next `advance`.

  /// The time of the next event, or kNever unless that is before `end_ps`.
  Picoseconds next_instant(Picoseconds end_ps) {
    const Event* event = queue_.peek(end_ps);
    return event != nullptr ? event->time() : kNever;
  }
  /// Moves to the limit's instant, and runs its events that come before the limit.
  void run_instant_before(Event limit);

  Actor*& actor_at(ActorId id) { return pages_[id / kPageActors][id % kPageActors]; }
  [[gnu::noinline]] void enqueue(Event event);
  void run_in_order(Picoseconds end_ps);
  [[gnu::always_inline]] inline void run_batch(const Event* event);
  void warn_upcoming();

  Picoseconds now_ps_ = 0;
  Picoseconds kernel_ps_ = 0;
  bool is_running_ = false;
  bool prefetches_ = false;
  TimeKeeper& keeper_;
  CalendarQueue queue_;
  LogicalProcesses processes_{now_ps_, queue_};
  std::array<std::vector<Actor*>, (1U << Event::kActorBits) / kPageActors> pages_;
  std::array<ActorId, kActorsInPhase.size()> numbers_used_{};  ///< by phase: one past the highest
  std::vector<Event> batch_;
  Picoseconds lookahead_ps_ = 0;  ///< 0 unless the switches are decoupled
};

}  // namespace weft
