#pragma once

#include <cstdint>
#include <string>

#include <weft/base/released.hpp>

namespace weft {

class FlowStatistics;

template <>
struct ReleasedMembers<FlowStatistics> {
  std::uint16_t group_named(const std::string& name);
};

}  // namespace weft

#include_next <weft/analysis/flow_statistics.hpp>

namespace weft {

inline std::uint16_t ReleasedMembers<FlowStatistics>::group_named(const std::string& name) {
  return static_cast<FlowStatistics&>(*this).source_named(name);
}

}  // namespace weft
