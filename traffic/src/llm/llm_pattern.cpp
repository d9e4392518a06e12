// The pattern `llm`. It divides a model's layers among the stages of a training step.

#include <algorithm>

#include <fmt/format.h>

#include "layer_tasks.hpp"

namespace weft {
namespace {

/// Consecutive layers of one kind.
struct LayerRun {
  LayerTasks::Layer layer;
  std::int64_t count;
};

/// The layers of the n-th chunk of the whole pipeline, in forward order.
std::vector<LayerRun> layers_of_chunk(const ModelShape& model, const ParallelPlan& plan,
                                      std::int64_t chunk) {
  using Layer = LayerTasks::Layer;
  const std::int64_t first = plan.first_layer(chunk, model.layers);
  const std::int64_t end = plan.first_layer(chunk + 1, model.layers);
  const std::int64_t first_with_experts = std::clamp(model.dense_layers, first, end);
  const bool is_last = chunk + 1 == plan.schedule.stages * plan.schedule.chunks;
  std::vector<LayerRun> runs;
  if (chunk == 0 && model.vocabulary > 0) runs.push_back({Layer::kEmbedding, 1});
  if (first_with_experts > first) runs.push_back({Layer::kDense, first_with_experts - first});
  if (end > first_with_experts) runs.push_back({Layer::kExperts, end - first_with_experts});
  if (is_last && model.vocabulary > 0) runs.push_back({Layer::kOutput, 1});
  return runs;
}

/// A pass through some layers. Each layer gathers the weights of the next layer. The last layer
/// gathers the weights of `following`, if that is set.
TrainingStep::Pass pass_through(const std::vector<LayerRun>& runs, const LayerTasks& tasks,
                                bool is_backward, std::optional<LayerTasks::Layer> following) {
  TrainingStep::Pass pass;
  for (auto run = runs.begin(); run != runs.end(); ++run) {
    if (run->count > 1)
      pass.push_back({tasks.pass(run->layer, run->layer, is_backward), run->count - 1});
    const auto next = run + 1 == runs.end() ? following : std::optional(run[1].layer);
    pass.push_back({tasks.pass(run->layer, next, is_backward)});
  }
  return pass;
}

/// A pass for which no earlier pass gathers weights. So it gathers the weights of its first layer
/// itself, and waits for them.
TrainingStep::Pass lone_pass(std::vector<LayerRun> runs, const LayerTasks& tasks,
                             bool is_backward) {
  if (is_backward) std::reverse(runs.begin(), runs.end());
  TrainingStep::Pass pass = pass_through(runs, tasks, is_backward, std::nullopt);
  pass.insert(pass.begin(), {tasks.gather(runs.front().layer, is_backward)});
  return pass;
}

TrainingStep::Model model_figures(const ModelShape& model, const ParallelPlan& plan,
                                  const GpuModel& gpu) {
  const double tokens =
      static_cast<double>(plan.schedule.microbatches * plan.microbatch * plan.replicas()) *
      static_cast<double>(model.sequence);
  return {fmt::format("{:.4g} billion parameters over {}", model.parameters() / 1e9, plan.text()),
          model.parameters(), tokens, tokens * model.operations_per_token(), gpu.peak_flops};
}

TrainingStep llm_step(const ModelShape& model, const ParallelPlan& plan, const GpuModel& gpu) {
  const LayerTasks tasks(model, plan, gpu);
  TrainingStep step{tasks.groupings()};
  step.schedule = plan.schedule;
  step.stage_stride = plan.axis(Parallelism::kPipeline).stride;
  step.boundary_bytes = tasks.boundary_bytes();
  step.model = model_figures(model, plan, gpu);
  for (Rank index = 0; index < plan.schedule.stages; ++index) {
    TrainingStep::Stage& stage = step.stages.emplace_back();
    const auto layers_of = [&](std::int64_t chunk) {
      return layers_of_chunk(model, plan, chunk * plan.schedule.stages + index);
    };
    // Weights that are gathered once per step need not wait for the pipeline to reach their chunk.
    const bool gathers_once = plan.sharding == ParallelPlan::Sharding::kZero1;
    if (gathers_once) stage.before = {{tasks.gather(layers_of(0).front().layer, false)}};
    GpuWork update;
    for (std::int64_t chunk = 0; chunk < plan.schedule.chunks; ++chunk) {
      const auto runs = layers_of(chunk);
      const auto following = chunk + 1 < plan.schedule.chunks
                                 ? std::optional(layers_of(chunk + 1).front().layer)
                                 : std::nullopt;
      stage.chunks.push_back({gathers_once ? pass_through(runs, tasks, false, following)
                                           : lone_pass(runs, tasks, false),
                              lone_pass(runs, tasks, true)});
      for (const LayerRun& run : runs)
        update = update + tasks.update_work(run.layer) * static_cast<double>(run.count);
    }
    stage.update_ps = gpu.time_of(update);
  }
  if (!plan.expert_shares.empty()) {
    step.expert_axis = plan.axis(Parallelism::kExpert);
    step.expert_loads = plan.expert_shares;
    for (double& load : step.expert_loads) load *= static_cast<double>(step.expert_axis.size);
  }
  if (plan.sharding != ParallelPlan::Sharding::kNone &&
      plan.replicas() * plan.degree(Parallelism::kContext) == 1)
    step.caveats.emplace_back("parallel.sharding has no effect, since no ranks are data-parallel");
  return step;
}

const Patterns::Shipped kLlmPattern("llm", [](SourceContext& context) {
  JobOptions options(context);
  const ModelShape model(context);
  const ParallelPlan plan(context, model, static_cast<Rank>(options.hosts.size()));
  options.keep_ranks(plan.ranks);
  const GpuModel gpu(context);
  // A job has one element type. The type matters only to switches that reduce, and those get the
  // gradients.
  options.reduction.format = gpu.gradient_bytes == 4 ? kFloat32 : kFloat16;
  return make_training(context, std::move(options), llm_step(model, plan, gpu));
});

}  // namespace
}  // namespace weft
