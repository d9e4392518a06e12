#pragma once

// The transactors that move frames over a stream's pins. Before each edge of the stream's clock,
// they `drive` the design's inputs. The RTL then settles, and they `sample` the values that the
// edge will see.

#include <memory>
#include <vector>

#include <weft/wire/frame.hpp>
#include <weft/wire/framing.hpp>

#include "stream_pins.hpp"

namespace weft {

/// A frame that has come from a link. This record lasts until the frame has left the RTL.
struct InboundFrame {
  /// Its `is_corrupt` may be set at any time before the frame's tail arrives.
  Packet packet;
  std::optional<PauseFrame> pause{};  ///< set if this is a PFC frame, and not a packet
  PortId ingress = 0;
  Lane lane = 0;
  Picoseconds head_ps = 0;
  Picoseconds tail_ps = 0;
  Bytes wire_bytes = 1;

  // The rest is set when the frame starts to go into the RTL.
  Octets octets{};
  std::int64_t serial = 0;  ///< given by the scoreboard
  std::int64_t first_cycle = 0;
  std::vector<PortId> exits{};  ///< the ports by which it may leave
  PortId tdest = 0;
  bool is_tdest_one_hot = false;
  BitsPerSecond rate = 0;    ///< the rate at which its bytes can reach the RTL
  bool is_whole = false;     ///< the RTL has taken all of its bytes
  bool is_doomed = false;    ///< it is to be dropped when it has come out
  bool has_bad_fcs = false;  ///< it went in on XGMII with a wrong FCS

  /// Returns the time at which the first `bytes` of the frame have arrived from the link.
  Picoseconds arrival_ps(Bytes bytes) const {
    return head_ps + scale(tail_ps - head_ps, bytes, wire_bytes);
  }
};

using FramePtr = std::shared_ptr<InboundFrame>;

/// What a driver or a monitor is made from. The instance outlives both.
struct StreamContext {
  RtlInstance& rtl;
  StreamPins pins;
  Framing framing;
  BitsPerSecond link_rate;
  /// True if the design's PFC frames use this stream. No data may then queue ahead of them outside
  /// the design.
  bool has_pause_frames = false;

  Picoseconds period_ps() const { return Clock(rtl.frequency(pins.clock)).time_of(1); }
  BitsPerSecond bus_rate() const {
    return count_of(rtl.frequency(pins.clock)) * pins.data().width();
  }
};

/// Puts frames on an input of the RTL, one at a time. It drives no byte before that byte has
/// arrived from the link.
class StreamDriver {
 public:
  virtual ~StreamDriver() = default;

  /// The frame that is going in, or null if the driver can start another.
  const FramePtr& frame() const { return frame_; }
  virtual void start(FramePtr frame, Picoseconds now) = 0;

  virtual void drive(Picoseconds now) = 0;
  /// Returns the frame if the RTL takes its last byte at this edge, and otherwise null.
  virtual FramePtr sample() = 0;

  /// True if a beat is on the pins, in a stream whose pace the RTL sets.
  virtual bool is_offering() const { return false; }

 protected:
  FramePtr frame_;
};

/// A frame that the RTL is sending.
struct OutboundBytes {
  Octets octets;
  Picoseconds head_ps = 0;
  std::int64_t first_cycle = 0;
  bool is_bad = false;  ///< it has a wrong FCS, an error character, or `tuser` set
};

/// Takes frames from an output of the RTL, no faster than the link, and fails the instance if the
/// stream's rules are broken.
class StreamMonitor {
 public:
  enum class Progress : std::uint8_t { kNone, kBytes, kEnd };

  /// A frame that grows beyond this is reported as endless.
  static constexpr std::size_t kLongestFrameBytes = 65'536;

  virtual ~StreamMonitor() = default;

  /// If `has_room` is false, the monitor takes no new frame, provided that the stream lets it
  /// refuse.
  virtual void drive(Picoseconds now, bool has_room) = 0;
  virtual Progress sample(Picoseconds now) = 0;

  /// The frame so far. After kEnd, and until the next `sample`, it is the whole frame without its
  /// link CRC.
  const OutboundBytes& frame() const { return frame_; }
  bool is_mid_frame() const { return is_mid_frame_; }
  /// True if the RTL has a beat on the pins, and the monitor was not ready for it.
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
