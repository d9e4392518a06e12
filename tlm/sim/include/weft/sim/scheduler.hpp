#pragma once

#include <array>
#include <optional>
#include <vector>

#include <weft/sim/actor.hpp>
#include <weft/sim/calendar_queue.hpp>
#include <weft/sim/logical_processes.hpp>

namespace weft {

/// The owner of simulated time while no event is running. For a SystemC model, that is the kernel.
class TimeKeeper {
 public:
  virtual ~TimeKeeper() = default;
  virtual Picoseconds current_time() const = 0;
  /// Called when an event is scheduled while no event is running. The keeper must run the scheduler
  /// at that time.
  virtual void wake_for(Picoseconds time) = 0;
};

/// Holds the events of a partition's actors, and runs them in order.
class Scheduler {
 public:
  explicit Scheduler(TimeKeeper& keeper) : keeper_(keeper) {}

  /// Registers an actor with a number in its phase. If no number is given, or the number is taken,
  /// the actor gets the next free number.
  ActorId add(Actor& actor, EventPhase phase, std::optional<std::uint32_t> number = {});

  void schedule(Event event) {
    if (!processes_.offer(event)) enqueue(event);
  }

  /// The model's time, which may be ahead of the kernel's while events run.
  Picoseconds now() const { return is_running_ ? now_ps_ : keeper_.current_time(); }

  /// The time from which TLM delays count.
  Picoseconds kernel_time() const { return is_running_ ? kernel_ps_ : keeper_.current_time(); }

  /// The phase of the running actor. It is not valid while a switch is running.
  EventPhase running_phase() const;

  Picoseconds next_event_time() const {
    return std::min(queue_.next_time(), processes_.next_time());
  }

  /// The number of pending events. Counting them is slow.
  std::size_t event_count() const { return queue_.size() + processes_.size(); }

  /// Runs every event before `end_ps`.
  void run_until(Picoseconds end_ps);

  /// Turns on the prefetching of actors' memory before their events, for a fabric that does not fit
  /// in the cache. Call it before `decouple_switches`.
  void prefetch_for_actors() { prefetches_ = true; }

  /// Decouples the switches in time. Time then advances in windows of `lookahead_ps`. The other
  /// actors run through a window in time order, and then each switch runs through the window by
  /// itself.
  ///
  /// The results do not change, provided that everything that passes to or from a switch takes at
  /// least the lookahead, or follows a call of `catch_up`. Switches numbered `limit` or higher are
  /// not decoupled.
  void decouple_switches(Picoseconds lookahead_ps, ActorId limit = ~ActorId{0});

  /// Runs the decoupled switches up to the present, so that another actor can act on them directly.
  void catch_up();

 private:
  friend class Partitions;

  static constexpr ActorId kPageActors = 1024;

  // The three steps of `run_until`. `advance` leaves `now` at `end_ps`, and may be repeated.
  void take_time();
  void advance(Picoseconds end_ps);
  void return_time();

  // The next two functions are for unison (see Partitions::meet). They leave the decoupled
  // switches' events for the next `advance`.

  /// The time of the next event if that is before `end_ps`, and otherwise kNever.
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
  void prefetch_upcoming();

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
