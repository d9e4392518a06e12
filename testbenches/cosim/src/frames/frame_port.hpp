#pragma once

#include <memory>
#include <optional>

#include "design_pfc.hpp"
#include "receive_mac.hpp"
#include "transmit_mac.hpp"

namespace weft {

/// The state of one port of a FrameDevice: everything between a link and the design's pins.
struct FramePort {
  /// How the frame that is coming out reaches the link.
  enum class Passage : std::uint8_t { kUndecided, kCutThrough, kStored };

  /// Enough for the short frames that come out while a longer one is on the link.
  static constexpr Bytes kCutThroughRoomBytes = 256;

  PortId id = 0;
  // These are unset if the design's port has no link.
  std::optional<ReceiveMac> receiver{};
  std::optional<TransmitMac> transmitter{};
  DesignPfc* design_pfc = nullptr;
  LaneMask paused_at_peer = 0;           ///< the lanes that the design's own PFC frames have paused
  std::weak_ptr<InboundFrame> latest{};  ///< the last packet to arrive
  Picoseconds latest_tail_ps = 0;

  // Null where the design has no such stream.
  std::unique_ptr<StreamDriver> driver{};
  std::unique_ptr<StreamMonitor> monitor{};
  ClockMask input_clock = 0;
  ClockMask output_clock = 0;
  BitsPerSecond input_rate = 0;  ///< the bit rate of the input bus

  Passage passage = Passage::kUndecided;
  bool stores_output = false;
  /// No new frame is taken from the RTL while more than this waits for the link.
  Bytes room_bytes = kCutThroughRoomBytes;

  Picoseconds input_period_ps = 0;
  /// The time for which a beat was on offer at the input while no output was held up.
  Picoseconds limiting_ps = 0;
};

}  // namespace weft
