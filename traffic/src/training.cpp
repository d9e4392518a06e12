#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/training.hpp>

#include "job.hpp"
#include "message_size.hpp"

namespace weft {
namespace {

Declaration training_key(const std::string& name, const std::string& default_text,
                         const std::string& description,
                         std::vector<std::string> patterns = {"training"}) {
  return declare("traffic.*." + name, default_text, description)
      .when("traffic.*.pattern", std::move(patterns));
}

const DurationParameter kCompute =
    training_key("compute", "1ms", "A GPU's forward and backward passes, in each step.")
        .between("1ns", "1000s");
const RealParameter kBackwardShare =
    training_key("backward_share", "0.667",
                 "The part of that which is the backward pass, over which the buckets fill evenly.")
        .between("0", "1");
const IntegerParameter kBuckets =
    training_key("buckets", "4", "Parts of the gradients, each all-reduced as soon as it is ready.")
        .between("1", "100000");
const IntegerParameter kSteps =
    training_key("steps", "1", "Training steps.", {"training", "file"}).between("1", "1000000");
const RealParameter kJitter =
    training_key("jitter", "0",
                 "Each GPU's computing in each step takes longer by a random share, up to this.",
                 {"training", "file"})
        .between("0", "100");
const RealParameter kCost =
    training_key("cost_per_hour", "none", "What one GPU costs an hour, in any currency.",
                 {"training", "file"})
        .between("0", "1000000000")
        .or_word("none");

const Metric kStep("step_ns", "The mean time of a training step, without any wait for trees.",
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
                       "What the rest of all the GPUs' time costs in an hour of training.",
                       Metric::Scope::kSources);

class Training final : public Job {
 public:
  Training(const SourceContext& context, JobOptions chosen, TrainingStep step)
      : Job(context, std::move(chosen)),
        step_(std::move(step)),
        steps_(context.settings.get(kSteps, context.names)),
        jitter_(context.settings.get(kJitter, context.names)),
        cost_per_hour_(context.settings.find(kCost, context.names)),
        gpus_(options().hosts.size()),
        jitter_salt_(Random(context.fabric.seed, "jitter." + context.names.front()).bits()) {
    for (const TrainingStep::Grouping& grouping : step_.groupings) add_groups(grouping);
    for (const TrainingStep::Task& task : step_.tasks) {
      compute_ps_ += static_cast<double>(task.compute_ps);
      if (task.bytes > 0) ++calls_[{task.grouping, task.collective, task.bytes}];
    }
    compute_ps_ += static_cast<double>(step_.update_ps);
    if ((compute_ps_ * (1 + jitter_) + static_cast<double>(options().straggler_delay_ps)) *
            static_cast<double>(steps_) >
        0.5 * kLatestTime)
      throw ValueError("the steps compute for more than 500,000 seconds",
                       "take fewer or shorter ones");
    for_each_call([&](CommunicatorId group, const Call& each, std::int64_t /*count*/) {
      declare_call(group, each, context.fabric);
    });
    end_declarations(context.fabric);
  }

  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& tables) const override {
    Job::report(prefix, metrics, tables);
    if (!has_ended()) return;
    const double step_ps = ratio(end_ps_ - first_step_ps_, steps_);
    const double utilisation = step_ps > 0 ? compute_ps_ / step_ps : 1;
    double busy_ps = 0;
    for (const Gpu& gpu : gpus_) busy_ps += static_cast<double>(gpu.busy_ps);
    metrics.set(job_time_metric(), in_ns(end_ps_ - start_ps()), prefix);
    metrics.set(kStep, step_ps / kNanosecond, prefix);
    metrics.set(kExposed, (step_ps - busy_ps / static_cast<double>(steps_ * ranks())) / kNanosecond,
                prefix);
    metrics.set(kUtilisation, utilisation, prefix);
    if (cost_per_hour_)
      metrics.set(kIdleCost, (1 - utilisation) * static_cast<double>(ranks()) * *cost_per_hour_,
                  prefix);
  }

  Findings findings(bool is_idle) const override {
    Findings findings = Job::findings(is_idle);
    if (!has_ended() && !is_idle)
      findings.push_back({"warning", "", "it did not finish its steps, so they are not measured"});
    return findings;
  }

  bool forecast(Picoseconds stop_ps, const DemandSink& note) const override {
    // A step takes no less than its computing.
    const double steps =
        std::clamp(static_cast<double>(stop_ps - start_ps()) / std::max(compute_ps_, 1.0), 0.0,
                   static_cast<double>(steps_));
    for_each_call([&](CommunicatorId group, const Call& each, std::int64_t count) {
      forecast_calls(group, each, static_cast<double>(count) * steps, note);
    });
    return true;
  }

  std::vector<std::string> input_warnings() const override { return step_.caveats; }

  std::string description() const override {
    return fmt::format("{} of training on {} ranks, by {}", counted(steps_, "step"), ranks(),
                       algorithm_text());
  }

 private:
  struct Gpu {
    std::int64_t step = 0;
    std::size_t task = 0;
    std::int64_t calls_outstanding = 0;
    bool awaits_all = false;
    Picoseconds busy_ps = 0;  ///< in all steps
  };

  Rank ranks() const { return static_cast<Rank>(gpus_.size()); }

  /// Visits each different call of each group, with how often a step makes it.
  void for_each_call(
      const std::function<void(CommunicatorId, const Call&, std::int64_t)>& visit) const {
    for (const auto& [kind, count] : calls_) {
      const auto& [grouping, collective, bytes] = kind;
      for (Rank index = 0; index < ranks() / step_.groupings[grouping].size; ++index)
        visit(first_groups_[grouping] + index, {collective, bytes}, count);
    }
  }

  void add_groups(const TrainingStep::Grouping& grouping) {
    for (Rank index = 0; index < ranks() / grouping.size; ++index) {
      const Rank first =
          index / grouping.stride * grouping.stride * grouping.size + index % grouping.stride;
      std::vector<HostId> hosts;
      for (Rank member = 0; member < grouping.size; ++member)
        hosts.push_back(options().hosts[first + member * grouping.stride]);
      const CommunicatorId group = add_communicator(std::move(hosts), true);
      if (index == 0) first_groups_.push_back(group);
    }
  }

  void begin() override {
    first_step_ps_ = runtime().now();
    for (Rank rank = 0; rank < ranks(); ++rank) begin_step(rank);
  }

  void begin_step(Rank rank) {
    gpus_[rank].task = 0;
    keep_busy(rank, options().delay_of(rank), [this, rank] { take_task(rank); });
  }

  void take_task(Rank rank) {
    Gpu& gpu = gpus_[rank];
    if (gpu.task < step_.tasks.size())
      return keep_busy(rank, jittered(rank, step_.tasks[gpu.task].compute_ps),
                       [this, rank] { communicate(rank); });
    gpu.awaits_all = gpu.calls_outstanding > 0;
    if (!gpu.awaits_all)
      keep_busy(rank, jittered(rank, step_.update_ps), [this, rank] { end_step(rank); });
  }

  void communicate(Rank rank) {
    Gpu& gpu = gpus_[rank];
    const TrainingStep::Task& task = step_.tasks[gpu.task++];
    if (task.bytes == 0) return take_task(rank);
    const auto [size, stride] = step_.groupings[task.grouping];
    ++gpu.calls_outstanding;
    call(first_groups_[task.grouping] + rank / (size * stride) * stride + rank % stride,
         rank / stride % size, {task.collective, task.bytes}, [this, rank, &gpu, &task] {
           --gpu.calls_outstanding;
           if (!task.overlaps || gpu.awaits_all) take_task(rank);
         });
    if (task.overlaps) take_task(rank);
  }

  void end_step(Rank rank) {
    if (++gpus_[rank].step < steps_) return begin_step(rank);
    all_ranks().arrive(rank, [this] {
      end_ps_ = runtime().now();
      end();
    });
  }

  /// It depends on the rank and step alone, so that two algorithms meet the same stragglers.
  Picoseconds jittered(Rank rank, Picoseconds time_ps) const {
    const double share = Random(jitter_salt_ + gpus_[rank].step * ranks() + rank, "").fraction();
    return time_ps + std::llround(static_cast<double>(time_ps) * jitter_ * share);
  }

  void keep_busy(Rank rank, Picoseconds time_ps, std::function<void()> then) {
    gpus_[rank].busy_ps += time_ps;
    all_ranks().at(rank, all_ranks().now(rank) + time_ps, std::move(then));
  }

  TrainingStep step_;
  std::map<std::tuple<std::size_t, Collective, Bytes>, std::int64_t> calls_;  ///< first by grouping
  std::int64_t steps_;
  double jitter_;
  std::optional<double> cost_per_hour_;
  std::vector<Gpu> gpus_;
  std::uint64_t jitter_salt_;
  std::vector<CommunicatorId> first_groups_;  ///< by grouping
  double compute_ps_ = 0;                     ///< of one GPU in one step
  Picoseconds first_step_ps_ = 0;
  Picoseconds end_ps_ = 0;
};

const Patterns::Shipped kTraining("training", [](SourceContext& context) {
  const Settings& settings = context.settings;
  JobOptions options(context);
  const Picoseconds compute_ps = settings.get(kCompute, context.names);
  const Picoseconds backward_ps =
      std::llround(static_cast<double>(compute_ps) * settings.get(kBackwardShare, context.names));
  const std::int64_t buckets = settings.get(kBuckets, context.names);
  const Bytes element_bytes = options.reduction.format.bytes;
  const Span gradients{0, sized_prototype(context).bytes / element_bytes};
  if (gradients.count < buckets)
    throw ValueError("there are more buckets than gradients",
                     "raise the size, or use fewer buckets");

  TrainingStep step{{{static_cast<Rank>(options.hosts.size())}}, {{compute_ps - backward_ps}}};
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    step.tasks.push_back({Span{0, backward_ps}.block(bucket, buckets).count, Collective::kAllReduce,
                          gradients.block(bucket, buckets).count * element_bytes, 0, true});
  }
  return make_training(context, std::move(options), std::move(step));
});

}  // namespace

std::unique_ptr<Source> make_training(const SourceContext& context, JobOptions options,
                                      TrainingStep step) {
  return std::make_unique<Training>(context, std::move(options), std::move(step));
}

}  // namespace weft
