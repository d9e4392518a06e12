#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft {

/// Puts adapters in order of server, going by descriptions such as "node7 mlx5_0", so that each run
/// of `gpus` is an NVLink domain. Servers keep the order in which they first appear, but those that
/// do not fill domains evenly come last.
struct ServerOrder {
  ServerOrder(const std::vector<std::string>& descriptions, std::int64_t gpus);

  std::vector<std::size_t> places;  ///< in `descriptions`
  std::string warning;              ///< empty if the domains can be trusted
};

}  // namespace weft
