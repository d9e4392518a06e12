#pragma once

#include <string>
#include <vector>

namespace weft {

/// Something that a user should know about a scenario or its run.
struct Finding {
  std::string kind;  ///< backpressure, bottleneck, drops, ledger, loop, stall, violation or warning
  std::string where;  ///< a device, a port or a key; may be empty
  std::string message;
};

using Findings = std::vector<Finding>;

}  // namespace weft
