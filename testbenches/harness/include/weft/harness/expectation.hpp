#pragma once

#include <optional>
#include <string>

#include <weft/base/error.hpp>

namespace weft {

/// Bounds on a metric, both inclusive. An exact value is both.
struct Expectation {
  std::string metric;
  std::optional<double> min{};
  std::optional<double> max{};
  Origin origin{};

  /// A metric that was not measured meets no expectation.
  bool admits(std::optional<double> value) const {
    return value && *value >= min.value_or(*value) && *value <= max.value_or(*value);
  }
};

}  // namespace weft
