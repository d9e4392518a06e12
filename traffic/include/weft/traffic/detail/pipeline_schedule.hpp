#pragma once

#include <algorithm>

#include <weft/traffic/collective.hpp>

namespace weft {

/// The order in which each stage of a pipeline takes its forward and backward passes: 1F1B, or with
/// several chunks a stage Megatron-LM's interleaved form of it. Nothing is stored for a pass.
///
/// A microbatch goes through chunk 0 of every stage, then through chunk 1, and so on.
struct PipelineSchedule {
  struct Turn {
    bool is_backward = false;
    std::int64_t microbatch = 0;
    std::int64_t chunk = 0;
  };

  /// Interleaving takes the microbatches in rounds of one for each stage.
  bool is_valid() const { return chunks == 1 || microbatches % stages == 0; }

  /// Of each stage in a step.
  std::int64_t turns() const { return 2 * microbatches * chunks; }

  /// A stage takes some forward passes, then one of each kind in turn, and then those left.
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

  /// True if the pass takes its input from another stage, or gives its output to one.
  bool receives(Rank stage, const Turn& turn) const {
    return !(turn.is_backward ? is_last(stage, turn) : is_first(stage, turn));
  }
  bool sends(Rank stage, const Turn& turn) const {
    return !(turn.is_backward ? is_first(stage, turn) : is_last(stage, turn));
  }

  /// How many of a stage's passes in one direction do so in a step.
  std::int64_t receive_count(Rank stage, bool is_backward) const {
    return microbatches * (stage == (is_backward ? stages - 1 : 0) ? chunks - 1 : chunks);
  }
  std::int64_t send_count(Rank stage, bool is_backward) const {
    return receive_count(stage, !is_backward);
  }

  Rank stages = 1;
  std::int64_t chunks = 1;  ///< of each stage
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
