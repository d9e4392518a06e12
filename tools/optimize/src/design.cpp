#include <algorithm>
#include <cmath>
#include <functional>

#include <weft/base/units.hpp>
#include <weft/optimize/design.hpp>

namespace weft {

bool is_as_good(const Costs& first, const Costs& second) {
  return std::equal(first.begin(), first.end(), second.begin(), std::less_equal<>());
}

double KeyScale::place_of(std::int64_t value) const {
  return count == 1 ? 0 : ratio(value, count - 1);
}

std::int64_t KeyScale::value_near(double place) const {
  return std::clamp<std::int64_t>(std::llround(place * static_cast<double>(count - 1)), 0,
                                  count - 1);
}

double count_designs(const KeyScales& scales) {
  double count = 1;
  for (const KeyScale& scale : scales) count *= static_cast<double>(scale.count);
  return count;
}

}  // namespace weft
