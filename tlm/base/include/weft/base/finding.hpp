#pragma once

#include <string>
#include <vector>

namespace weft {

/// Something that a user should know about a scenario or its run.
struct Finding {
  /// One of assumed, backpressure, bottleneck, drops, ledger, loop, routes, rtl, stall, trees,
  /// violation and warning.
  std::string kind;
  std::string where;  ///< a device, a port or a key; may be empty
  std::string message;
};

using Findings = std::vector<Finding>;

}  // namespace weft
