#pragma once

#include <optional>

#include <weft/fabric/fabric_plan.hpp>

namespace weft {

/// The lengths at which an output queue acts, where no class gives others. Each is unset if it
/// never does so.
struct QueueLimits {
  std::optional<Bytes> kmin_bytes{};
  std::optional<Bytes> kmax_bytes{};
  std::optional<Bytes> threshold_bytes{};  ///< Ultra Ethernet's, for trimming or else dropping
};

/// Of a switch's port.
QueueLimits queue_limits_at(const FabricPlan& plan, PortRef end);

}  // namespace weft
