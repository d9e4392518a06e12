#pragma once

#include <vector>

#include <weft/base/message.hpp>
#include <weft/fabric/topology.hpp>

namespace weft {

/// What the connections between adapters had to send in a stretch of a run, so that another run can
/// send it again.
struct Stretch {
  struct Sending {
    /// Its bytes are those that were left when the stretch began, and it starts no sooner than
    /// that. Part of a stream has the pace that the rest of the stream allows it.
    Message message;
    FlowIdentity identity = 0;
    std::vector<std::size_t> hops{};  ///< places in the stretch's
  };

  std::vector<Sending> sendings{};  ///< those of a queue pair in their order
  /// Each is one link, or all those over which a flow is spread, by the ports that send on them.
  std::vector<std::vector<PortRef>> hops{};
};

}  // namespace weft
