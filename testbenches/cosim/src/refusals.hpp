#pragma once

// The shared parts of the errors for a scenario that does not fit its RTL.

#include <string>

#include <weft/base/error.hpp>

namespace weft {

/// The advice when a design was compiled too small for the scenario.
constexpr const char* kRecompileRemedy =
    "change the scenario, or compile the RTL with other PARAMETERS";

/// Unless `holds`, throws a ValueError that says "the RTL switch " and then `fact`.
inline void require(bool holds, const std::string& fact, const std::string& remedy) {
  if (!holds) throw ValueError("the RTL switch " + fact, remedy);
}

}  // namespace weft
