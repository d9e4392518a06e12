#pragma once

#include <cstddef>

#include <weft/base/released.hpp>
#include <weft/wire/address.hpp>

namespace weft {

class Router;

template <>
struct ReleasedMembers<Router> {
  // These two were only prefetch hints, and now do nothing.
  void prefetch_table() const {}
  void prefetch_ways(std::size_t /*packets*/) const {}

  int lane_step(int step, PortId ingress, PortId egress) const;
};

}  // namespace weft

#include_next <weft/switch/router.hpp>

namespace weft {

inline int ReleasedMembers<Router>::lane_step(int step, PortId ingress, PortId egress) const {
  const std::vector<PortKind>& kinds = static_cast<const Router&>(*this).table().port_kinds;
  if (kinds.empty() || kinds[egress] == PortKind::kHost) return 0;
  return step + (kinds[ingress] == PortKind::kGlobal ? 1 : 0);
}

}  // namespace weft
