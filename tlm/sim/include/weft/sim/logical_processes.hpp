#pragma once

#include <algorithm>
#include <vector>

#include <weft/sim/window_queue.hpp>

namespace weft {

/// Runs clients apart: each in its turn runs all of its events in a span of time, so its state is
/// fetched once for them all. That gives the results of strict time order, provided that nothing a
/// client does can reach another within the span.
class LogicalProcesses {
 public:
  /// The clients have consecutive numbers from `first`. With `warns`, they are told what to
  /// prefetch.
  void enrol(ClientId first, const std::vector<EventClient*>& clients, bool warns);

  bool has(ClientId client) const { return client - first_ < count_; }

  void push(Event event) {
    if (event.time() < running_until_ps_ && event.client() == running_) return window_.push(event);
    const std::size_t index = event.client() - first_;
    Inbox& inbox = inboxes_[index];
    append(inbox.events, event);
    inbox.earliest_ps = std::min(inbox.earliest_ps, event.time());
    pending_[index / kWordBits] |= std::uint64_t{1} << index % kWordBits;
  }

  /// The time of the earliest event, or kNever.
  Picoseconds next_time() const;

  /// Runs every event before `end_ps`, and keeps `now` at the time of the one that is running. None
  /// may be before `start_ps`.
  void run(Picoseconds start_ps, Picoseconds end_ps, Picoseconds& now);

 private:
  static constexpr std::size_t kWordBits = 64;

  struct Inbox {
    EventClient* client = nullptr;
    Picoseconds earliest_ps = kNever;
    std::vector<Event> events{};  ///< in no order
  };

  template <class Visit>
  void for_each_pending(Visit visit) const;
  void take_due(std::uint32_t index, Picoseconds end_ps, std::vector<Event>& due);
  void warn_ahead(std::size_t turn) const;

  ClientId first_ = 0;
  ClientId count_ = 0;
  ClientId running_ = 0;
  bool warns_ = false;
  Picoseconds running_until_ps_ = 0;  ///< 0 between turns
  std::vector<Inbox> inboxes_;
  std::vector<std::uint64_t> pending_;  ///< a bit for each inbox that has events
  std::vector<std::uint32_t> due_;      ///< the inboxes that have a turn in this span
  std::vector<Event> present_;          ///< the events with which this turn starts
  std::vector<Event> next_;             ///< and the next turn
  std::vector<Event> batch_;
  WindowQueue window_;
};

}  // namespace weft
