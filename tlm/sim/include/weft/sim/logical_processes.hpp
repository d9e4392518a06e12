#pragma once

#include <algorithm>
#include <vector>

#include <weft/sim/actor.hpp>
#include <weft/sim/window_queue.hpp>

namespace weft {

/// How much of an actor, from its Actor base on, is fetched before it is told to prefetch.
constexpr std::size_t kActorCacheLines = 4;

/// Runs actors as logical processes: each in its turn runs all of its events in a window of time,
/// so its state is fetched once for them all. That gives the results of strict time order, provided
/// that nothing an actor does can reach another within the window.
class LogicalProcesses {
 public:
  /// The actors have consecutive numbers from `first`. With `warns`, they are told what to
  /// prefetch.
  void enrol(ActorId first, const std::vector<Actor*>& actors, bool warns);

  bool has(ActorId actor) const { return actor - first_ < count_; }

  void push(Event event) {
    if (event.time() < running_until_ps_ && event.actor() == running_) return window_.push(event);
    const std::size_t index = event.actor() - first_;
    Inbox& inbox = inboxes_[index];
    append(inbox.events, event);
    inbox.earliest_ps = std::min(inbox.earliest_ps, event.time());
    pending_[index / kWordBits] |= std::uint64_t{1} << index % kWordBits;
  }

  /// The time of the earliest event, or kNever.
  Picoseconds next_time() const;
  std::size_t size() const;

  /// Runs every event before `end_ps`, and keeps `now` at the time of the one that is running. None
  /// may be before `start_ps`.
  void run(Picoseconds start_ps, Picoseconds end_ps, Picoseconds& now);

 private:
  static constexpr std::size_t kWordBits = 64;

  struct Inbox {
    Actor* actor = nullptr;
    Picoseconds earliest_ps = kNever;
    std::vector<Event> events{};  ///< in no order
  };

  template <class Visit>
  void for_each_pending(Visit visit) const;
  void take_due(std::uint32_t index, Picoseconds end_ps, std::vector<Event>& due);
  void warn_ahead(std::size_t turn) const;

  ActorId first_ = 0;
  ActorId count_ = 0;
  ActorId running_ = 0;
  bool warns_ = false;
  Picoseconds running_until_ps_ = 0;  ///< 0 between turns
  std::vector<Inbox> inboxes_;
  std::vector<std::uint64_t> pending_;  ///< a bit for each inbox that has events
  std::vector<std::uint32_t> due_;      ///< the inboxes that have a turn in this window
  std::vector<Event> present_;          ///< the events with which this turn starts
  std::vector<Event> next_;             ///< and the next turn
  std::vector<Event> batch_;
  WindowQueue window_;
};

}  // namespace weft
