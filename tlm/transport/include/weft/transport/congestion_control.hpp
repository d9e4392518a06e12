#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include <weft/base/message.hpp>
#include <weft/base/registry.hpp>

namespace weft {

class Settings;

/// The sending side of congestion control, for one connection. It has no events of its own: each
/// call gives the time, and it catches up with whatever its timers would have done since the last.
class CongestionControl {
 public:
  virtual ~CongestionControl() = default;

  virtual void on_congestion_notice(Picoseconds /*now*/) {}

  /// An acknowledgement has come for a packet that started out at `sent_ps`.
  virtual void on_ack(Picoseconds /*sent_ps*/, Picoseconds /*now*/) {}

  /// The rate that spaces packets, in bits a second on the wire. It is asked for each packet, and
  /// again while the next one waits: if it has risen, the wait is that of the new rate.
  virtual double rate(Picoseconds now) = 0;

  /// No new packet is sent while this much is unacknowledged. Use it with `hca.ack_every = 1`.
  virtual Bytes window_bytes() const { return std::numeric_limits<Bytes>::max(); }

  /// What ECMP hashes for the next packet, which chooses its path.
  virtual std::uint16_t entropy(std::uint16_t connections_own) { return connections_own; }

  /// A packet has been made. This comes before the call of `rate` for it.
  virtual void on_packet_sent(Bytes /*wire_bytes*/, Picoseconds /*now*/) {}

  /// When a timer may next raise the rate that `rate` has just given, or kNever. A waiting packet
  /// asks for the rate again then, and after each notice and acknowledgement. If this is unset, it
  /// asks at intervals of 1 us, or of an eighth of its wait so far if that is more.
  virtual std::optional<Picoseconds> next_rate_rise_ps() const { return std::nullopt; }
};

/// An algorithm with its settings.
struct CongestionScheme {
  /// How a receiver answers a marked packet.
  struct Notices {
    Picoseconds interval_ps = 0;  ///< the least time between two, for a connection
    Picoseconds delay_ps = 0;
    Picoseconds reaction_delay_ps = 0;
    std::optional<Priority> priority{};  ///< unset: that of the data
  };

  /// Empty if senders never slow down.
  std::function<std::unique_ptr<CongestionControl>(BitsPerSecond line_rate)> make_control{};
  /// Unset if marks are ignored.
  std::optional<Notices> notices{};
  /// What the bottleneck finding suggests if the scheme leaves links idle.
  std::string keys_to_tune = "hca.congestion";
};

/// The values of `hca.congestion`.
using CongestionSchemes = Registry<CongestionScheme(const Settings&)>;

}  // namespace weft
