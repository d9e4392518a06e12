#pragma once

#include <weft/base/released.hpp>
#include <weft/base/units.hpp>

namespace weft {

class Clock;

template <>
struct ReleasedMembers<Clock> {
  Picoseconds least_duration(Cycles cycles) const;
};

}  // namespace weft

#include_next <weft/base/clock.hpp>

namespace weft {

inline Picoseconds ReleasedMembers<Clock>::least_duration(Cycles cycles) const {
  return static_cast<const Clock&>(*this).min_duration(cycles);
}

}  // namespace weft
