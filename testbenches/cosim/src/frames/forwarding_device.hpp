#pragma once

#include "frame_device.hpp"
#include "frame_scoreboard.hpp"

namespace weft {

/// A FrameDevice whose RTL forwards the frames that it is given: a switch, or a design in a link.
class ForwardingDevice : public FrameDevice {
 protected:
  ForwardingDevice(const sc_core::sc_module_name& name, const DeviceContext& context,
                   const std::vector<PortConfig>& ports, FrameUnit& unit);

  /// Sets a frame's exits, and its `tdest` if the design needs one. A frame with no exit is
  /// dropped.
  virtual void steer(InboundFrame& frame, Picoseconds now) = 0;
  /// Trims a packet as this device would. Returns false if the fabric has no trimming.
  virtual bool trim(Packet& /*packet*/) const { return false; }

  const FrameScoreboard& scoreboard() const { return scoreboard_; }

 private:
  bool begin_input(const FramePtr& frame, Picoseconds now) final;
  void on_verdict(PortId id, unsigned code) final;
  std::optional<Packet> foresee(PortId id, const Octets& headers) final;
  Departure judge(PortId id, const OutboundBytes& frame) final;
  bool owes_frames() const final { return scoreboard_.frames_inside() != 0; }
  std::vector<FramePtr> frames_owed() const final { return scoreboard_.frames_owed(); }
  void on_silence(std::int64_t since_cycle) final;

  FrameScoreboard scoreboard_;
  std::vector<std::deque<std::weak_ptr<InboundFrame>>> awaiting_verdict_;  ///< by input
};

}  // namespace weft
