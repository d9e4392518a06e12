#include "step_report.hpp"

#include <cmath>

#include <fmt/format.h>

namespace weft {
namespace {

const Metric kStep("step_ns", "The mean time of a training step, without any wait for trees.",
                   Metric::Scope::kSources);
const Metric kJobGpus("gpus",
                      "The number of GPUs of a training job or a Chakra trace that has ended.",
                      Metric::Scope::kSources);
const Metric kStepCompute(
    "compute_ns",
    "The mean time in a step for which a GPU computes, with jitter and stragglers' delay. With "
    "`bubble_ns` and `exposed_ns` it adds up to `step_ns`.",
    Metric::Scope::kSources);
const Metric kBubble("bubble_ns",
                     "The mean time in a step for which a GPU is idle because other stages of its "
                     "pipeline have not finished their passes.",
                     Metric::Scope::kSources);
const Metric kExposed(
    "exposed_ns",
    "The mean time in a step for which a GPU waits for collectives, and so also for stragglers.",
    Metric::Scope::kSources);
const Metric kUtilisation(
    "gpu_utilisation",
    "The share of the GPUs' time that is computing, without jitter or stragglers' delay.",
    Metric::Scope::kSources);
const Metric kIdleCost("idle_cost_per_hour",
                       "The cost, per hour of training, of the time in which the GPUs do not "
                       "compute, by `gpu_utilisation`.",
                       Metric::Scope::kSources);
const Metric kMfu(
    "mfu",
    "Model FLOP/s utilisation: the operations that a step's tokens need, without recomputation, "
    "divided by the operations that the GPUs could do in that time at their peak.",
    Metric::Scope::kSources);
const Metric kTokenRate("tokens_per_second",
                        "The tokens that an `llm` job trains on per second, over all its GPUs.",
                        Metric::Scope::kSources);
const Metric kModelParameters("parameters", "The number of weights in an `llm` job's model.",
                              Metric::Scope::kSources);

/// Makes a metric for each Parallelism, in the enum's order. The kind's name fills the braces in
/// the name and the description.
std::vector<Metric> metric_for_each_parallelism(const std::string& name,
                                                const std::string& description) {
  std::vector<Metric> metrics;
  metrics.reserve(kParallelismNames.size());
  for (const char* kind : kParallelismNames) {
    metrics.emplace_back(fmt::format(fmt::runtime(name), kind),
                         fmt::format(fmt::runtime(description), kind), Metric::Scope::kSources);
  }
  return metrics;
}

const std::vector<Metric> kExposedByKind = metric_for_each_parallelism(
    "exposed.{}_ns", "The part of `exposed_ns` that is for {} parallelism.");
const std::vector<Metric> kMovedByKind = metric_for_each_parallelism(
    "moved.{}_bytes",
    "The payload that all GPUs send in a step for {} parallelism, by NVLink or adapter.");

}  // namespace

const Metric& job_gpus_metric() { return kJobGpus; }

void StepReport::add_to(Metrics& metrics, const std::string& prefix) const {
  metrics.set(kJobGpus, std::int64_t{gpus}, prefix);
  metrics.set(kStep, step_ps / kNanosecond, prefix);
  metrics.set(kStepCompute, compute_ps / kNanosecond, prefix);
  metrics.set(kBubble, bubble_ps / kNanosecond, prefix);
  double all_exposed_ps = 0;
  for (std::size_t kind = 0; kind < kParallelismNames.size(); ++kind) {
    all_exposed_ps += exposed_ps.amounts[kind];
    metrics.set(kExposedByKind[kind], exposed_ps.amounts[kind] / kNanosecond, prefix);
    metrics.set(kMovedByKind[kind], std::int64_t{std::llround(moved_bytes.amounts[kind])}, prefix);
  }
  metrics.set(kExposed, all_exposed_ps / kNanosecond, prefix);
  const double utilisation = step_ps > 0 ? planned_compute_ps / step_ps : 1;
  metrics.set(kUtilisation, utilisation, prefix);
  if (cost_per_hour)
    metrics.set(kIdleCost, (1 - utilisation) * static_cast<double>(gpus) * *cost_per_hour, prefix);
  if (!model) return;
  const double seconds = step_ps / kSecond;
  metrics.set(kMfu, model->operations / (model->peak_flops * static_cast<double>(gpus) * seconds),
              prefix);
  metrics.set(kTokenRate, model->tokens / seconds, prefix);
  metrics.set(kModelParameters, std::int64_t{std::llround(model->parameters)}, prefix);
}

}  // namespace weft
