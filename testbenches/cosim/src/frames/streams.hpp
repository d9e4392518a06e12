#pragma once

// The transactors that move frames over a stream's pins. Before each edge of a stream's clock they
// `drive` its inputs; the RTL then settles, and they `sample` what that edge will see.

#include <memory>
#include <vector>

#include <weft/wire/frame.hpp>
#include <weft/wire/framing.hpp>

#include "stream_pins.hpp"

namespace weft {

/// A frame that has come off a link, from then until it has left the RTL.
struct InboundFrame {
  /// Its `is_corrupt` may be set at any time before its tail.
  Packet packet;
  std::optional<PauseFrame> pause{};  ///< if set, it is no packet
  PortId ingress = 0;
  Lane lane = 0;
  Picoseconds head_ps = 0;
  Picoseconds tail_ps = 0;
  Bytes wire_bytes = 1;

  // From when it starts to go in.
  Octets octets{};
  std::int64_t serial = 0;  ///< the scoreboard's
  std::int64_t first_cycle = 0;
  std::vector<PortId> exits{};  ///< the ports by which it may leave
  PortId tdest = 0;
  bool is_tdest_one_hot = false;
  BitsPerSecond rate = 0;    ///< at which its bytes can reach the RTL
  bool is_whole = false;     ///< the RTL has all of them
  bool is_doomed = false;    ///< it is to be dropped when it has come out
  bool has_bad_fcs = false;  ///< it went in on XGMII with a wrong FCS

  /// When that many of its bytes have come off the link.
  Picoseconds arrival_ps(Bytes bytes) const {
    return head_ps + scale(tail_ps - head_ps, bytes, wire_bytes);
  }
};

using FramePtr = std::shared_ptr<InboundFrame>;

/// What a stream is made from. The instance outlives it.
struct StreamContext {
  RtlInstance& rtl;
  StreamPins pins;
  Framing framing;
  BitsPerSecond link_rate;
  /// The design's PFC frames share the stream, so nothing may wait ahead of them outside it.
  bool has_pause_frames = false;

  Picoseconds period_ps() const { return Clock(rtl.frequency(pins.clock)).time_of(1); }
  BitsPerSecond bus_rate() const {
    return count_of(rtl.frequency(pins.clock)) * pins.data().width();
  }
};

/// Puts frames on an input of the RTL, one at a time, and no byte before it has arrived.
class StreamDriver {
 public:
  virtual ~StreamDriver() = default;

  /// Null if it can take another.
  const FramePtr& frame() const { return frame_; }
  virtual void start(FramePtr frame, Picoseconds now) = 0;

  virtual void drive(Picoseconds now) = 0;
  /// Returns the frame, if the RTL takes the last of it at this edge.
  virtual FramePtr sample() = 0;

  /// It has a beat on the pins of a stream whose pace the RTL sets.
  virtual bool is_offering() const { return false; }

 protected:
  FramePtr frame_;
};

/// A frame that the RTL is sending.
struct OutboundBytes {
  Octets octets;
  Picoseconds head_ps = 0;
  std::int64_t first_cycle = 0;
  bool is_bad = false;  ///< by its FCS, an error character or `tuser`
};

/// Takes frames from an output of the RTL, no faster than the link, and fails the instance if the
/// stream's rules are broken.
class StreamMonitor {
 public:
  enum class Progress : std::uint8_t { kNone, kBytes, kEnd };

  /// A longer frame is taken never to end.
  static constexpr std::size_t kLongestFrameBytes = 65'536;

  virtual ~StreamMonitor() = default;

  /// Without room it takes no new frame, if the stream lets it refuse one.
  virtual void drive(Picoseconds now, bool has_room) = 0;
  virtual Progress sample(Picoseconds now) = 0;

  /// After kEnd it is whole, without its link CRC, until the next `sample`.
  const OutboundBytes& frame() const { return frame_; }
  bool is_mid_frame() const { return is_mid_frame_; }
  /// The RTL has a beat on the pins, which it was not ready for.
  virtual bool is_refusing() const { return false; }

 protected:
  void begin_frame(Picoseconds head_ps, std::int64_t cycle) {
    frame_.octets.clear();
    frame_.head_ps = head_ps;
    frame_.first_cycle = cycle;
    frame_.is_bad = false;
    is_mid_frame_ = true;
  }

  OutboundBytes frame_;
  bool is_mid_frame_ = false;
};

std::unique_ptr<StreamDriver> make_axis_driver(const StreamContext& context);
std::unique_ptr<StreamMonitor> make_axis_monitor(const StreamContext& context);
std::unique_ptr<StreamDriver> make_xgmii_driver(const StreamContext& context);
std::unique_ptr<StreamMonitor> make_xgmii_monitor(const StreamContext& context);

inline std::unique_ptr<StreamDriver> make_driver(const StreamContext& context) {
  return context.pins.axis() != nullptr ? make_axis_driver(context) : make_xgmii_driver(context);
}
inline std::unique_ptr<StreamMonitor> make_monitor(const StreamContext& context) {
  return context.pins.axis() != nullptr ? make_axis_monitor(context) : make_xgmii_monitor(context);
}

}  // namespace weft
