#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <weft/optimize/design.hpp>

namespace weft {

/// Searches for the Pareto front: the passing designs that no other design beats in every
/// objective. It then confirms those designs with new seeds.
///
/// This class knows nothing of scenarios. The runs that it requests depend only on its plan and on
/// the earlier observations, so a search is resumed by giving it the same observations again.
class FrontSearch {
 public:
  static constexpr int kUsualFreshSeeds = 3;

  /// The search chooses a value for each unset member.
  struct Plan {
    std::optional<int> runs{};         ///< the maximum, including the runs with new seeds
    std::optional<int> fresh_seeds{};  ///< for each design of the front
    int batch = 8;                     ///< designs that are chosen together
    std::uint64_t seed = 1;
  };

  struct Run {
    std::size_t design = 0;  ///< the index in `tried()`
    int seed = 0;            ///< 0 for the search's own seed, and from 1 for the new seeds
  };

  /// Makes a round of runs, and returns an observation for each. If it throws, the search keeps the
  /// results of the earlier rounds.
  using Observe = std::function<std::vector<Observation>(const std::vector<Design>& designs,
                                                         const std::vector<Run>& runs)>;

  /// Maps all equivalent designs to one, which alone is tried. It may be empty if no designs are
  /// equivalent.
  using Canonical = std::function<Design(Design)>;

  struct Tried {
    Design design;
    Observation first{};
    std::vector<Observation> fresh{};

    bool has_failed_later() const;
  };

  FrontSearch(KeyScales scales, std::size_t objectives, const Plan& plan);

  /// Runs the whole search. Call it only once.
  void run(const Observe& observe, const Canonical& canonical = {});

  int max_runs() const { return max_runs_; }
  int count_runs() const { return runs_; }
  const std::vector<Tried>& tried() const { return tried_; }
  bool has_tried_all() const;

  /// The Pareto front, as indices into `tried()`, sorted by cost. It has the designs that passed
  /// with every seed, and that no other such design beats with the search's own seed. Of designs
  /// with equal costs, it has only the first.
  std::vector<std::size_t> front() const;

  /// Another design of the front that beats this one, on the mean over the new seeds that both have
  /// had.
  std::optional<std::size_t> beaten_by(std::size_t design) const;

 private:
  int spare_runs() const;
  int runs_to_keep() const;
  void try_out(const std::vector<Design>& designs, const Observe& observe);
  bool confirm(const Observe& observe);

  KeyScales scales_;
  std::size_t objectives_;
  Plan plan_;
  int max_runs_;
  int runs_ = 0;
  bool has_run_out_ = false;  ///< no untried design is left
  std::vector<Tried> tried_;
};

}  // namespace weft
