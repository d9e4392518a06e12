#pragma once

#include <algorithm>
#include <array>

#include <weft/wire/transfer.hpp>

namespace weft {

/// Does the work of both a PauseGenerator and a PauseTimer.
class PfcStandIn {
 public:
  virtual ~PfcStandIn() = default;
  virtual bool has_frame(LaneMask wanted, Picoseconds now) = 0;
  virtual PauseFrame take_frame(LaneMask wanted, Picoseconds now) = 0;
  virtual Picoseconds refresh_at() const = 0;
  virtual void load(Lane priority, std::uint16_t quanta, Picoseconds now) = 0;
  virtual LaneMask paused(Picoseconds now) = 0;
  virtual Picoseconds next_expiry(Picoseconds now) = 0;
};

/// LogicalProcesses a buffer's wish to stop and start priorities into pause frames, and repeats a
/// pause for as long as it is wanted.
class PauseGenerator {
 public:
  PauseGenerator(std::uint16_t quanta, Picoseconds refresh_ps)
      : quanta_(quanta), refresh_ps_(refresh_ps) {}

  void request(Lane priority, bool pause) {
    requested_ = pause ? requested_ | lane_bit(priority) : without(requested_, lane_bit(priority));
    wanted_ = requested_ | forced_;
  }

  /// Pauses these priorities whatever the buffer wants, as a faulty device does.
  void force(LaneMask priorities) {
    forced_ = priorities;
    wanted_ = requested_ | forced_;
  }

  /// A wish that is withdrawn before its frame goes needs no frame.
  bool has_frame(Picoseconds now) const {
    if (stand_in_ != nullptr) return stand_in_->has_frame(wanted_, now);
    return wanted_ != told_ || now >= refresh_at_ps_;
  }

  /// If true, `has_frame` stays false until the next request.
  bool is_quiet() const { return (wanted_ | told_) == 0 && stand_in_ == nullptr; }

  /// Every frame restates all the pauses in force, so one timer refreshes them all.
  PauseFrame take_frame(Picoseconds now) {
    if (stand_in_ != nullptr) return stand_in_->take_frame(wanted_, now);
    PauseFrame frame;
    frame.enabled = wanted_ | told_;
    for (LaneMask rest = wanted_; rest != 0; rest = without_lowest(rest)) {
      frame.quanta[lowest_lane(rest)] = quanta_;
    }
    told_ = wanted_;
    refresh_at_ps_ = told_ == 0 ? kNever : now + refresh_ps_;
    return frame;
  }

  Picoseconds refresh_at() const {
    return stand_in_ != nullptr ? stand_in_->refresh_at() : refresh_at_ps_;
  }

  void hand_over_to(PfcStandIn& stand_in) { stand_in_ = &stand_in; }

 private:
  LaneMask requested_ = 0;
  LaneMask forced_ = 0;
  LaneMask wanted_ = 0;
  LaneMask told_ = 0;
  std::uint16_t quanta_;
  Picoseconds refresh_at_ps_ = kNever;
  Picoseconds refresh_ps_;
  PfcStandIn* stand_in_ = nullptr;
};

/// Holds a transmitter's priorities for the times that pause frames give.
class PauseTimer {
 public:
  explicit PauseTimer(BitsPerSecond rate) : rate_(rate) {}

  /// A new time replaces what is left of the old one.
  void load(Lane priority, std::uint16_t quanta, Picoseconds now) {
    if (stand_in_ != nullptr) return stand_in_->load(priority, quanta, now);
    until_ps_[priority] = now + time_to_send(quanta * kPauseQuantumBytes, rate_);
  }

  LaneMask paused(Picoseconds now) const {
    if (stand_in_ != nullptr) return stand_in_->paused(now);
    LaneMask lanes = 0;
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      if (now < until_ps_[priority]) lanes |= lane_bit(priority);
    }
    return lanes;
  }

  Picoseconds next_expiry(Picoseconds now) const {
    if (stand_in_ != nullptr) return stand_in_->next_expiry(now);
    Picoseconds earliest = kNever;
    for (const Picoseconds until : until_ps_) {
      if (until > now) earliest = std::min(earliest, until);
    }
    return earliest;
  }

  Picoseconds left(Lane priority, Picoseconds now) const {
    return std::max<Picoseconds>(0, until_ps_[priority] - now);
  }

  void hand_over_to(PfcStandIn& stand_in) { stand_in_ = &stand_in; }

 private:
  PfcStandIn* stand_in_ = nullptr;
  BitsPerSecond rate_;
  std::array<Picoseconds, kEthernetPriorities> until_ps_{};
};

}  // namespace weft
