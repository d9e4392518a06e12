#pragma once

#include <cstdint>
#include <vector>

namespace weft {

/// For each key, the number of its value.
using Design = std::vector<std::int64_t>;

/// A figure for each objective, of which less is better.
using Costs = std::vector<double>;

/// True if the first is nowhere worse than the second.
bool is_as_good(const Costs& first, const Costs& second);

/// The values of one key, as a search sees them.
struct KeyScale {
  std::int64_t count = 1;
  /// False for choices, whose order in their list is only a hint.
  bool is_ordered = true;

  /// From 0 for the first value to 1 for the last.
  double place_of(std::int64_t value) const;
  std::int64_t value_near(double place) const;
};

using KeyScales = std::vector<KeyScale>;

/// How many designs there are, which may be more than an integer holds.
double count_designs(const KeyScales& scales);

/// What one run says of a design.
struct Observation {
  bool passes = false;
  /// Empty unless all were measured, as they must be for it to pass.
  Costs costs{};
  /// How far it is beyond its worst bound, as a share of that bound. Negative is to spare.
  double excess = 0;
};

}  // namespace weft
