// How CheckedMemory and AtomicCounters divide the addresses of the hosts' memory between them.

#pragma once

#include <cstdint>

#include <weft/base/message.hpp>

namespace weft {

/// Each host has a range of addresses of this many bits, which leaves room for the maximum number
/// of hosts. Messages use the lower half of the range, and atomics use the upper half.
constexpr int kHostRangeBits = 46;

/// The first address of a host's range.
constexpr std::uint64_t first_address_of(HostId host) {
  return std::uint64_t{host} << kHostRangeBits;
}

}  // namespace weft
