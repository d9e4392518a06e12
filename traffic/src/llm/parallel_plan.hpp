#pragma once

#include <weft/traffic/detail/training.hpp>

#include "model_shape.hpp"

namespace weft {

/// How a model and its batch are divided among a job's ranks.
struct ParallelPlan {
  enum class Sharding : std::uint8_t { kNone, kZero1, kFsdp };

  /// It takes all the ranks, unless `parallel.data` is given. Throws InputError or ValueError.
  ParallelPlan(const SourceContext& context, const ModelShape& model, Rank most_ranks);

  /// Expert parallelism takes its ranks from data parallelism, whose axis has what is left.
  const RankAxis& axis(Parallelism kind) const { return axes[static_cast<std::size_t>(kind)]; }
  Rank degree(Parallelism kind) const { return axis(kind).size; }
  /// The groups of ranks that have different microbatches.
  Rank replicas() const { return degree(Parallelism::kData) * degree(Parallelism::kExpert); }
  /// The ranks that differ only along some axes.
  RankGrouping grouping(Parallelism kind, const std::vector<Parallelism>& along) const;

  /// Where the n-th of all the pipeline's chunks begins. If the layers do not divide, the chunks at
  /// both ends have one fewer, since they have the embedding and the output layer.
  std::int64_t first_layer(std::int64_t chunk, std::int64_t layers) const;

  /// "tensor 8 x data 4 x pipeline 2, with 16 microbatches".
  std::string text() const;

  std::array<RankAxis, kParallelismNames.size()> axes{};
  Rank ranks = 0;
  PipelineSchedule schedule;
  std::int64_t microbatch = 1;  ///< sequences
  bool splits_sequence = false;
  Sharding sharding = Sharding::kNone;
  bool keeps_weights = false;
  /// Of the tokens that are routed, along the expert axis. Empty if they are all equal.
  std::vector<double> expert_shares;

 private:
  void place_ranks(const SourceContext& context);
  void check_divisions(const SourceContext& context, const ModelShape& model) const;
  void read_batch(const SourceContext& context, const ModelShape& model);
  void read_skew(const SourceContext& context, const ModelShape& model);
};

}  // namespace weft
