#pragma once

#include <weft/base/released.hpp>

namespace weft {

class Distribution;

template <>
struct ReleasedMembers<Distribution> {
  double least() const;
  double greatest() const;
};

}  // namespace weft

#include_next <weft/base/distribution.hpp>

namespace weft {

inline double ReleasedMembers<Distribution>::least() const {
  return static_cast<const Distribution&>(*this).min();
}

inline double ReleasedMembers<Distribution>::greatest() const {
  return static_cast<const Distribution&>(*this).max();
}

}  // namespace weft
