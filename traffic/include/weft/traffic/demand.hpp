#pragma once

#include <functional>

#include <weft/base/message.hpp>

namespace weft {

/// Some data that a source expects one host to send. It is used for estimates and to balance
/// threads. No result depends on it, so it need only be roughly right.
struct Demand {
  /// Where the data goes: to `destination`, to hosts all over the fabric, or into an aggregation
  /// tree.
  enum class Goal : std::uint8_t { kDestination, kAnyHost, kAggregationTree };

  /// The demand of some messages like this one. The data of a read comes from the message's
  /// destination.
  static Demand of(const Message& message, double messages = 1) {
    const bool is_read = message.operation == Operation::kRead;
    return {is_read ? message.destination : message.source,
            is_read ? message.source : message.destination, static_cast<double>(message.bytes),
            messages, message.start_ps};
  }
  /// Returns a copy with `waits` set.
  Demand waiting(bool does_wait = true) const {
    Demand demand = *this;
    demand.waits = does_wait;
    return demand;
  }

  HostId source = 0;
  HostId destination = 0;  ///< for an aggregation tree, the tree's first member
  double mean_bytes = 0;
  /// For a host that is never idle, give any number that cannot be sent before the stop time.
  double messages = 1;
  Picoseconds start_ps = 0;  ///< the earliest time at which the data may start
  Goal goal = Goal::kDestination;
  /// True if few of the messages are open at once, or if they share their connections.
  bool has_few_connections = false;
  /// True if the messages wait for other messages or for computing, and so may leave the links
  /// idle.
  bool waits = false;
};

/// A function that receives each Demand of a forecast.
using DemandSink = std::function<void(const Demand&)>;

}  // namespace weft
