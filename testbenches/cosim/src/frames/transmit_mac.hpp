#pragma once

#include <array>
#include <deque>
#include <optional>

#include <weft/hca/detail/receive_buffer.hpp>
#include <weft/link/device.hpp>

namespace weft {

/// Queues the frames that have come out of the RTL, and sends them on a link under the link's flow
/// control.
class TransmitMac {
 public:
  /// Give a `queue` if the RTL's output cannot be refused. The caller must then stop the
  /// `congested_lanes` at their source.
  TransmitMac(Device& device, PortId id, std::optional<ReceiveBuffer> queue);

  /// Queues a packet, or drops it if there is no room. It may start on the link before all of it
  /// has left the RTL.
  void push(Packet packet, Lane lane);
  void push(const PauseFrame& pause) { pauses_.push_back(pause); }
  /// Marks the last pushed packet as corrupt, or aborts it if it is already on the link.
  void corrupt_last(Picoseconds now);
  /// When the tail of the last pushed packet leaves the port; kNever if that packet has not
  /// started.
  Picoseconds last_tail_ps() const { return last_tail_ps_; }

  /// Starts a frame, if the link can take one.
  void transmit(Picoseconds now);

  bool is_empty() const { return waiting_ == 0 && pauses_.empty(); }
  LaneMask waiting_lanes() const { return waiting_; }
  Bytes waiting_bytes() const { return waiting_bytes_; }
  LaneMask congested_lanes() const { return congested_; }

 private:
  void send_pause(Picoseconds now);

  Device& device_;
  PortId id_;
  Port& port_;
  std::optional<ReceiveBuffer> queue_;
  std::array<std::deque<Packet>, kServiceLevels> lanes_;
  std::deque<PauseFrame> pauses_;
  LaneMask waiting_ = 0;
  LaneMask congested_ = 0;
  Bytes waiting_bytes_ = 0;
  Lane last_lane_ = kNoLane;  ///< the lane of the last pushed packet, while it waits
  Picoseconds last_tail_ps_ = kNever;
};

}  // namespace weft
