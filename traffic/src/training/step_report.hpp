#pragma once

#include <weft/traffic/detail/training.hpp>

namespace weft {

/// An amount for each kind of parallelism.
template <class Amount>
struct ByParallelism {
  Amount& operator[](Parallelism kind) { return amounts[static_cast<std::size_t>(kind)]; }

  std::array<Amount, kParallelismNames.size()> amounts{};
};

/// Where a training job's time went. Each time is the mean over all GPUs and steps.
struct StepReport {
  Rank gpus = 0;
  double step_ps = 0;
  double planned_compute_ps = 0;  ///< without jitter or stragglers' delay
  double compute_ps = 0;          ///< with jitter and stragglers' delay
  double bubble_ps = 0;
  ByParallelism<double> exposed_ps{};
  ByParallelism<double> moved_bytes{};  ///< the total of all GPUs in one step
  std::optional<double> cost_per_hour{};
  std::optional<TrainingStep::Model> model{};

  void add_to(Metrics& metrics, const std::string& prefix) const;
};

}  // namespace weft
