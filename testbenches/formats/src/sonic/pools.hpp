#pragma once

#include "sonic_switch.hpp"

namespace weft {

/// The pools that the profiles of a SONiC buffer file use.
struct SonicPools {
  using ByPriority =
      std::array<std::string, kEthernetPriorities>;  ///< "" where there is no profile

  std::string lossless;
  ByPriority ingress{};
  ByPriority egress{};
  /// The lossless priorities whose queues have a dynamic threshold.
  LaneMask lossless_with_alpha = 0;

  /// Imports the memory's size, its shared headroom and the [switch.pool] tables. Throws
  /// ValueError.
  void import_from(const SonicTable& table, Import& import) const;
};

}  // namespace weft
