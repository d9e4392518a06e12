#include "open_region.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr int kDraws = 3000;
/// The number of levels beyond each end of the front: better than its best cost, or worse than its
/// worst.
constexpr std::size_t kOuterLevels = 10;
constexpr std::size_t kInnerLevels = OpenRegion::kLevels - 2 * kOuterLevels;
/// Outer levels count for less, because the front often ends at a hard limit, such as a link's
/// rate, which the models do not know.
constexpr double kOuterWeight = 0.25;

std::vector<double> sorted_costs(const std::vector<Costs>& designs, std::size_t objective) {
  std::vector<double> costs;
  costs.reserve(designs.size());
  for (const Costs& design : designs) costs.push_back(design[objective]);
  std::sort(costs.begin(), costs.end());
  return costs;
}

/// Most levels are spread evenly along the front, so the unit of an objective does not matter. The
/// outer levels are spaced ever more widely, for designs that would extend the front.
OpenRegion::Levels levels_around(const std::vector<double>& front,
                                 const std::vector<double>& passed, Random& random) {
  const double best = front.front();
  double span = front.back() - best;
  if (span == 0) {
    const auto worse = std::upper_bound(passed.begin(), passed.end(), best);
    span = worse != passed.end() ? worse[(passed.end() - worse) / 8] - best
                                 : std::max(std::abs(best) / 10, 1e-9);
  }
  const double reach = std::max((passed.back() - best) / span, 1.0);
  OpenRegion::Levels levels{};
  for (std::size_t i = 0; i < kInnerLevels; ++i)
    levels[i] = (static_cast<double>(i) + random.fraction()) / kInnerLevels;
  for (std::size_t i = 0; i < kOuterLevels; ++i) {
    const double share = (static_cast<double>(i) + random.fraction()) / kOuterLevels;
    levels[kInnerLevels + 2 * i] = -0.4 * share * share;
    levels[kInnerLevels + 2 * i + 1] = 1 + 0.2 * share + (std::pow(reach, share * share) - 1);
  }
  for (double& level : levels) level = best + level * span;
  return levels;
}

}  // namespace

OpenRegion::OpenRegion(const std::vector<Costs>& front, const std::vector<Costs>& passed,
                       Random& random) {
  const std::size_t objectives = front.front().size();
  for (std::size_t i = 0; i < objectives; ++i)
    levels_.push_back(levels_around(sorted_costs(front, i), sorted_costs(passed, i), random));
  std::vector<std::uint8_t> point(objectives);
  Costs costs(objectives);
  const auto is_covered_by = [&](const Costs& design) { return is_as_good(design, costs); };
  for (int draw = 0; draw < kDraws; ++draw) {
    double weight = 1;
    for (std::size_t i = 0; i < objectives; ++i) {
      point[i] = static_cast<std::uint8_t>(random.below(kLevels));
      costs[i] = levels_[i][point[i]];
      if (point[i] >= kInnerLevels) weight *= kOuterWeight;
    }
    if (std::any_of(front.begin(), front.end(), is_covered_by)) continue;
    points_.insert(points_.end(), point.begin(), point.end());
    weights_.push_back(weight);
  }
}

double OpenRegion::chance_to_cover(std::size_t point, const Chances& chances) const {
  double chance = 1;
  for (std::size_t i = 0; i < chances.size(); ++i)
    chance *= chances[i][points_[point * chances.size() + i]];
  return chance;
}

double OpenRegion::gain(const Chances& chances, double chance_to_pass) const {
  double sum = 0;
  for (std::size_t point = 0; point < weights_.size(); ++point)
    sum += weights_[point] * chance_to_cover(point, chances);
  return sum * chance_to_pass;
}

void OpenRegion::claim(const Chances& chances, double chance_to_pass) {
  for (std::size_t point = 0; point < weights_.size(); ++point)
    weights_[point] *= 1 - chance_to_pass * chance_to_cover(point, chances);
}

}  // namespace weft
