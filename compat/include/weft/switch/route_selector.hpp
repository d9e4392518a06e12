#pragma once

#include <weft/base/released.hpp>
#include <weft/switch/lfsr.hpp>

namespace weft {

class LoadComparator;
class RouteSelector;

template <>
struct ReleasedMembers<RouteSelector> {
  using StandIn = LoadComparator;

  const Lfsr& lfsr() const;
  void hand_over_to(LoadComparator& stand_in);
};

}  // namespace weft

#include_next <weft/switch/route_selector.hpp>

namespace weft {

inline const Lfsr& ReleasedMembers<RouteSelector>::lfsr() const {
  return const_cast<RouteSelector&>(static_cast<const RouteSelector&>(*this))
      .comparator()
      .shipped()
      ->lfsr();
}

inline void ReleasedMembers<RouteSelector>::hand_over_to(LoadComparator& stand_in) {
  struct Proxy final : LoadComparator {
    explicit Proxy(LoadComparator& comparator) : target(comparator) {}
    PortId least_loaded(const PortGroup& ports, const PortLoads& loads) override {
      return target.least_loaded(ports, loads);
    }
    LoadComparator& target;
  };
  static_cast<RouteSelector&>(*this).comparator().replace(std::make_unique<Proxy>(stand_in));
}

}  // namespace weft
