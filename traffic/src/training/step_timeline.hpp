#pragma once

#include <weft/traffic/detail/training.hpp>

#include "timeline_recorder.hpp"

namespace weft {

/// The rows and activities of a training step's timeline.
struct StepTimeline {
  using Activity = RowRecorder::Activity;

  static constexpr Activity kForward = 0;
  static constexpr Activity kBackward = 1;
  /// Computing that belongs to no microbatch, such as the optimizer or a straggler's delay.
  static constexpr Activity kOtherCompute = 2;
  static constexpr Activity kInBubble = 3;

  static Activity exposed(Parallelism kind) { return kInBubble + 1 + static_cast<Activity>(kind); }
  static Activity outstanding(Parallelism kind) { return exposed(kind) + kParallelismNames.size(); }

  /// The activities, in the order of the numbers above.
  static std::vector<GpuTimeline::Activity> activities();

  StepTimeline() = default;
  /// Chooses the GPUs to show. With a pipeline, it takes the first GPU of each stage, or of some
  /// stages if there are many. Without a pipeline, it takes a few evenly spaced GPUs.
  StepTimeline(RankAxis stages, Rank gpus, Picoseconds start_ps);

  std::vector<Rank> ranks;
  std::vector<RowRecorder> rows;  ///< one for each of `ranks`
};

}  // namespace weft
