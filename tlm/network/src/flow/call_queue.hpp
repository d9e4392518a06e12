#pragma once

#include <functional>
#include <map>

#include <weft/sim/scheduler.hpp>

namespace weft {

/// Calls functions at given times. Functions with the same time are called in the order in which
/// they were added.
class CallQueue final : private Actor {
 public:
  CallQueue(Scheduler& scheduler, EventPhase phase)
      : scheduler_(scheduler), actor_(scheduler.add(*this, phase)) {}

  Picoseconds now() const { return scheduler_.now(); }
  bool empty() const { return calls_.empty(); }

  void at(Picoseconds time, std::function<void()> call) {
    const auto later = calls_.upper_bound(time);
    if (later == calls_.begin() || std::prev(later)->first != time)
      scheduler_.schedule({time, actor_});
    calls_.emplace_hint(later, time, std::move(call));
  }

 private:
  void on_events(Picoseconds now, const std::vector<Event>& /*events*/) override {
    while (!calls_.empty() && calls_.begin()->first <= now)
      calls_.extract(calls_.begin()).mapped()();
  }

  Scheduler& scheduler_;
  ActorId actor_;
  std::multimap<Picoseconds, std::function<void()>> calls_;
};

}  // namespace weft
