#pragma once

#include <weft/base/measurements.hpp>
#include <weft/base/parameter.hpp>
#include <weft/base/scheme.hpp>
#include <weft/wire/transfer.hpp>

namespace weft {

class Port;
struct LinkConfig;
struct PortConfig;
struct QosConfig;

/// The context from which a port's blocks are constructed. Everything in it outlives the block.
struct PortContext {
  Port& port;
  const LinkConfig& link;
  const PortConfig& config;
  const QosConfig& qos;  ///< the link's QoS, unless the port has classes of its own
};

/// One end of a link's flow control. It holds back this port's packets, and reports the state of
/// this port's buffer to the peer. It acts by calling the port's `hold_lanes`, `meter_lanes`,
/// `set_frame_due`, `send_control` and `set_flow_control_timer`. Every function has a default that
/// does nothing.
class FlowControl : public Block {
 public:
  // The next five are called only for the lanes that were passed to `Port::meter_lanes`.

  /// True if the lane has enough credit for this frame.
  virtual bool may_send(Lane /*lane*/, Bytes /*frame_bytes*/) const { return true; }
  /// The port starts to send a packet.
  virtual void on_send(Lane /*lane*/, Bytes /*frame_bytes*/) {}
  /// The link has corrupted the last packet sent, or the link retry has abandoned some packets.
  virtual void on_abort(Lane /*lane*/, Picoseconds /*now*/) {}
  /// A packet has arrived. Return false to drop it as a credit overrun.
  virtual bool on_receive(Lane /*lane*/, Bytes /*frame_bytes*/) { return true; }
  /// A received packet has left this device's buffer.
  virtual void on_release(Lane /*lane*/, Bytes /*frame_bytes*/) {}

  /// The device's buffer asks for the peer to pause or resume a priority.
  virtual void request_pause(Lane /*priority*/, bool /*pause*/) {}
  /// Starts or ends a pause storm: a fault in which the device pauses every priority that it can,
  /// whatever the state of its buffer.
  virtual void set_storm(bool /*is_storming*/) {}

  /// True if a control frame is ready. After `set_frame_due(true)`, the port calls this whenever it
  /// could send. If it returns true, the port calls `send_frame` as soon as the wire is free.
  virtual bool has_frame(Picoseconds /*now*/) { return true; }
  /// Sends the control frame. It must call the port's `send_control` exactly once.
  virtual void send_frame(Picoseconds /*now*/) {}

  /// The peer has announced a control frame, whose last bit will arrive at `tail_ps`. The frame
  /// must have no effect before then, so set a timer for that time.
  virtual void on_frame(LinkPhase /*phase*/, const Transfer& /*transfer*/,
                        Picoseconds /*tail_ps*/) {}
  /// A timer from `Port::set_flow_control_timer` has expired.
  virtual void on_timer(unsigned /*timer*/, std::uint32_t /*argument*/, Picoseconds /*now*/) {}

  /// The bytes that have been sent and whose credits have not yet been returned. Adaptive routing
  /// counts them as load.
  virtual Bytes uncredited_bytes() const { return 0; }
  /// For traces: how many blocks a metered lane may send.
  virtual std::int64_t credits(Lane /*lane*/) const { return 0; }
  /// For traces: how many blocks a metered lane has room to receive.
  virtual std::int64_t free_blocks(Lane /*lane*/) const { return 0; }
  /// For the audit: true when every credit has been returned, as it must be after all traffic has
  /// drained.
  virtual bool is_at_rest() const { return true; }
  /// The latest time at which one of this block's timers may unblock a packet. Until then, the
  /// fabric does not count as stalled.
  virtual Picoseconds busy_until_ps() const { return 0; }
};

/// How a flow control stops a sender. This decides what memory the receiver must set aside.
enum class Backpressure : std::uint8_t {
  kNone,
  kPause,    ///< needs headroom, for data that arrives after the buffer has called `request_pause`
  kCredits,  ///< needs a buffer for each lossless lane
};

/// What other layers need to know about a flow control.
struct FlowControlTraits {
  Backpressure backpressure = Backpressure::kNone;
};

/// The factory of a flow control.
using FlowControlScheme = Scheme<FlowControl, PortContext>;

/// The registry of flow controls. Its names and `auto` are the values of `link.flow_control`.
using FlowControls = Registry<FlowControlScheme(const Settings&), FlowControlTraits>;

/// A condition for keys that apply only if some link of the fabric uses credits.
Condition some_link_has_credits();

}  // namespace weft
