#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/formats/detail/topology_files.hpp>

namespace weft {

/// The contents of one InfiniBand topology file, before any router is left out.
struct InfinibandDump {
  struct Router {
    int line = 0;
    /// An error in the speed of one of its links. It is reported only if the router is kept.
    std::optional<InputError> error{};
  };

  Topology topology;
  std::string source;
  std::map<std::string, Router> routers;  ///< by label

  /// Throws InputError.
  static InfinibandDump read(RowReader& rows, const CableMaker& make_cable,
                             std::int64_t gpus_per_server);
};

/// Joins dumps at the routers that they share. A router that still does not join two subnets is
/// left out, with a warning. Throws InputError.
Topology join_dumps(std::vector<InfinibandDump> dumps);

}  // namespace weft
