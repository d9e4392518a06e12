#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <weft/base/random.hpp>
#include <weft/optimize/design.hpp>

namespace weft {

/// The region of objective space that the front does not dominate, held as a random sample of
/// points. A new design's expected gain in hypervolume is the expected share of those points that
/// it will dominate.
class OpenRegion {
 public:
  static constexpr std::size_t kLevels = 64;
  /// One number for each level of one objective. A level is one of the costs that a point may have.
  using Levels = std::array<double, kLevels>;
  /// For each objective, the chance that a design's cost is below each level.
  using Chances = std::vector<Levels>;

  /// `passed` has the costs of all designs that passed, and `front` must not be empty.
  OpenRegion(const std::vector<Costs>& front, const std::vector<Costs>& passed, Random& random);

  /// The cost at each level of an objective.
  const Levels& levels(std::size_t objective) const { return levels_[objective]; }

  double gain(const Chances& chances, double chance_to_pass) const;

  /// Discounts the points that a design, which is about to be run, may dominate. This never raises
  /// another design's gain.
  void claim(const Chances& chances, double chance_to_pass);

 private:
  double chance_to_cover(std::size_t point, const Chances& chances) const;

  std::vector<Levels> levels_;
  std::vector<std::uint8_t> points_;  ///< for each point in turn, its level of each objective
  std::vector<double> weights_;
};

}  // namespace weft
