#include "layer_tasks.hpp"

#include <cmath>

namespace weft {
namespace {

/// A backward pass finds the gradients of both the inputs and the weights.
constexpr double kBackwardPasses = 2;
/// A norm reads and writes an activation, and a residual sum reads two and writes one.
constexpr double kNormAndResidualAccesses = 5;
/// Without fused attention, the scores are written by one product and read by another. Between
/// those, softmax and dropout each read and write the scores.
constexpr double kScoreAccesses = 6;
/// Adam reads and writes a weight's 32-bit copy and two moments.
constexpr double kOptimizerStateBytes = 24;

Bytes whole_buffer_bytes(double bytes) {
  if (bytes > static_cast<double>(kLargestMessageBytes))
    throw ValueError("a collective would have more than 16 TiB",
                     "use a smaller model or microbatch, or split it among more ranks");
  return std::max<std::int64_t>(1, std::llround(bytes));
}

}  // namespace

LayerTasks::LayerTasks(const ModelShape& model, const ParallelPlan& plan, const GpuModel& gpu)
    : model_(model),
      plan_(plan),
      gpu_(gpu),
      tensor_ranks_(static_cast<double>(plan.degree(Parallelism::kTensor))),
      tokens_(ratio(plan.microbatch * model.sequence, plan.degree(Parallelism::kContext))),
      activation_bytes_(gpu.element_bytes * tokens_ * static_cast<double>(model.width)),
      held_bytes_(activation_bytes_ / (plan.splits_sequence ? tensor_ranks_ : 1)) {
  for (const auto kind : {Parallelism::kTensor, Parallelism::kContext, Parallelism::kExpert})
    groupings_.push_back(plan.grouping(kind, {kind}));
  groupings_[kContextRing].ring_step = 1;
  std::vector<Parallelism> with_copies{Parallelism::kContext, Parallelism::kData,
                                       Parallelism::kExpert};
  groupings_.insert(groupings_.end(), 2, plan.grouping(Parallelism::kData, with_copies));
  with_copies.pop_back();
  groupings_.insert(groupings_.end(), 2, plan.grouping(Parallelism::kData, with_copies));
}

Bytes LayerTasks::boundary_bytes() const { return whole_buffer_bytes(held_bytes_); }

// Data parallelism.

std::vector<LayerTasks::WeightSet> LayerTasks::weights_of(Layer layer) const {
  const auto dense = [this](double weights) {
    return WeightSet{weights / tensor_ranks_, kDenseGathers, kDenseReductions};
  };
  if (layer == Layer::kDense)
    return {dense(model_.attention_weights() + model_.feed_forward_weights(model_.feed_forward))};
  if (layer == Layer::kExperts) {
    const double own = model_.attention_weights() + model_.router_and_shared_weights();
    const Rank expert_ranks = plan_.degree(Parallelism::kExpert);
    const double routed =
        ratio(model_.experts, expert_ranks) * model_.feed_forward_weights(model_.expert_width);
    if (expert_ranks == 1) return {dense(own + routed)};
    return {dense(own), {routed / tensor_ranks_, kExpertGathers, kExpertReductions}};
  }
  // With tied embeddings, the output layer has weights of its own only if it is in another stage
  // than the embedding.
  if (layer == Layer::kOutput && model_.ties_embeddings && plan_.schedule.stages == 1) return {};
  return {dense(model_.embedding_weights())};
}

LayerTasks::Tasks LayerTasks::gather(Layer layer, bool is_backward) const {
  const bool is_fsdp = plan_.sharding == ParallelPlan::Sharding::kFsdp;
  if (plan_.sharding == ParallelPlan::Sharding::kNone ||
      (is_backward && (!is_fsdp || plan_.keeps_weights)))
    return {};
  Tasks tasks;
  for (const WeightSet& set : weights_of(layer))
    add_call(tasks, Collective::kAllGather, set.weights * gpu_.element_bytes, set.gathers, false);
  for (Task& task : tasks) task.when = is_fsdp ? Task::When::kAlways : Task::When::kFirstMicrobatch;
  return tasks;
}

/// Under FSDP, a rank has room for the whole gradients of only one layer, in addition to the
/// gradients that are being reduced. So it waits for the previous reduction first.
void LayerTasks::add_reductions(Tasks& tasks, Layer layer) const {
  const bool is_fsdp = plan_.sharding == ParallelPlan::Sharding::kFsdp;
  const Collective collective = plan_.sharding == ParallelPlan::Sharding::kNone
                                    ? Collective::kAllReduce
                                    : Collective::kReduceScatter;
  Tasks own;
  for (const WeightSet& set : weights_of(layer)) {
    if (is_fsdp) add_wait(own, set.reductions);
    add_call(own, collective, set.weights * gpu_.gradient_bytes, set.reductions, false);
  }
  for (Task& task : own) task.when = is_fsdp ? Task::When::kAlways : Task::When::kLastMicrobatch;
  tasks.insert(tasks.end(), own.begin(), own.end());
}

GpuWork LayerTasks::update_work(Layer layer) const {
  GpuWork work;
  for (const WeightSet& set : weights_of(layer)) {
    const Rank shards =
        plan_.sharding == ParallelPlan::Sharding::kNone ? 1 : groupings_[set.gathers].size();
    work.memory_bytes += set.weights / static_cast<double>(shards) *
                         (kOptimizerStateBytes + gpu_.gradient_bytes + gpu_.element_bytes);
  }
  return work;
}

LayerTasks::Tasks LayerTasks::pass(Layer layer, std::optional<Layer> next, bool is_backward) const {
  Tasks tasks;
  for (const Task& started : gather(layer, is_backward))
    tasks.push_back({0, {}, started.grouping, true, started.when});
  if (next) {
    for (const Task& task : gather(*next, is_backward)) tasks.push_back(task);
  }
  if (is_backward) {
    add_backward(tasks, layer);
    add_reductions(tasks, layer);
  } else {
    add_forward(tasks, layer);
  }
  return tasks;
}

// The passes. A layer has two blocks: attention and feed-forward. Every tensor-parallel rank takes
// all of a block's input, and computes one term of the sum that is the block's output.

void LayerTasks::add_forward(Tasks& tasks, Layer layer) const {
  if (layer == Layer::kEmbedding) return add_sum_of_parts(tasks);
  add_gather_of_tokens(tasks);
  if (layer == Layer::kOutput) return add_work(tasks, product(model_.embedding_weights()));

  add_work(tasks, norm_and_residual() + product(model_.qkv_weights()));
  add_attention_core(tasks, 1);
  add_work(tasks, product(model_.attention_weights() - model_.qkv_weights()));
  add_sum_of_parts(tasks);

  add_gather_of_tokens(tasks);
  add_work(tasks, norm_and_residual());
  if (layer == Layer::kExperts) {
    add_experts(tasks, 1);
  } else {
    add_work(tasks, product(model_.feed_forward_weights(model_.feed_forward)) +
                        activation_function(model_.feed_forward));
  }
  add_sum_of_parts(tasks);
}

void LayerTasks::add_backward(Tasks& tasks, Layer layer) const {
  if (layer == Layer::kEmbedding) return add_gather_of_tokens(tasks);
  if (layer == Layer::kOutput) return add_block_backward(tasks, {}, model_.embedding_weights());
  if (gpu_.recomputation == GpuModel::Recomputation::kFull) add_forward(tasks, layer);

  add_gather_of_tokens(tasks);
  if (layer == Layer::kExperts) {
    add_experts(tasks, kBackwardPasses);
    add_block_backward(tasks, norm_and_residual(), 0);
  } else {
    const double widening = model_.widening_weights(model_.feed_forward);
    add_block_backward(tasks,
                       norm_and_residual() + activation_function(model_.feed_forward) +
                           product(model_.feed_forward_weights(model_.feed_forward) - widening),
                       widening);
  }

  add_gather_of_tokens(tasks);
  add_work(tasks, product(model_.attention_weights() - model_.qkv_weights()) * kBackwardPasses);
  if (gpu_.recomputation == GpuModel::Recomputation::kSelective) add_attention_core(tasks, 1);
  add_attention_core(tasks, kBackwardPasses);
  add_block_backward(tasks, norm_and_residual(), model_.qkv_weights());
}

/// Ends a block's backward pass, as Megatron-LM does. Under sequence parallelism the block's input
/// was not kept, so it is gathered again while the input's gradient is computed. That gradient is
/// then summed over the ranks while the first matrix's gradient is computed.
void LayerTasks::add_block_backward(Tasks& tasks, const GpuWork& rest,
                                    double first_matrix_weights) const {
  add_work(tasks, rest * kBackwardPasses);
  add_gather_of_tokens(tasks, false);
  add_work(tasks, product(first_matrix_weights));
  if (plan_.splits_sequence) add_wait(tasks, kTensorGroup);
  add_sum_of_parts(tasks, product(first_matrix_weights));
}

/// Ring attention: each rank attends to one block of keys and values while it passes that block on.
/// In the backward pass, the gradients of the keys and values travel with them.
void LayerTasks::add_attention_core(Tasks& tasks, double passes) const {
  const Rank blocks = plan_.degree(Parallelism::kContext);
  const double scores = tokens_ * static_cast<double>(model_.sequence * model_.heads);
  const GpuWork whole{tokens_ * model_.attention_operations(),
                      gpu_.fuses_attention ? 0 : kScoreAccesses * scores * gpu_.element_bytes};
  const GpuWork block = whole * (passes / tensor_ranks_ / static_cast<double>(blocks));
  const double block_bytes =
      passes * 2 * gpu_.element_bytes * tokens_ * model_.key_value_width() / tensor_ranks_;
  for (Rank hop = 1; hop < blocks; ++hop) {
    add_call(tasks, Collective::kSend, block_bytes, kContextRing, false);
    add_work(tasks, block);
    add_wait(tasks, kContextRing);
  }
  add_work(tasks, block);
}

/// Tokens go to their experts and come back, and so do their gradients.
void LayerTasks::add_experts(Tasks& tasks, double passes) const {
  const auto top_k = static_cast<double>(model_.top_k);
  const auto exchange = [&](bool is_return) {
    if (plan_.degree(Parallelism::kExpert) == 1) return;
    add_call(tasks, Collective::kAllToAll, top_k * held_bytes_, kExpertGroup, true);
    if (plan_.expert_shares.empty()) return;
    tasks.back().call.block_shares = std::make_shared<std::vector<double>>(plan_.expert_shares);
    tasks.back().call.is_return = is_return;
  };
  const GpuWork activation = activation_function(model_.expert_width);
  add_work(tasks, (product(model_.router_and_shared_weights()) +
                   activation * static_cast<double>(model_.shared_experts)) *
                      passes);
  exchange(false);
  const GpuWork expert = product(model_.feed_forward_weights(model_.expert_width)) + activation;
  tasks.emplace_back(Task{gpu_.time_of(expert * (top_k * passes))}).is_of_experts = true;
  exchange(true);
}

// Tensor parallelism.

void LayerTasks::add_gather_of_tokens(Tasks& tasks, bool waits) const {
  if (plan_.splits_sequence)
    add_call(tasks, Collective::kAllGather, activation_bytes_, kTensorGroup, waits);
}

void LayerTasks::add_sum_of_parts(Tasks& tasks, const GpuWork& meanwhile) const {
  add_call(tasks, plan_.splits_sequence ? Collective::kReduceScatter : Collective::kAllReduce,
           activation_bytes_, kTensorGroup, false);
  add_work(tasks, meanwhile);
  add_wait(tasks, kTensorGroup);
}

// Tasks.

/// Work that directly follows other work is merged into the same task, which saves an event.
void LayerTasks::add_work(Tasks& tasks, const GpuWork& work) const {
  const Picoseconds time_ps = gpu_.time_of(work);
  if (time_ps == 0) return;
  const bool joins = !tasks.empty() && tasks.back().call.bytes == 0 && !tasks.back().waits &&
                     !tasks.back().is_of_experts;
  if (!joins) tasks.emplace_back();
  tasks.back().compute_ps += time_ps;
}

void LayerTasks::add_call(Tasks& tasks, Collective collective, double bytes, Group group,
                          bool waits) const {
  if (groupings_[group].size() > 1)
    tasks.push_back({0, {collective, whole_buffer_bytes(bytes)}, group, waits});
}

void LayerTasks::add_wait(Tasks& tasks, Group group) const {
  if (groupings_[group].size() > 1) tasks.push_back({0, {}, group, true});
}

// Work.

GpuWork LayerTasks::product(double weights) const {
  return {2 * tokens_ * weights / tensor_ranks_};
}

GpuWork LayerTasks::norm_and_residual() const {
  return {0, kNormAndResidualAccesses * held_bytes_};
}

/// The activation function reads the outputs of the widening matrices, and writes one result.
GpuWork LayerTasks::activation_function(std::int64_t inner_width) const {
  return {0, (model_.is_gated ? 3 : 2) * gpu_.element_bytes * tokens_ *
                 static_cast<double>(inner_width) / tensor_ranks_};
}

}  // namespace weft
