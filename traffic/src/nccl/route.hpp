// The messages of NCCL's connections between servers. Calls that are run and calls that are folded
// both use them.
#pragma once

#include <weft/traffic/collective.hpp>

#include "protocols.hpp"

namespace weft::nccl {

/// The two ends of a connection between servers.
struct Route {
  Rank outlet;  ///< the rank whose adapter sends
  Rank receiver;
  std::uint32_t number;  ///< among the connections between those two ranks
  /// True if there are too many connections to keep. The queue pairs then close after a call's last
  /// slice.
  bool is_temporary = false;
  bool is_at_last_slice = false;
};

// Each function takes a message from the route's outlet to its receiver, and completes it.

Message as_data(Message message, const Communicator& communicator, const Route& route,
                std::int64_t queue_pair);
/// Makes a clearance. It goes from the receiver to the outlet, and tells the sender where a slice
/// may go.
Message as_clearance(Message message, const Communicator& communicator, const Route& route);

}  // namespace weft::nccl
