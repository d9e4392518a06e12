#pragma once

#include <optional>

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// The lengths at which an output queue marks, trims or drops packets, unless a class overrides
/// them. A length is unset if the queue never takes that action.
struct QueueLimits {
  std::optional<Bytes> kmin_bytes{};
  std::optional<Bytes> kmax_bytes{};
  /// Ultra Ethernet's threshold, above which data is trimmed or dropped.
  std::optional<Bytes> threshold_bytes{};
};

/// Returns the limits of a switch's port.
QueueLimits queue_limits_at(const FabricPlan& plan, PortRef end);

}  // namespace weft
