#pragma once

#include <optional>

#include <weft/base/units.hpp>

namespace weft {

class Settings;

struct WatchdogConfig {
  Picoseconds patience_ps = 0;
  /// Set for PFC's watchdog; unset for InfiniBand's head-of-queue lifetime.
  std::optional<Picoseconds> restore_ps{};
  bool drops_ingress = false;

  /// Nothing if the switch has neither.
  static std::optional<WatchdogConfig> from(const Settings& settings);
};

/// Watches one output queue, with an exact timer.
///
/// PFC's watchdog trips when the queue has held packets under an unbroken pause for its patience.
/// It then discards all that comes, until there has been no pause for the restoration time. A
/// lifetime discards one packet each time that the first has waited so long.
class Watchdog {
 public:
  enum class Verdict : std::uint8_t { kKeep, kDiscard, kTrip };

  /// To be called whenever the queue or its pause changes, at `next_look`, and after each discard.
  Verdict judge(const WatchdogConfig& config, bool has_packets, bool is_paused, Picoseconds now);

  void note_sent() {
    if (!is_tripped_) due_ps_ = kNever;
  }

  bool is_tripped() const { return is_tripped_; }
  Picoseconds next_look() const { return due_ps_; }

 private:
  Picoseconds due_ps_ = kNever;  ///< of the trip, or once tripped of the restoration
  bool is_tripped_ = false;
};

}  // namespace weft
