#pragma once

#include <cstdint>
#include <vector>

namespace weft {

/// A design: for each varied key, the index of its value.
using Design = std::vector<std::int64_t>;

/// A value for each objective. Lower is better.
using Costs = std::vector<double>;

/// True if `first` is no worse than `second` in every objective.
bool is_as_good(const Costs& first, const Costs& second);

/// The values of one key as the search sees them: only their number, and whether they are ordered.
struct KeyScale {
  std::int64_t count = 1;
  /// False for choices, whose order in their list is only a hint.
  bool is_ordered = true;

  /// Converts the index of a value to a position from 0 (the first value) to 1 (the last).
  double place_of(std::int64_t value) const;
  std::int64_t value_near(double place) const;
};

using KeyScales = std::vector<KeyScale>;

/// The number of designs. It is a double because it may overflow an integer.
double count_designs(const KeyScales& scales);

/// The result of one run of a design.
struct Observation {
  bool passes = false;
  /// Empty unless every objective was measured. A run cannot pass otherwise.
  Costs costs{};
  /// How far the run exceeded its worst expectation, as a share of that bound. A negative value is
  /// a margin.
  double excess = 0;
};

}  // namespace weft
