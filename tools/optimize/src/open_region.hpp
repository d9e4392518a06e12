#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <weft/base/random.hpp>
#include <weft/optimize/design.hpp>

namespace weft {

/// The costs that no design of a front is as good as, held as a random sample of points. The share
/// of them that a new design may be as good as is its expected gain in hypervolume.
class OpenRegion {
 public:
  static constexpr std::size_t kLevels = 64;
  /// For one objective, at each level.
  using Levels = std::array<double, kLevels>;
  /// For each objective, the chance that a design's cost is below each level.
  using Chances = std::vector<Levels>;

  /// `passed` has the costs of all designs that passed, and `front` must not be empty.
  OpenRegion(const std::vector<Costs>& front, const std::vector<Costs>& passed, Random& random);

  /// The costs that the points have.
  const Levels& levels(std::size_t objective) const { return levels_[objective]; }

  double gain(const Chances& chances, double chance_to_pass) const;

  /// Discounts what a design that is about to be run may gain. No other's gain rises by that.
  void claim(const Chances& chances, double chance_to_pass);

 private:
  double chance_to_cover(std::size_t point, const Chances& chances) const;

  std::vector<Levels> levels_;
  std::vector<std::uint8_t> points_;  ///< for each in turn, its level of each objective
  std::vector<double> weights_;
};

}  // namespace weft
