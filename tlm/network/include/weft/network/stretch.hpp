#pragma once

#include <vector>

#include <weft/base/message.hpp>
#include <weft/fabric/topology.hpp>

namespace weft {

/// The traffic between adapters during one stretch of a run, recorded so that another run can send
/// it again.
struct Stretch {
  /// One message to send.
  struct Sending {
    /// It has only the bytes that were left when the stretch began, and does not start before the
    /// stretch. A message that is part of a stream has the pace that the rest of the stream allows.
    Message message;
    FlowIdentity identity = 0;
    std::vector<std::size_t> hops{};  ///< the message's path, as indices into `Stretch::hops`
  };

  std::vector<Sending> sendings{};  ///< The messages of one queue pair are in their order there.
  /// Each hop is one link, or all the links over which a flow is spread. A link is given by the
  /// port that sends on it.
  std::vector<std::vector<PortRef>> hops{};
};

}  // namespace weft
