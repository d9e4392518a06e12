#pragma once

#include <weft/traffic/detail/training.hpp>

namespace weft {

/// One row of a SimAI workload.
struct SimaiLayer {
  /// The row's name, operations and sizes. A row that repeats another has the same identity, though
  /// its times may differ.
  std::string identity;
  std::vector<TrainingStep::Task> forward;
  std::vector<TrainingStep::Task> backward;
  Picoseconds update_ps = 0;
};

/// Adds the pipeline stage that stands for all the stages of a step. The rows list everything that
/// one stage does in a step, so this finds the microbatches and chunks among them. If it cannot, it
/// adds a caveat, and may leave the schedule with one chunk.
void add_simai_stage(TrainingStep& step, std::vector<SimaiLayer> layers);

}  // namespace weft
