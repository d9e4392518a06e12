#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include <weft/base/message.hpp>
#include <weft/base/parameter.hpp>
#include <weft/base/registry.hpp>
#include <weft/transport/feedback.hpp>

namespace weft {

class CnpSender;
class ReceiverControl;
class Settings;

/// The sending side of congestion control, for one connection. It has no events of its own: each
/// call gives the time, and it catches up with whatever its timers would have done since the last.
class CongestionControl {
 public:
  virtual ~CongestionControl() = default;

  /// A CNP has come.
  virtual void on_congestion_notice(Picoseconds /*now*/) {}

  /// An acknowledgement has come for a packet that started out at `sent_ps`.
  virtual void on_ack(Picoseconds /*sent_ps*/, Picoseconds /*now*/) {}

  /// The same two, with all that they say. `word` is what a ReceiverControl has sent.
  virtual void on_cnp(std::uint32_t /*word*/, Picoseconds now) { on_congestion_notice(now); }
  virtual void on_acknowledged(const AckInfo& ack) { on_ack(ack.sent_ps, ack.now); }

  virtual void on_loss(const LossInfo& /*loss*/) {}

  /// The rate that spaces packets, in bits a second on the wire. It is asked for each packet, and
  /// again while the next one waits: if it has risen, the wait is that of the new rate.
  virtual double rate(Picoseconds now) = 0;

  /// No new packet is sent while this much is unacknowledged. Use it with `hca.ack_every = 1`.
  virtual Bytes window_bytes() const { return std::numeric_limits<Bytes>::max(); }

  /// What ECMP hashes for the next packet, which chooses its path, unless `hca.paths` does.
  virtual std::uint16_t entropy(std::uint16_t connections_own) { return connections_own; }

  /// A packet has been made. This comes before the call of `rate` for it.
  virtual void on_packet_sent(Bytes /*wire_bytes*/, Picoseconds /*now*/) {}

  /// When a timer may next raise the rate that `rate` has just given, or kNever. A waiting packet
  /// asks for the rate again then, and after each CNP and acknowledgement. If this is unset, it
  /// asks at intervals of 1 us, or of an eighth of its wait so far if that is more.
  virtual std::optional<Picoseconds> next_rate_rise_ps() const { return std::nullopt; }
};

/// What a connection knows of its fabric before it has sent anything.
struct ControlContext {
  BitsPerSecond line_rate = 0;
  /// Of the idle fabric's longest path, if the scheme `needs_round_trip`.
  Picoseconds base_round_trip_ps = 0;
  Bytes packet_bytes = 0;  ///< of a full one, as the transport counts it against a window
  Bytes ack_bytes = 0;     ///< what a receiver may take in before it answers
  Bytes host_bytes = 0;    ///< what the two adapters hold at line rate, to fetch and write it

  /// The window that keeps the line busy on a path, with half as much again for queues.
  Bytes max_window_bytes(Picoseconds round_trip_ps) const {
    const Bytes path_bytes = bytes_sent_in(round_trip_ps, line_rate);
    return path_bytes + std::max<Bytes>(path_bytes / 2, ack_bytes + packet_bytes) + host_bytes;
  }
};

/// An algorithm with its settings.
struct CongestionScheme {
  /// How a receiver answers a marked packet with a CNP.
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
  /// If set, each adapter has this in place of the answer that `notices` describes. See
  /// receiver_control.hpp.
  std::function<std::unique_ptr<ReceiverControl>(CnpSender&, BitsPerSecond line_rate)>
      make_receiver{};
  /// In place of `make_control`, for a scheme that needs to know more.
  std::function<std::unique_ptr<CongestionControl>(const ControlContext&)> make_control_in{};

  /// Null if senders never slow down.
  std::unique_ptr<CongestionControl> control_for(const ControlContext& context) const {
    if (make_control_in) return make_control_in(context);
    return make_control ? make_control(context.line_rate) : nullptr;
  }
};

struct CongestionTraits {
  bool needs_round_trip = false;
  /// Its data packets collect Telemetry, and acknowledgements bring that back.
  bool uses_telemetry = false;
  /// Receivers grant credit, and a sender needs that as well as room in any window.
  bool grants_credit = false;
  /// For the flow level: how full it keeps links between switches over which its packets are
  /// sprayed.
  double sprayed_link_share = 1;
};

/// The values of `hca.congestion`.
using CongestionSchemes = Registry<CongestionScheme(const Settings&), CongestionTraits>;

const CongestionTraits& congestion_traits_in(const Settings& settings);
/// Holds if the chosen scheme has a trait.
Condition congestion_scheme_has(bool CongestionTraits::*trait);

/// The one that the settings choose. Throws InputError.
CongestionScheme congestion_scheme_in(const Settings& settings);

}  // namespace weft
