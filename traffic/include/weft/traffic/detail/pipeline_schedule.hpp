#pragma once

#include <algorithm>

#include <weft/traffic/collective.hpp>

namespace weft {

/// The order in which each stage of a pipeline takes its forward and backward passes. The order is
/// 1F1B: one forward pass, then one backward pass. With several chunks per stage, it is
/// Megatron-LM's interleaved form of 1F1B. The passes are computed and not stored.
///
/// A microbatch goes through chunk 0 of every stage, then through chunk 1, and so on.
struct PipelineSchedule {
  struct Turn {
    bool is_backward = false;
    std::int64_t microbatch = 0;
    std::int64_t chunk = 0;
  };

  /// Interleaving takes the microbatches in rounds of one per stage, so their number must be a
  /// multiple of the stages.
  bool is_valid() const { return chunks == 1 || microbatches % stages == 0; }

  /// The number of passes that each stage takes in a step.
  std::int64_t turns() const { return 2 * microbatches * chunks; }

  /// A stage's n-th pass. The stage first takes some forward passes, then forward and backward
  /// passes in turn, and then the backward passes that are left.
  Turn turn(Rank stage, std::int64_t index) const {
    const std::int64_t passes = microbatches * chunks;
    const Rank later = stages - 1 - stage;
    const std::int64_t warm_up =
        std::min(passes, chunks == 1 ? later : 2 * later + (chunks - 1) * stages);
    if (index < warm_up) return nth_pass(false, index);
    if (index >= turns() - warm_up) return nth_pass(true, index - passes);
    const std::int64_t steady = index - warm_up;
    return steady % 2 == 0 ? nth_pass(false, warm_up + steady / 2) : nth_pass(true, steady / 2);
  }

  /// These say whether a pass takes its input from another stage, and whether it gives its output
  /// to another stage.
  bool receives(Rank stage, const Turn& turn) const {
    return !(turn.is_backward ? is_last(stage, turn) : is_first(stage, turn));
  }
  bool sends(Rank stage, const Turn& turn) const {
    return !(turn.is_backward ? is_first(stage, turn) : is_last(stage, turn));
  }

  /// These count a stage's passes in one direction that receive, or that send, in a step.
  std::int64_t receive_count(Rank stage, bool is_backward) const {
    return microbatches * (stage == (is_backward ? stages - 1 : 0) ? chunks - 1 : chunks);
  }
  std::int64_t send_count(Rank stage, bool is_backward) const {
    return receive_count(stage, !is_backward);
  }

  Rank stages = 1;
  std::int64_t chunks = 1;  ///< per stage
  std::int64_t microbatches = 1;

 private:
  Turn nth_pass(bool is_backward, std::int64_t number) const {
    const std::int64_t chunk = number / stages % chunks;
    return {is_backward, number / (stages * chunks) * stages + number % stages,
            is_backward ? chunks - 1 - chunk : chunk};
  }
  static bool is_first(Rank stage, const Turn& turn) { return stage == 0 && turn.chunk == 0; }
  bool is_last(Rank stage, const Turn& turn) const {
    return stage == stages - 1 && turn.chunk == chunks - 1;
  }
};

}  // namespace weft
