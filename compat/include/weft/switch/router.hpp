#pragma once

#include <cstddef>

#include <weft/base/released.hpp>

namespace weft {

class Router;

template <>
struct ReleasedMembers<Router> {
  // These were only hints.
  void prefetch_table() const {}
  void prefetch_ways(std::size_t /*packets*/) const {}
};

}  // namespace weft

#include_next <weft/switch/router.hpp>
