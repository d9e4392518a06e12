#pragma once

#include <optional>
#include <vector>

#include <weft/fabric/topology.hpp>

namespace weft {

/// A time for which a switch was offered more than some of its outputs could carry. What a flow
/// offers is the rate that its sender could give it.
struct ContendedMoment {
  /// A moment is judged by what would queue in no more than this long.
  static constexpr Picoseconds kJudgedPs = 100 * kMicrosecond;

  PortRef port;  ///< the most overloaded output; or the first of several that are alike
  Picoseconds start_ps = 0;
  Picoseconds peak_ps = 0;  ///< when its excess first was at its greatest
  Picoseconds end_ps = 0;
  double overload = 0;  ///< what that output was then offered, over its rate
  /// What would have queued in the switch, had nothing held the senders back.
  double backlog_bytes = 0;
};

/// Where and when the flows of a flow-level run contended.
struct Contention {
  struct OfSwitch {
    ContendedMoment worst;
    Picoseconds total_ps = 0;
  };

  /// The worst first, and of those that peaked together only one. If no switch was ever overloaded,
  /// it has the moment at which one carried most, with no backlog.
  std::vector<ContendedMoment> moments{};
  std::vector<OfSwitch> switches{};  ///< all that were overloaded, the worst first
  /// The first overloaded output whose lossless traffic shared an earlier link with other traffic.
  std::optional<PortRef> blocking_port{};
  /// The first at which all that contended was short enough for a buffer to take whole.
  std::optional<PortRef> absorbing_port{};
  /// The first at which something lossy contended that no congestion control would have slowed.
  std::optional<PortRef> dropping_port{};
  /// The first device that spread a flow over paths of unlike rates.
  std::optional<NodeId> uneven_device{};
};

}  // namespace weft
