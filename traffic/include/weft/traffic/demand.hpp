#pragma once

#include <functional>

#include <weft/base/message.hpp>

namespace weft {

/// Some data that a source expects one host to send. It need only be roughly right, since no result
/// depends on it.
struct Demand {
  enum class Goal : std::uint8_t { kDestination, kAnyHost, kAggregationTree };

  /// The data of a read comes from its destination.
  static Demand of(const Message& message, double messages = 1) {
    const bool is_read = message.operation == Operation::kRead;
    return {is_read ? message.destination : message.source,
            is_read ? message.source : message.destination, static_cast<double>(message.bytes),
            messages, message.start_ps};
  }
  Demand waiting(bool does_wait = true) const {
    Demand demand = *this;
    demand.waits = does_wait;
    return demand;
  }

  HostId source = 0;
  HostId destination = 0;  ///< for an aggregation tree, its first member
  double mean_bytes = 0;
  /// Any number that cannot be sent before the stop time stands for a host that is never idle.
  double messages = 1;
  Picoseconds start_ps = 0;  ///< at the earliest
  Goal goal = Goal::kDestination;
  /// Few of the messages are open at once, or they share their connections.
  bool has_few_connections = false;
  /// The messages wait for others, or for computing, and so may leave the links idle.
  bool waits = false;
};

using DemandSink = std::function<void(const Demand&)>;

}  // namespace weft
