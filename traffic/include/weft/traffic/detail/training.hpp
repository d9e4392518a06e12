#pragma once

#include <weft/traffic/detail/job_options.hpp>

namespace weft {

/// What every rank does in one step of training.
struct TrainingStep {
  /// Divides the ranks into groups of `size`, whose members are `stride` apart.
  struct Grouping {
    Rank size = 1;
    Rank stride = 1;
  };

  /// Computes, and then calls a collective if `bytes` is not 0.
  struct Task {
    Picoseconds compute_ps = 0;
    Collective collective = Collective::kAllReduce;
    Bytes bytes = 0;
    std::size_t grouping = 0;
    bool overlaps = false;  ///< the next task does not wait for the collective
  };

  std::vector<Grouping> groupings;
  std::vector<Task> tasks{};
  Picoseconds update_ps = 0;           ///< computed last, once every collective has finished
  std::vector<std::string> caveats{};  ///< where the step departs from its workload
};

/// Repeats a step, and measures how well the GPUs are used. Throws ValueError or InputError.
std::unique_ptr<Source> make_training(const SourceContext& context, JobOptions options,
                                      TrainingStep step);

}  // namespace weft
