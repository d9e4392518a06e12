// The messages of connections between servers, whether a call is run or folded.
#pragma once

#include <weft/traffic/collective.hpp>

#include "protocols.hpp"

namespace weft::nccl {

/// The two ends of a connection between servers.
struct Route {
  Rank outlet;  ///< whose adapter sends
  Rank receiver;
  std::uint32_t number;  ///< among the connections of those two
  /// It is one of too many to keep, so its queue pairs close after a call's last slice.
  bool is_fleeting = false;
  bool is_at_last_slice = false;
};

// Each completes a message from the route's outlet to its receiver.

Message as_data(Message message, const Communicator& communicator, const Route& route,
                std::int64_t queue_pair);
/// It goes the other way, and tells the sender where a slice may go.
Message as_clearance(Message message, const Communicator& communicator, const Route& route);

}  // namespace weft::nccl
