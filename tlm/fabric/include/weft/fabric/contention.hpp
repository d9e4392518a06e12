#pragma once

#include <optional>
#include <vector>

#include <weft/fabric/topology.hpp>

namespace weft {

/// An interval in which some outputs of a switch were offered more than they could carry. A flow
/// offers the rate at which its sender could send it.
struct ContendedMoment {
  /// A moment is ranked by the backlog that would build up in at most this time.
  static constexpr Picoseconds kJudgedPs = 100 * kMicrosecond;

  PortRef port;  ///< the most overloaded output, or the first of several equal ones
  Picoseconds start_ps = 0;
  Picoseconds peak_ps = 0;  ///< when the overload first reached its maximum
  Picoseconds end_ps = 0;
  double overload = 0;  ///< the offered rate at the peak, divided by the output's rate
  /// The bytes that would have queued in the switch if nothing had held the senders back.
  double backlog_bytes = 0;
};

/// Records where and when the flows of a flow-level run contended for outputs.
struct Contention {
  /// One switch's worst moment, and the total time for which the switch was overloaded.
  struct OfSwitch {
    ContendedMoment worst;
    Picoseconds total_ps = 0;
  };

  /// The contended moments, worst first. Of moments that peaked at the same time, only one is
  /// listed. If no switch was ever overloaded, this holds the moment at which a switch carried the
  /// most, with no backlog.
  std::vector<ContendedMoment> moments{};
  std::vector<OfSwitch> switches{};  ///< every overloaded switch, worst first
  /// The first overloaded output whose lossless traffic shared an earlier link with other traffic.
  std::optional<PortRef> blocking_port{};
  /// The first overloaded output where all the contending traffic was short enough to fit in a
  /// buffer.
  std::optional<PortRef> absorbing_port{};
  /// The first overloaded output with lossy traffic that no congestion control would have slowed.
  std::optional<PortRef> dropping_port{};
  /// The first device that spread a flow over paths of different rates.
  std::optional<NodeId> uneven_device{};
};

}  // namespace weft
