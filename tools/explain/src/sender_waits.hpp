#pragma once

#include "port_waits.hpp"
#include "train.hpp"

namespace weft {

/// Attributes the time in which a queue pair made no packet of a flow to the state of that queue
/// pair.
struct SenderWaits {
  /// Attributes a wait before the train's packet with this index. An index equal to the train's
  /// size means a packet that has not been made yet.
  void blame(std::size_t packet, Interval wait, Losses& losses, Losses& host_latencies) const;

  const Train& train;
  const Train& responses;  ///< the same flow's responses, which may be `train` itself
  const Message& message;
  const FabricPlan& plan;
  const PortWaits& ports;
};

}  // namespace weft
