#pragma once

#include <weft/link/descriptor.hpp>
#include <weft/link/port_counters.hpp>

namespace weft {

/// The reason why a port cannot send a lane's waiting packet.
enum class PortHold : std::uint8_t { kPause, kCredits, kScheduler, kReplayBuffer };

/// An observer that is notified of what one device does with each packet. It must not change the
/// model. A device without a watcher does not pay for the calls.
class DeviceWatcher {
 public:
  /// A switch has admitted a packet, which will leave the pipeline at `ready_ps`.
  virtual void on_admit(const Descriptor& descriptor, Picoseconds ready_ps) = 0;
  /// A port starts to send a packet.
  virtual void on_send(PortId port, const PacketHeaders& packet, Lane lane,
                       Picoseconds tail_ps) = 0;
  /// The link retry starts to send a packet again.
  virtual void on_replay(PortId port, const PacketHeaders& packet, Picoseconds tail_ps) = 0;
  /// A port starts to send a frame of flow control or link retry.
  virtual void on_control_frame(PortId port, Picoseconds tail_ps) = 0;
  /// On a link of flits, a lane's packet has been interrupted, and will now end at `tail_ps`.
  virtual void on_gap(PortId /*port*/, Lane /*lane*/, Picoseconds /*tail_ps*/) {}
  /// On a link of flits, a replay occupies the link from now until `end_ps`. `on_gap` has already
  /// reported the packets that it interrupts.
  virtual void on_stall(PortId /*port*/, Picoseconds /*end_ps*/) {}
  /// From now on, exactly these lanes are held for this reason.
  virtual void on_hold(PortId port, PortHold hold, LaneMask lanes) = 0;
  /// A packet has been dropped. A packet that a link corrupts is reported twice: by its sender, and
  /// by the device that discards it.
  virtual void on_drop(PortId port, const PacketHeaders& packet, DropCause cause) = 0;

 protected:
  ~DeviceWatcher() = default;
};

}  // namespace weft
