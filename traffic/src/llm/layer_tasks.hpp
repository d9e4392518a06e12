#pragma once

#include "gpu_model.hpp"
#include "parallel_plan.hpp"

namespace weft {

/// What one rank computes and calls to take one microbatch through one layer of a model.
class LayerTasks {
 public:
  using Task = TrainingStep::Task;
  using Tasks = std::vector<Task>;

  enum class Layer : std::uint8_t { kEmbedding, kDense, kExperts, kOutput };

  /// The arguments must outlive it. Its functions throw ValueError if a size or time is too large.
  LayerTasks(const ModelShape& model, const ParallelPlan& plan, const GpuModel& gpu);

  /// Those that the tasks refer to.
  const std::vector<RankGrouping>& groupings() const { return groupings_; }

  /// Starts to gather a layer's weights, if they are sharded and this pass needs that.
  Tasks gather(Layer layer, bool is_backward) const;
  /// Waits for the layer's weights, starts to gather those of the next, and goes through the layer.
  Tasks pass(Layer layer, std::optional<Layer> next, bool is_backward) const;
  /// The optimizer's, for the weights that a rank updates.
  GpuWork update_work(Layer layer) const;
  /// What a rank gives to the next stage.
  Bytes boundary_bytes() const;

 private:
  /// The places of the groupings. Gathers and reductions do not queue behind each other.
  enum Group : std::uint8_t {
    kTensorGroup,
    kContextRing,
    kExpertGroup,
    kDenseGathers,
    kDenseReductions,
    kExpertGathers,
    kExpertReductions,
  };

  /// Weights of which the same ranks have copies.
  struct WeightSet {
    double weights;  ///< of one rank, before sharding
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

  // Of the forward pass.
  GpuWork product(double weights) const;
  GpuWork norm_and_residual() const;
  GpuWork activation_function(std::int64_t inner_width) const;

  const ModelShape& model_;
  const ParallelPlan& plan_;
  const GpuModel& gpu_;
  std::vector<RankGrouping> groupings_;
  double tensor_ranks_;
  double tokens_;            ///< of a microbatch, in one tensor-parallel group
  double activation_bytes_;  ///< of those
  double held_bytes_;        ///< of those that one rank holds between blocks
};

}  // namespace weft
