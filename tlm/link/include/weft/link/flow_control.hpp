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

/// What a block of one port is made from. All of it outlives the block.
struct PortContext {
  Port& port;
  const LinkConfig& link;
  const PortConfig& config;
  const QosConfig& qos;  ///< the link's, unless the port has classes of its own
};

/// One end of a link's flow control: it holds this port's packets back, and tells the peer of this
/// port's buffer. It acts through the port's `hold_lanes`, `meter_lanes`, `set_frame_due`,
/// `send_control` and `set_flow_control_timer`. Every call has a default that does nothing.
class FlowControl : public Block {
 public:
  // Only for packets in the lanes that it meters.

  virtual bool may_send(Lane /*lane*/, Bytes /*frame_bytes*/) const { return true; }
  virtual void on_send(Lane /*lane*/, Bytes /*frame_bytes*/) {}
  /// The link has corrupted the packet that was sent last, or a link retry has given some up.
  virtual void on_abort(Lane /*lane*/, Picoseconds /*now*/) {}
  /// A packet has arrived. False drops it as an overrun.
  virtual bool on_receive(Lane /*lane*/, Bytes /*frame_bytes*/) { return true; }
  /// It has left this device's buffer.
  virtual void on_release(Lane /*lane*/, Bytes /*frame_bytes*/) {}

  /// The device's buffer wants the peer to stop or resume a priority.
  virtual void request_pause(Lane /*priority*/, bool /*pause*/) {}
  /// A fault has the device pause all that it can, whatever its buffer wants.
  virtual void set_storm(bool /*is_storming*/) {}

  /// Asked, while a frame is due, whenever the port could send. If true, `send_frame` follows as
  /// soon as the wire is free, and must call the port's `send_control` once.
  virtual bool has_frame(Picoseconds /*now*/) { return true; }
  virtual void send_frame(Picoseconds /*now*/) {}

  /// The peer has announced a control frame, whose last bit will be in at `tail_ps`. Until then it
  /// must have no effect, so set a timer.
  virtual void on_frame(LinkPhase /*phase*/, const Transfer& /*transfer*/,
                        Picoseconds /*tail_ps*/) {}
  virtual void on_timer(unsigned /*timer*/, std::uint32_t /*argument*/, Picoseconds /*now*/) {}

  /// What has been sent and not yet had its credit back, which adaptive routing counts as load.
  virtual Bytes uncredited_bytes() const { return 0; }
  /// For traces: the blocks that a metered lane may send, and those that it has room to receive.
  virtual std::int64_t credits(Lane /*lane*/) const { return 0; }
  virtual std::int64_t free_blocks(Lane /*lane*/) const { return 0; }
  /// For the audit: true when every credit is back, as after all traffic has drained.
  virtual bool is_at_rest() const { return true; }
  /// A timer of its own may free a packet as late as this, so the fabric has not stalled.
  virtual Picoseconds busy_until_ps() const { return 0; }
};

/// How a flow control stops a sender, and so what the receiver's memory must set aside for it.
enum class Backpressure : std::uint8_t {
  kNone,
  kPause,    ///< headroom, for what arrives after the buffer has called `request_pause`
  kCredits,  ///< a buffer for each lossless lane
};

struct FlowControlTraits {
  Backpressure backpressure = Backpressure::kNone;
};

using FlowControlScheme = Scheme<FlowControl, PortContext>;

/// The values of `link.flow_control`, beside `auto`.
using FlowControls = Registry<FlowControlScheme(const Settings&), FlowControlTraits>;

/// For a key that has an effect only if some link of the fabric has credits.
Condition some_link_has_credits();

}  // namespace weft
