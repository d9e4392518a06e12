#pragma once

#include <array>
#include <deque>

#include <weft/hca/detail/receive_buffer.hpp>
#include <weft/link/port.hpp>

#include "streams.hpp"

namespace weft {

/// Queues the frames that have come from a link, until they go into the RTL. When a lane is full,
/// it pauses the peer or withholds credits.
class ReceiveMac {
 public:
  ReceiveMac(Port& port, LaneMask pausable_lanes, Bytes queue_bytes, Bytes headroom_bytes,
             bool stores);

  /// Queues a frame. Returns false if there is no room.
  bool admit(FramePtr frame);
  /// Removes and returns the oldest frame that may start now and is not in a `held` lane. Returns
  /// null if there is none.
  FramePtr take(LaneMask held, Picoseconds now);
  /// Frees the buffer space of a frame that `take` returned.
  void release(const InboundFrame& frame);

  bool is_empty() const { return waiting_ == 0; }
  Bytes peak_bytes() const { return buffer_.peak_bytes(); }

 private:
  bool is_buffered(const InboundFrame& frame) const;

  Port& port_;
  LaneMask credited_;
  bool stores_;
  ReceiveBuffer buffer_;
  /// The waiting frames, by lane. The entry for kNoLane has the PFC frames.
  std::array<std::deque<FramePtr>, kServiceLevels> lanes_;
  LaneMask waiting_ = 0;
};

}  // namespace weft
