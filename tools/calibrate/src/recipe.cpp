#include "recipe.hpp"

#include <set>

namespace weft {

double cpu_seconds_of(const std::vector<Recipe>& recipes) {
  std::set<std::pair<KeyValues, Bytes>> seen;
  double seconds = 0;
  for (const Recipe& recipe : recipes) {
    for (const auto& [run, weight] : recipe.runs)
      seconds += seen.emplace(run.keys, run.bytes).second ? run.cpu_seconds : 0;
  }
  return seconds;
}

}  // namespace weft
