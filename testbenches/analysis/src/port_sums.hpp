#pragma once

#include <functional>

#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// The sum over all ports of `count`, which is a member or a function of PortCounters.
template <class Count>
std::int64_t sum_over_ports(const NetworkSnapshot& network, Count count) {
  std::int64_t sum = 0;
  network.for_each_port(
      [&](PortRef, const PortCounters& counters) { sum += std::invoke(count, counters); });
  return sum;
}

}  // namespace weft
