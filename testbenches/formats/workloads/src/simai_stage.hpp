#pragma once

#include <weft/traffic/detail/training.hpp>

namespace weft {

/// One row of a SimAI workload.
struct SimaiLayer {
  /// Its name, operations and sizes. A row that repeats another has the same, but not always the
  /// same times.
  std::string identity;
  std::vector<TrainingStep::Task> forward;
  std::vector<TrainingStep::Task> backward;
  Picoseconds update_ps = 0;
};

/// Makes the stage that all of a step's stages are like. The rows are all that one stage does in a
/// step, so this finds the schedule's microbatches and chunks among them. Where it cannot, it adds
/// a caveat, and may leave the schedule with one chunk.
void add_simai_stage(TrainingStep& step, std::vector<SimaiLayer> layers);

}  // namespace weft
