#pragma once

#include <weft/base/random.hpp>
#include <weft/wire/address.hpp>

namespace weft {

/// What an adapter with several ports knows about the state of the fabric. The adapter sees a
/// failure of its own links at once. It learns of any other failure when the routes change.
class PortReach {
 public:
  /// Returns the ports of a host whose links are up.
  virtual PortMask working_ports(HostId host) const = 0;
  /// Returns the working ports of a host from which the current routes lead to `destination`.
  virtual PortMask ports_to(HostId host, HostId destination) const = 0;

 protected:
  ~PortReach() = default;
};

/// Chooses one of `count` ports for a queue pair that uses a single port. The entropy selects the
/// port. The queue pair moves to another port only while that one is not `usable`. `usable` must
/// not be empty.
inline PortId pinned_port(std::uint16_t entropy, PortId count, PortMask usable) {
  const std::uint64_t hash = mix_bits(entropy);
  if (const auto own = static_cast<PortId>(hash % count); has_port(usable, own)) return own;
  for (auto skipped = (hash >> 32U) % static_cast<unsigned>(__builtin_popcount(usable));
       skipped > 0; --skipped)
    usable = without_lowest(usable);
  return lowest_lane(usable);
}

}  // namespace weft
