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

/// The sending side of congestion control, for one connection. It has no events of its own. Each
/// call passes the current time, and the control then applies whatever its timers would have done
/// since the previous call.
class CongestionControl {
 public:
  virtual ~CongestionControl() = default;

  /// A congestion notification packet (CNP) has arrived.
  virtual void on_congestion_notice(Picoseconds /*now*/) {}

  /// An acknowledgement has arrived for a packet that was sent at `sent_ps`.
  virtual void on_ack(Picoseconds /*sent_ps*/, Picoseconds /*now*/) {}

  /// Like `on_congestion_notice`, with the `word` that a ReceiverControl has sent in the CNP.
  virtual void on_cnp(std::uint32_t /*word*/, Picoseconds now) { on_congestion_notice(now); }
  /// Like `on_ack`, with everything that the acknowledgement reports.
  virtual void on_acknowledged(const AckInfo& ack) { on_ack(ack.sent_ps, ack.now); }

  /// The transport has found that it must retransmit.
  virtual void on_loss(const LossInfo& /*loss*/) {}

  /// The pacing rate, in bits per second on the wire. It is read for each packet, and again while
  /// the next packet waits. If the rate has risen by then, the wait is shortened to match.
  virtual double rate(Picoseconds now) = 0;

  /// The congestion window: no new packet is sent while this much is unacknowledged. Use a window
  /// with `hca.ack_every = 1`.
  virtual Bytes window_bytes() const { return std::numeric_limits<Bytes>::max(); }

  /// The entropy of the next packet. ECMP hashes it to choose the packet's path. A path selector
  /// from `hca.paths` overrides it.
  virtual std::uint16_t entropy(std::uint16_t connections_own) { return connections_own; }

  /// A packet has been made. This is called before `rate` is read for that packet.
  virtual void on_packet_sent(Bytes /*wire_bytes*/, Picoseconds /*now*/) {}

  /// The next time at which a timer may raise the rate that `rate` has just returned, or kNever. A
  /// waiting packet reads the rate again at that time, and after each CNP and acknowledgement. If
  /// this returns nothing, the rate is polled instead: every 1 us, or every eighth of the wait so
  /// far if that is longer.
  virtual std::optional<Picoseconds> next_rate_rise_ps() const { return std::nullopt; }
};

/// What a connection's congestion control knows about the fabric before it has sent anything.
struct ControlContext {
  BitsPerSecond line_rate = 0;
  /// The round trip of the idle fabric's longest path. It is set only if the scheme
  /// `needs_round_trip`.
  Picoseconds base_round_trip_ps = 0;
  Bytes packet_bytes = 0;  ///< a full packet, as the transport counts it against a window
  Bytes ack_bytes = 0;     ///< how much a receiver may take before it acknowledges
  /// The data that the two adapters are fetching or writing at any moment, at line rate.
  Bytes host_bytes = 0;

  /// The window that keeps the link busy on a path with this round trip, plus half as much again
  /// for queueing.
  Bytes max_window_bytes(Picoseconds round_trip_ps) const {
    const Bytes path_bytes = bytes_sent_in(round_trip_ps, line_rate);
    return path_bytes + std::max<Bytes>(path_bytes / 2, ack_bytes + packet_bytes) + host_bytes;
  }
};

/// A congestion control algorithm with its settings.
struct CongestionScheme {
  /// How a receiver answers a marked packet with a CNP.
  struct Notices {
    Picoseconds interval_ps = 0;  ///< the minimum time between a connection's CNPs
    /// From a marked packet's arrival until the CNP is sent.
    Picoseconds delay_ps = 0;
    /// From a CNP's arrival until the sender acts on it.
    Picoseconds reaction_delay_ps = 0;
    std::optional<Priority> priority{};  ///< if unset, the data's priority
  };

  /// Makes one connection's control. It is empty if senders never slow down.
  std::function<std::unique_ptr<CongestionControl>(BitsPerSecond line_rate)> make_control{};
  /// Unset if receivers ignore congestion marks.
  std::optional<Notices> notices{};
  /// The keys that the bottleneck finding suggests tuning if the scheme leaves links idle.
  std::string keys_to_tune = "hca.congestion";
  /// If set, makes each adapter's ReceiverControl, which replaces the CNPs that `notices`
  /// describes. See receiver_control.hpp.
  std::function<std::unique_ptr<ReceiverControl>(CnpSender&, BitsPerSecond line_rate)>
      make_receiver{};
  /// Used instead of `make_control` by a scheme that needs more than the line rate.
  std::function<std::unique_ptr<CongestionControl>(const ControlContext&)> make_control_in{};

  /// Makes one connection's control. Returns null if senders never slow down.
  std::unique_ptr<CongestionControl> control_for(const ControlContext& context) const {
    if (make_control_in) return make_control_in(context);
    return make_control ? make_control(context.line_rate) : nullptr;
  }
};

/// What other layers need to know about a congestion control scheme.
struct CongestionTraits {
  /// The scheme needs ControlContext::base_round_trip_ps.
  bool needs_round_trip = false;
  /// Data packets collect Telemetry, and acknowledgements return it to the sender.
  bool uses_telemetry = false;
  /// Receivers grant credit. A sender needs credit as well as room in any window.
  bool grants_credit = false;
  /// For the flow level: the utilisation that the scheme reaches on links between switches when its
  /// packets are sprayed.
  double sprayed_link_share = 1;
};

/// The registry of congestion control schemes. Its names are the values of `hca.congestion`.
using CongestionSchemes = Registry<CongestionScheme(const Settings&), CongestionTraits>;

/// The traits of the scheme that the settings choose.
const CongestionTraits& congestion_traits_in(const Settings& settings);
/// A condition that holds if the chosen scheme has a trait.
Condition congestion_scheme_has(bool CongestionTraits::*trait);

/// The scheme that the settings choose. Throws InputError.
CongestionScheme congestion_scheme_in(const Settings& settings);

}  // namespace weft
