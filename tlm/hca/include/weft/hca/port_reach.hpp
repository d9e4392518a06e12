#pragma once

#include <weft/base/random.hpp>
#include <weft/wire/address.hpp>

namespace weft {

/// What an adapter with several ports knows of the fabric. It sees its own links fail at once, and
/// learns of any other failure when the routes follow it.
class PortReach {
 public:
  /// The ports of a host whose links are up.
  virtual PortMask working_ports(HostId host) const = 0;
  /// Those of them from which the routes now lead to another.
  virtual PortMask ports_to(HostId host, HostId destination) const = 0;

 protected:
  ~PortReach() = default;
};

/// The port of a queue pair that keeps to one, out of `count`. It moves only while its own is not
/// among the `usable` ones, which must not be empty.
inline PortId pinned_port(std::uint16_t entropy, PortId count, PortMask usable) {
  const std::uint64_t hash = mix_bits(entropy);
  if (const auto own = static_cast<PortId>(hash % count); has_port(usable, own)) return own;
  for (auto skipped = (hash >> 32U) % static_cast<unsigned>(__builtin_popcount(usable));
       skipped > 0; --skipped)
    usable = without_lowest(usable);
  return lowest_lane(usable);
}

}  // namespace weft
