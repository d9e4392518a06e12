#pragma once

#include <weft/link/lane_scheduler.hpp>
#include <weft/wire/framing.hpp>

namespace weft {

/// One cable, the same in both directions.
struct Cable {
  BitsPerSecond rate = 0;
  Picoseconds delay_ps = 0;  ///< propagation and PHY, one way
  double loss = 0;           ///< the chance that a frame is corrupted
  bool may_slow = false;     ///< a fault lowers its rate for a time

  /// The cable that the `link` table describes, without its PHY latency and loss. For a topology
  /// file, what that lists holds unless the table says otherwise.
  static Cable from(const Settings& settings, std::optional<BitsPerSecond> listed_rate = {},
                    std::optional<Picoseconds> listed_delay_ps = {});

  static Picoseconds delay_of(double metres);

  /// Only the PHY latency and the loss.
  static Cable added_by(const Settings& settings);

  Cable with(const Cable& added) const {
    return {rate, delay_ps + added.delay_ps, loss + added.loss - loss * added.loss};
  }
};

constexpr BitsPerSecond kSlowestRate = 1'000'000;
constexpr BitsPerSecond kFastestRate = 6'400 * kGbps;

/// The rules of the link layer, on which all devices of a fabric agree.
struct LinkConfig {
  Framing framing;
  QosConfig qos;
  Bytes credit_block_bytes = 64;
  /// The priorities that PFC protects; none on InfiniBand, or with PFC off.
  LaneMask pfc_priorities = 0;
  std::uint16_t pause_quanta = 0;
  std::uint16_t refresh_quanta = 0;
  Priority default_priority = 0;

  static LinkConfig from(const Settings& settings);

  /// How many lanes a lossless packet may pass through: more than one only in a dragonfly.
  int lanes_per_priority = 1;

  Lane lane_of(const Packet& packet) const {
    return static_cast<Lane>(qos.lane_of[packet.priority] + packet.lane_step);
  }
  bool is_lossless(Lane lane) const { return uses_credits() || has_lane(pfc_priorities, lane); }

  bool uses_credits() const { return framing.protocol == Protocol::kInfiniband; }
  /// True if a pause can run out before its refresh gets past the packet in progress.
  bool can_pause_expire() const {
    return pfc_priorities != 0 && (pause_quanta - refresh_quanta) * kPauseQuantumBytes <
                                      framing.largest_frame_bytes() + framing.gap_bytes();
  }

  std::int64_t blocks_in(Bytes frame_bytes) const {
    return divide_up(frame_bytes, credit_block_bytes);
  }
};

/// What a device's end of a link does to the link's timing and flow control.
struct LinkEnd {
  Picoseconds egress_ps = 0;          ///< from a frame being chosen to its reaching the cable
  Picoseconds pause_response_ps = 0;  ///< from a pause frame's arrival to its being obeyed
  std::int64_t lane_blocks = 0;       ///< receive buffer for each lane, under credits
  Picoseconds ingress_ps = 0;         ///< from a frame leaving the cable to its being seen
  bool is_host = false;
};

/// One port: its cable, and the ends as seen from it.
struct PortConfig {
  Cable cable;
  LinkEnd near;
  LinkEnd far;

  /// From a bit being sent here to its being seen there, and the reverse.
  Picoseconds latency_out_ps() const { return near.egress_ps + cable.delay_ps + far.ingress_ps; }
  Picoseconds latency_in_ps() const { return far.egress_ps + cable.delay_ps + near.ingress_ps; }
};

/// A port repeats a flow-control packet after 65,536 symbol times, each a byte on four lanes.
constexpr Bytes kCreditRepeatBytes = Bytes{65'536} * 4;

}  // namespace weft
