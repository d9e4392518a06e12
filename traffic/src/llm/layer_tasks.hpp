#pragma once

#include "gpu_model.hpp"
#include "parallel_plan.hpp"

namespace weft {

/// Makes the tasks, both computing and calls, by which one rank takes one microbatch through one
/// layer of a model.
class LayerTasks {
 public:
  using Task = TrainingStep::Task;
  using Tasks = std::vector<Task>;

  enum class Layer : std::uint8_t { kEmbedding, kDense, kExperts, kOutput };

  /// The arguments must outlive this object. Its functions throw ValueError if a size or a time is
  /// too large.
  LayerTasks(const ModelShape& model, const ParallelPlan& plan, const GpuModel& gpu);

  /// The groupings that the tasks refer to.
  const std::vector<RankGrouping>& groupings() const { return groupings_; }

  /// The tasks that start to gather a layer's weights, if the weights are sharded and this pass
  /// needs them gathered.
  Tasks gather(Layer layer, bool is_backward) const;
  /// The tasks of one pass. They wait for the layer's weights, start to gather the next layer's
  /// weights, and go through the layer.
  Tasks pass(Layer layer, std::optional<Layer> next, bool is_backward) const;
  /// The optimizer's work on those weights of a layer that one rank updates.
  GpuWork update_work(Layer layer) const;
  /// The bytes that a rank sends to the next stage.
  Bytes boundary_bytes() const;

 private:
  /// Indices into the groupings. Gathers and reductions have separate groupings, so that they do
  /// not queue behind each other.
  enum Group : std::uint8_t {
    kTensorGroup,
    kContextRing,
    kExpertGroup,
    kDenseGathers,
    kDenseReductions,
    kExpertGathers,
    kExpertReductions,
  };

  /// A set of weights that is replicated on the same ranks.
  struct WeightSet {
    double weights;  ///< the number on one rank, before sharding
    Group gathers;
    Group reductions;
  };

  std::vector<WeightSet> weights_of(Layer layer) const;
  void add_reductions(Tasks& tasks, Layer layer) const;

  void add_forward(Tasks& tasks, Layer layer) const;
  void add_backward(Tasks& tasks, Layer layer) const;
  void add_attention_core(Tasks& tasks, double passes) const;
  void add_experts(Tasks& tasks, double passes) const;
  void add_gather_of_tokens(Tasks& tasks, bool waits = true) const;
  void add_sum_of_parts(Tasks& tasks, const GpuWork& meanwhile = {}) const;
  void add_block_backward(Tasks& tasks, const GpuWork& rest, double first_matrix_weights) const;

  void add_work(Tasks& tasks, const GpuWork& work) const;
  /// These two add nothing for a group of one.
  void add_call(Tasks& tasks, Collective collective, double bytes, Group group, bool waits) const;
  void add_wait(Tasks& tasks, Group group) const;

  // These give the work of the forward pass.
  GpuWork product(double weights) const;
  GpuWork norm_and_residual() const;
  GpuWork activation_function(std::int64_t inner_width) const;

  const ModelShape& model_;
  const ParallelPlan& plan_;
  const GpuModel& gpu_;
  std::vector<RankGrouping> groupings_;
  double tensor_ranks_;
  double tokens_;            ///< the tokens of a microbatch, in one tensor-parallel group
  double activation_bytes_;  ///< the size of those tokens' activations
  double held_bytes_;        ///< the part of that size which one rank holds between blocks
};

}  // namespace weft
