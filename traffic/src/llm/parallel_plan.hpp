#pragma once

#include <weft/traffic/detail/training.hpp>

#include "model_shape.hpp"

namespace weft {

/// How a model and its batch are divided among a job's ranks.
struct ParallelPlan {
  enum class Sharding : std::uint8_t { kNone, kZero1, kFsdp };

  /// The plan uses all `max_ranks` ranks, unless `parallel.data` is given. Throws InputError or
  /// ValueError.
  ParallelPlan(const SourceContext& context, const ModelShape& model, Rank max_ranks);

  /// The axis of one kind of parallelism. Expert parallelism takes its ranks from data parallelism,
  /// so the data axis has only what is left.
  const RankAxis& axis(Parallelism kind) const { return axes[static_cast<std::size_t>(kind)]; }
  Rank degree(Parallelism kind) const { return axis(kind).size; }
  /// The number of groups of ranks that work on different microbatches.
  Rank replicas() const { return degree(Parallelism::kData) * degree(Parallelism::kExpert); }
  /// Groups the ranks that differ only along these axes.
  RankGrouping grouping(Parallelism kind, const std::vector<Parallelism>& along) const;

  /// The first layer of the n-th chunk of the whole pipeline. If the layers do not divide evenly,
  /// the chunks at both ends get one layer fewer, because they also have the embedding and the
  /// output layer.
  std::int64_t first_layer(std::int64_t chunk, std::int64_t layers) const;

  /// Returns text such as "tensor 8 x data 4 x pipeline 2, with 16 microbatches".
  std::string text() const;

  std::array<RankAxis, kParallelismNames.size()> axes{};
  Rank ranks = 0;
  PipelineSchedule schedule;
  std::int64_t microbatch = 1;  ///< the number of sequences in a microbatch
  bool splits_sequence = false;
  Sharding sharding = Sharding::kNone;
  bool keeps_weights = false;
  /// The share of the routed tokens that each rank along the expert axis gets. Empty if the shares
  /// are equal.
  std::vector<double> expert_shares;

 private:
  void place_ranks(const SourceContext& context);
  void check_divisions(const SourceContext& context, const ModelShape& model) const;
  void read_batch(const SourceContext& context, const ModelShape& model);
  void read_skew(const SourceContext& context, const ModelShape& model);
};

}  // namespace weft
