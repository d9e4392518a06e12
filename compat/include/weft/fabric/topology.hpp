#pragma once

#include_next <weft/fabric/topology.hpp>

namespace weft {

constexpr std::int64_t kMostHosts = kMaxHosts;
constexpr std::int64_t kMostSwitches = kMaxSwitches;
constexpr std::int64_t kMostLinks = kMaxLinks;

}  // namespace weft
