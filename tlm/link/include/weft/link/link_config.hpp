#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include <weft/link/credit_manager.hpp>
#include <weft/link/link_layer.hpp>
#include <weft/link/qos_config.hpp>
#include <weft/wire/framing.hpp>

namespace weft {

/// The probabilities that a link corrupts a frame, and that it corrupts a bit.
struct ErrorRate {
  double of_frame = 0;
  double of_bit = 0;

  /// The combined rate of two independent sources of errors.
  ErrorRate with(const ErrorRate& other) const {
    return {of_frame + other.of_frame - of_frame * other.of_frame,
            of_bit + other.of_bit - of_bit * other.of_bit};
  }
};

/// The properties of one cable, which are the same in both directions.
struct Cable {
  BitsPerSecond rate = 0;
  Picoseconds delay_ps = 0;  ///< propagation and PHY, one way
  double loss = 0;           ///< the chance that a frame is corrupted
  bool may_slow = false;     ///< a fault lowers its rate for a time
  std::uint32_t layer = 0;   ///< the index of its blocks in LinkConfig::layers
  /// The minimum and maximum delay that a link element adds, in each direction.
  Picoseconds min_element_ps = 0;
  Picoseconds max_element_ps = 0;
  /// The maximum extra time for which a link retry lets packets arrive after a pause.
  Picoseconds max_retry_ps = 0;

  /// The cable that the `link` table describes, without its PHY latency and loss. The listed rate
  /// and delay come from a topology file, and apply unless the table gives other values.
  static Cable from(const Settings& settings, std::optional<BitsPerSecond> listed_rate = {},
                    std::optional<Picoseconds> listed_delay_ps = {});

  /// The rate available to packets on a link whose rate `key` has set. Throws InputError.
  static BitsPerSecond data_rate(const Settings& settings, const std::string& key,
                                 BitsPerSecond rate);

  /// The propagation delay of a cable of this length.
  static Picoseconds delay_of(double metres);

  /// A Cable that holds only the PHY latency and the loss from the settings, to pass to `with`.
  static Cable added_by(const Settings& settings);

  /// This cable, with the delay and the loss of `added` on top.
  Cable with(const Cable& added) const {
    return {rate, delay_ps + added.delay_ps, loss + added.loss - loss * added.loss};
  }
};

constexpr BitsPerSecond kSlowestRate = 1'000'000;
constexpr BitsPerSecond kFastestRate = 6'400 * kGbps;

/// The link-layer settings that all devices of a fabric share.
struct LinkConfig : ReleasedMembers<LinkConfig> {
  Framing framing;
  QosConfig qos;
  /// The sets of blocks that links use. The first applies to every link that no override changes.
  std::vector<LinkLayer> layers;
  /// The lanes that flow control protects, on links that have flow control.
  LaneMask lossless_lanes = 0;
  Priority default_priority = 0;
  /// How many lanes a lossless packet of one priority may pass through. It is more than one only in
  /// a dragonfly or a torus.
  int lanes_a_priority = 1;
  /// The round-trip time of a full packet and its acknowledgement, on the longest path of the idle
  /// fabric. Some windows and thresholds are derived from it. It is 0 if none needs it.
  Picoseconds base_round_trip_ps = 0;

  bool has_credits = false;  ///< true if some link uses credits
  Bytes credit_block_bytes = 64;
  // The next three apply only to Ethernet's credits.
  Bytes credit_overhead_bytes = 0;  ///< what each packet costs beyond its size
  Bytes credit_spacing_bytes = 0;   ///< the minimum wire time between a port's credit updates
  Picoseconds credit_sync_ps = 0;   ///< how often a sender sends its total of consumed credits

  LaneMask pfc_priorities = 0;  ///< the lossless priorities, if some link has PFC
  std::uint16_t pause_quanta = 0;
  std::uint16_t refresh_quanta = 0;

  static LinkConfig from(const Settings& settings);

  Lane lane_of(const Packet& packet) const {
    return static_cast<Lane>(qos.lane_of[packet.priority] + packet.lane_step);
  }
  bool is_lossless(Lane lane) const { return has_lane(lossless_lanes, lane); }

  const LinkLayer& layer_of(const Cable& cable) const { return layers.at(cable.layer); }
  /// The lanes of a link that use credits.
  LaneMask credited_lanes(const Cable& cable) const {
    return layer_of(cable).backpressure == Backpressure::kCredits ? lossless_lanes : 0;
  }
  /// The lanes of a link that can be paused.
  LaneMask pausable_lanes(const Cable& cable) const {
    return layer_of(cable).backpressure == Backpressure::kPause ? lossless_lanes : 0;
  }

  /// Chooses the wording for a message about the whole fabric: `credits`, `pfc`, or both joined by
  /// "or" if the fabric uses both.
  std::string by_flow_control(const std::string& credits, const std::string& pfc) const {
    return !has_credits ? pfc : pfc_priorities == 0 ? credits : credits + " or " + pfc;
  }

  /// True if a pause can expire while its refresh waits behind the packet in progress.
  bool can_pause_expire() const {
    return pfc_priorities != 0 &&
           (pause_quanta - refresh_quanta) * kPauseQuantumBytes < framing.largest_wire_bytes();
  }

  /// The credits that a frame costs.
  std::int64_t blocks_in(Bytes frame_bytes) const {
    return divide_up(frame_bytes + credit_overhead_bytes, credit_block_bytes);
  }
  /// The maximum credits that a lane can have outstanding, given the width of its counters.
  std::int64_t max_credits() const {
    return framing.is_infiniband() ? kMaxCreditsAdvertised : kMaxLinkWindow;
  }
};

/// The timing of a port's credit manager or PFC block, in addition to the device's other delays.
struct FlowControlTiming {
  Picoseconds latency_ps = 0;
  Picoseconds interval_ps = 0;  ///< the minimum time between two requests
};

/// The delays and buffer size of the device at one end of a link.
struct LinkEnd {
  Picoseconds egress_ps = 0;          ///< from choosing a frame until it reaches the cable
  Picoseconds pause_response_ps = 0;  ///< from a pause frame's arrival until it is obeyed
  std::int64_t lane_blocks = 0;       ///< the receive buffer per lane, under credits
  Picoseconds ingress_ps = 0;         ///< from a frame leaving the cable until the device sees it
  bool is_host = false;
  FlowControlTiming flow_control{};
  /// True if `pause_response_ps` is only an upper bound, as it is for RTL. A checker then cannot
  /// verify the timing of this end's pauses.
  bool may_respond_sooner = false;

  /// A copy of this end whose flow control is at least as slow as `timing`. Any added latency also
  /// lengthens the pause response.
  LinkEnd slowed_to(const FlowControlTiming& timing) const {
    LinkEnd end = *this;
    end.flow_control = {std::max(flow_control.latency_ps, timing.latency_ps),
                        std::max(flow_control.interval_ps, timing.interval_ps)};
    end.pause_response_ps += end.flow_control.latency_ps - flow_control.latency_ps;
    return end;
  }
  /// The maximum time from the buffer's pause request until the pause frame is ready.
  Picoseconds max_pause_delay_ps() const {
    return flow_control.latency_ps + flow_control.interval_ps;
  }
};

/// The configuration of one port: its cable, its own end of the link (`near`) and the peer's end
/// (`far`).
struct PortConfig {
  Cable cable;
  LinkEnd near;
  LinkEnd far;

  /// The minimum time from sending a bit here until the peer sees it.
  Picoseconds latency_out_ps() const {
    return near.egress_ps + cable.delay_ps + cable.min_element_ps + far.ingress_ps;
  }
  /// The minimum time from the peer sending a bit until this port sees it.
  Picoseconds latency_in_ps() const {
    return far.egress_ps + cable.delay_ps + cable.min_element_ps + near.ingress_ps;
  }
  // The names that release 0.1 used.
  Picoseconds flight_out_ps() const { return latency_out_ps(); }
  Picoseconds flight_in_ps() const { return latency_in_ps(); }
  /// The maximum round-trip time of the link.
  Picoseconds max_round_trip_ps() const {
    return latency_out_ps() + latency_in_ps() + 2 * (cable.max_element_ps - cable.min_element_ps);
  }
};

/// The rate of each port.
inline std::vector<BitsPerSecond> rates_of(const std::vector<PortConfig>& ports) {
  std::vector<BitsPerSecond> rates;
  rates.reserve(ports.size());
  for (const PortConfig& port : ports) rates.push_back(port.cable.rate);
  return rates;
}

/// The wire time after which a port repeats a flow-control packet: 65,536 symbol times, each of
/// which carries one byte on each of four physical lanes.
constexpr Bytes kCreditRepeatBytes = Bytes{65'536} * 4;

}  // namespace weft
