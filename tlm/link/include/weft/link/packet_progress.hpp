#pragma once

#include <algorithm>
#include <vector>

#include <weft/base/units.hpp>

namespace weft {

/// Tracks the progress of a packet on a wire where packets can be interrupted. The unsent part of
/// the packet is measured in wire time. Interruptions ("holds") that overlap delay the packet only
/// once.
class PacketProgress {
 public:
  void start(Picoseconds now, Picoseconds duration_ps) {
    holds_.assign(1, {now, duration_ps});
    tail_ps_ = now + duration_ps;
  }

  Picoseconds tail_ps() const { return tail_ps_; }

  /// The wire time still to be sent at `time`, which must not be before the latest `now`.
  Picoseconds left_at(Picoseconds time) const {
    Picoseconds left_ps = 0;
    for (const Hold& hold : holds_) left_ps = std::max(left_ps, hold.left_at(time));
    return left_ps;
  }

  /// The time at which only `left_ps` remains to be sent. If that is already so, returns some time
  /// in the past.
  Picoseconds time_with(Picoseconds left_ps) const {
    Picoseconds time = 0;
    for (const Hold& hold : holds_) {
      if (hold.left_ps > left_ps) time = std::max(time, hold.until_ps + hold.left_ps - left_ps);
    }
    return time;
  }

  /// Keeps the packet's last `left_ps` from starting before `until_ps`. Returns false if that
  /// changes nothing.
  bool hold(Picoseconds until_ps, Picoseconds left_ps, Picoseconds now) {
    const Hold added{until_ps, left_ps};
    const Picoseconds from_ps = std::max(now, until_ps);
    if (added.left_at(from_ps) <= left_at(from_ps)) return false;
    const auto is_covered = [&](const Hold& hold) {
      return hold.until_ps <= until_ps && hold.left_at(now) <= left_ps;
    };
    holds_.erase(std::remove_if(holds_.begin(), holds_.end(), is_covered), holds_.end());
    holds_.push_back(added);
    tail_ps_ = std::max(tail_ps_, until_ps + left_ps);
    return true;
  }

 private:
  struct Hold {
    Picoseconds until_ps;
    Picoseconds left_ps;

    Picoseconds left_at(Picoseconds time) const {
      return until_ps + left_ps - std::max(time, until_ps);
    }
  };

  std::vector<Hold> holds_;
  Picoseconds tail_ps_ = 0;
};

}  // namespace weft
