#pragma once

#include <functional>
#include <memory>

#include <weft/base/registry.hpp>
#include <weft/base/units.hpp>

namespace weft {

class Settings;

/// The sending side of congestion control, for one queue pair. It has no events of its own: each
/// call gives the time, and it catches up with whatever its timers would have done since the last.
class CongestionControl {
 public:
  virtual ~CongestionControl() = default;

  virtual void on_congestion_notice(Picoseconds now) = 0;

  /// The rate that spaces a packet sent now from the next, in bits a second on the wire.
  virtual double rate(Picoseconds now) = 0;
};

/// An algorithm with its settings.
struct CongestionScheme {
  /// Empty if senders never slow down.
  std::function<std::unique_ptr<CongestionControl>(BitsPerSecond line_rate)> make_control{};
  /// The receiving side: the least time between a queue pair's notices, and the delays to send one
  /// and to act on one.
  Picoseconds notice_interval_ps = 0;
  Picoseconds notice_delay_ps = 0;
  Picoseconds reaction_delay_ps = 0;
  std::uint8_t notice_priority = 0;
};

/// The values of `hca.congestion`.
using CongestionSchemes = Registry<CongestionScheme(const Settings&)>;

}  // namespace weft
