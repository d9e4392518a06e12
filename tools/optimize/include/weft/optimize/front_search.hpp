#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <weft/optimize/design.hpp>

namespace weft {

/// Looks for the designs that pass and that no other beats, and then runs them on fresh seeds. It
/// knows nothing of scenarios. What it asks for follows from its plan and the answers alone, so it
/// is resumed by giving it the same answers again.
class FrontSearch {
 public:
  static constexpr int kUsualFreshSeeds = 3;

  /// What is unset is chosen for the space.
  struct Plan {
    std::optional<int> runs{};         ///< the most, with those on fresh seeds
    std::optional<int> fresh_seeds{};  ///< for each design of the front
    int batch = 8;                     ///< designs that are chosen together
    std::uint64_t seed = 1;
  };

  struct Run {
    std::size_t design = 0;  ///< its place in `tried()`
    int seed = 0;            ///< 0 for the search's, and from 1 for fresh ones
  };

  /// Gives an observation for each run. Whatever it throws leaves the earlier rounds' in place.
  using Observe = std::function<std::vector<Observation>(const std::vector<Design>& designs,
                                                         const std::vector<Run>& runs)>;

  /// Gives one design for all that are the same in effect, and only that one is tried. Empty if all
  /// differ.
  using Canonical = std::function<Design(Design)>;

  struct Tried {
    Design design;
    Observation first{};
    std::vector<Observation> fresh{};

    bool has_failed_later() const;
  };

  FrontSearch(KeyScales scales, std::size_t objectives, const Plan& plan);

  /// Call it once.
  void run(const Observe& observe, const Canonical& canonical = {});

  int max_runs() const { return max_runs_; }
  int count_runs() const { return runs_; }
  const std::vector<Tried>& tried() const { return tried_; }
  bool has_tried_all() const;

  /// The places in `tried()` of the designs that passed on every seed, and that no other such
  /// design beats on the search's seed. Of equals it has the first. They are in order of cost.
  std::vector<std::size_t> front() const;

  /// Another design of the front that beats this one on the mean of the fresh seeds that both had.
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
  bool has_run_out_ = false;  ///< of designs
  std::vector<Tried> tried_;
};

}  // namespace weft
