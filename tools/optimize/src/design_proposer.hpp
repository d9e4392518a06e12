#pragma once

#include <set>
#include <vector>

#include <weft/base/random.hpp>
#include <weft/optimize/front_search.hpp>

#include "gaussian_process.hpp"
#include "open_region.hpp"

namespace weft {

/// Chooses the designs to run next, by Bayesian optimisation. From the runs so far, it models each
/// objective and the probability of passing. It then takes the designs with the greatest expected
/// gain in hypervolume, which is the volume of objective space that the front dominates.
class DesignProposer {
 public:
  using Tried = FrontSearch::Tried;

  DesignProposer(KeyScales scales, std::size_t objectives, std::uint64_t seed,
                 FrontSearch::Canonical canonical);

  // Both functions return `count` designs that have not been returned before, or fewer if none are
  // left.

  /// Designs that are far from each other and from the earlier designs.
  std::vector<Design> spread(std::size_t count);
  /// The designs most likely to improve the front. `front` holds indices into `tried`.
  std::vector<Design> promising(std::size_t count, const std::vector<Tried>& tried,
                                const std::vector<std::size_t>& front);

 private:
  Places places_of(const Design& design) const;
  Design random_design();
  Design mutated(Design design);
  std::vector<Design> candidates(const std::vector<Design>& parents);
  std::vector<const Tried*> training_runs(const std::vector<Tried>& tried,
                                          const std::vector<Design>& parents) const;
  std::vector<double> chances_to_pass(const std::vector<const Tried*>& training_runs,
                                      const std::vector<Design>& designs);
  std::vector<OpenRegion::Chances> chances_of_costs(const std::vector<const Tried*>& training_runs,
                                                    const std::vector<Design>& designs,
                                                    const OpenRegion& region);

  KeyScales scales_;
  FrontSearch::Canonical canonical_;
  Random random_;
  std::vector<GaussianProcess> cost_models_;
  GaussianProcess pass_model_;
  std::set<Design> proposed_;
};

}  // namespace weft
