#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft {

/// Orders adapters by server, using descriptions such as "node7 mlx5_0", so that each `gpus`
/// consecutive adapters are one NVLink domain. Servers keep the order in which they first appear,
/// except that those which do not fill domains evenly come last.
struct ServerOrder {
  ServerOrder(const std::vector<std::string>& descriptions, std::int64_t gpus);

  std::vector<std::size_t> places;  ///< indices into `descriptions`, in the new order
  std::string warning;              ///< empty if the domains can be trusted
};

}  // namespace weft
