#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <weft/runners/slurm_array.hpp>
#include <weft/sweep/point_store.hpp>

namespace weft {

/// Runs scenarios a round at a time, locally or on Slurm, through a folder with the layout of a
/// sweep's. A run whose result is already in the folder is not repeated.
class StoredRuns {
 public:
  struct Place {
    int jobs = 1;
    std::optional<SlurmOptions> slurm{};
    std::function<bool()> carry_on = [] { return true; };
  };

  /// Throws InputError.
  StoredRuns(const std::string& folder, Place place);

  /// Returns a trial for each scenario, in order, even for a run that died. Throws InputError or
  /// Interruption.
  std::vector<Trial> run(const std::vector<Scenario>& scenarios);

  /// The number of runs that have ended, and the number of those whose results were already in the
  /// folder.
  std::size_t count_done() const { return done_; }
  std::size_t count_resumed() const { return resumed_; }

 private:
  std::string folder_;
  Place place_;
  PointStore store_;
  std::set<std::string> earlier_names_;
  std::size_t done_ = 0;
  std::size_t resumed_ = 0;
};

}  // namespace weft
