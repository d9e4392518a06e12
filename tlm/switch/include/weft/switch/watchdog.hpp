#pragma once

#include <optional>

#include <weft/base/units.hpp>

namespace weft {

class Settings;

/// The settings of the PFC watchdog, or of InfiniBand's head-of-queue lifetime.
struct WatchdogConfig {
  Picoseconds patience_ps = 0;  ///< the timeout
  /// The watchdog's restoration time. It is unset for a head-of-queue lifetime.
  std::optional<Picoseconds> restore_ps{};
  bool drops_ingress = false;

  /// Returns no value if the switch has neither a watchdog nor a lifetime.
  static std::optional<WatchdogConfig> from(const Settings& settings);
};

/// Watches one output queue for a stall, with an exact timer.
///
/// The PFC watchdog trips when the queue has held packets under a continuous pause for the timeout.
/// It then discards every packet, until there has been no pause for the restoration time.
///
/// A head-of-queue lifetime instead discards the head packet each time that it has waited for the
/// timeout.
class Watchdog {
 public:
  enum class Verdict : std::uint8_t { kKeep, kDiscard, kTrip };

  /// Decides whether to discard the head packet. Call it whenever the queue or its pause changes,
  /// at `next_look`, and after each discard.
  Verdict judge(const WatchdogConfig& config, bool has_packets, bool is_paused, Picoseconds now);

  void note_sent() {
    if (!is_tripped_) due_ps_ = kNever;
  }

  bool is_tripped() const { return is_tripped_; }
  Picoseconds next_look() const { return due_ps_; }

 private:
  Picoseconds due_ps_ = kNever;  ///< when it will trip or, once tripped, be restored
  bool is_tripped_ = false;
};

}  // namespace weft
