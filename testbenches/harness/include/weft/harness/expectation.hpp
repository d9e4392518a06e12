#pragma once

#include <optional>
#include <string>

#include <weft/base/error.hpp>

namespace weft {

/// The bounds that a scenario's [expect] table puts on a metric. Both are inclusive, so an exact
/// value has `min` equal to `max`.
struct Expectation {
  std::string metric;
  std::optional<double> min{};
  std::optional<double> max{};
  Origin origin{};

  /// True if the value is within the bounds. A metric that was not measured meets no expectation.
  bool admits(std::optional<double> value) const {
    return value && *value >= min.value_or(*value) && *value <= max.value_or(*value);
  }
};

}  // namespace weft
