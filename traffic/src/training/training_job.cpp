// The job that takes its ranks through training steps, whichever pattern described them.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/training.hpp>

#include "job.hpp"
#include "pass_cursor.hpp"
#include "step_communicators.hpp"
#include "step_report.hpp"
#include "step_timeline.hpp"

namespace weft {
namespace {

Declaration step_key(const std::string& name, const std::string& default_text,
                     const std::string& description) {
  return declare("traffic.*." + name, default_text, description)
      .when("traffic.*.pattern", {"training", "llm", "file"});
}

const IntegerParameter kSteps =
    step_key("steps", "1", "The number of training steps.").between("1", "1000000");
const RealParameter kJitter = step_key("jitter", "0",
                                       "In each step, each GPU's computing takes longer by a "
                                       "random share of its time, from 0 up to this share.")
                                  .between("0", "100");
const RealParameter kCost =
    step_key("cost_per_hour", "none", "The cost of one GPU per hour, in any currency.")
        .between("0", "1000000000")
        .or_word("none");

const Resource kComputing{Resource::Kind::kCapacity, "its GPU, computing for {}", 200, false};

class Training final : public Job {
 public:
  Training(const SourceContext& context, JobOptions chosen, TrainingStep step)
      : Job(context, std::move(chosen)),
        step_(std::move(step)),
        steps_(context.settings.get(kSteps, context.names)),
        jitter_(context.settings.get(kJitter, context.names)),
        cost_per_hour_(context.settings.find(kCost, context.names)),
        gpus_(options().hosts.size()),
        jitter_salt_(Random(context.fabric.seed, "jitter." + context.names.front()).bits()),
        compute_ps_(checked_mean_compute_ps()),
        communicators_(step_, ranks(), [this](const std::vector<Rank>& members, Parallelism kind) {
          return add_group(members, kind);
        }) {
    for (Gpu& gpu : gpus_) gpu.calls_outstanding.resize(communicators_.groupings().size());
    communicators_.for_each_call([&](CommunicatorId group, const Call& each, double /*count*/) {
      declare_call(group, each, context.fabric);
    });
    end_declarations(context.fabric);
  }

  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& tables) const override {
    Job::report(prefix, metrics, tables);
    if (!has_ended()) return;
    metrics.set(job_time_metric(), in_ns(end_ps_ - start_ps()), prefix);
    step_report().add_to(metrics, prefix);
  }

  std::optional<GpuTimeline> gpu_timeline(Picoseconds end_ps) const override {
    if (timeline_.rows.empty()) return std::nullopt;
    GpuTimeline timeline{fmt::format("step 1 of {}, on {} of {}", with_commas(steps_),
                                     timeline_.rows.size(), counted(ranks(), "GPU")),
                         StepTimeline::activities()};
    std::vector<RowRecorder> rows = timeline_.rows;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Gpu& gpu = gpus_[timeline_.ranks[row]];
      if (gpu.row == nullptr) continue;
      timeline.is_cut_short = !has_ended();
      for (const Inbox& inbox : gpu.inboxes) {
        if (!inbox.is_awaited || inbox.sent_ps.empty()) continue;
        rows[row].enter(StepTimeline::exposed(Parallelism::kPipeline),
                        std::max(gpu.idle_since_ps, inbox.sent_ps.front()));
      }
    }
    RowRecorder::fill(timeline, std::move(rows), has_ended() ? end_ps_ : end_ps);
    return timeline;
  }

  void offer_resources(const BlockReport& report) const override {
    Job::offer_resources(report);
    for (Rank rank = 0; rank < ranks(); ++rank) {
      const Picoseconds ahead_ps =
          std::max<Picoseconds>(0, gpus_[rank].busy_until_ps - report.now());
      report.at_node(options().hosts[rank]).offer(kComputing, gpus_[rank].busy_ps - ahead_ps);
    }
  }

  Findings findings(bool is_idle) const override {
    Findings findings = Job::findings(is_idle);
    if (!has_ended() && !is_idle)
      findings.push_back({"warning", "", "it did not finish its steps, so they are not measured"});
    return findings;
  }

  bool forecast(Picoseconds stop_ps, const DemandSink& note) const override {
    // A step takes at least as long as its computing.
    const double steps =
        std::clamp(static_cast<double>(stop_ps - start_ps()) / std::max(compute_ps_, 1.0), 0.0,
                   static_cast<double>(steps_));
    communicators_.for_each_call([&](CommunicatorId group, const Call& each, double count) {
      forecast_calls(group, each, count * steps, note);
    });
    return true;
  }

  std::vector<std::string> input_warnings() const override { return step_.caveats; }

  std::string description() const override {
    return fmt::format("{} of training on {} ranks, by {}{}", counted(steps_, "step"), ranks(),
                       algorithm_text(), step_.model ? ": " + step_.model->description : "");
  }

 private:
  using Task = TrainingStep::Task;
  using Continuation = void (Training::*)(Rank);

  /// The inputs that come from the neighbouring stage on one side.
  struct Inbox {
    std::int64_t unposted = 0;  ///< the receives of this step that have not been posted
    std::int64_t landed = 0;    ///< the inputs that have arrived and have not been used
    // When each unused input was sent. The sender adds to this, under `sent_times_mutex_`.
    Fifo<Picoseconds> sent_ps;
    bool is_awaited = false;
  };

  struct Gpu {
    std::int64_t step = 0;
    // The index in the pipeline's schedule. It is -1 during the pass before the schedule.
    std::int64_t turn = 0;
    PassCursor cursor;
    std::vector<std::int64_t> calls_outstanding;  ///< by grouping
    std::array<Inbox, 2> inboxes;                 ///< forward and backward
    std::optional<std::size_t> awaited_grouping;
    Continuation after_wait = nullptr;
    Picoseconds idle_since_ps = 0;
    Parallelism last_awaited = Parallelism::kData;
    RowRecorder* row = nullptr;  ///< set during the first step, if the GPU is in the timeline
    // The rest are totals over all steps.
    Picoseconds busy_ps = 0;
    Picoseconds busy_until_ps = 0;
    Picoseconds bubble_ps = 0;
    ByParallelism<Picoseconds> exposed_ps;
  };

  Rank ranks() const { return static_cast<Rank>(gpus_.size()); }
  Rank stage_of(Rank rank) const { return step_.stage_axis().place_of(rank); }
  Parallelism kind_of(std::size_t grouping) const {
    return communicators_.groupings()[grouping].kind;
  }

  // Before the run.

  /// The time for which the mean GPU computes in a step. Throws ValueError if the steps of some GPU
  /// could be too long to simulate.
  double checked_mean_compute_ps() const {
    const double max_load = *std::max_element(step_.expert_loads.begin(), step_.expert_loads.end());
    double mean_ps = 0;
    for (const TrainingStep::Stage& stage : step_.stages) {
      auto stage_ps = static_cast<double>(stage.update_ps);
      step_.for_each_task(stage, [&](const Task& task, double count) {
        stage_ps += static_cast<double>(task.compute_ps) * count;
      });
      const double max_step_ps =
          stage_ps * max_load * (1 + jitter_) + static_cast<double>(options().straggler_delay_ps);
      if (max_step_ps * static_cast<double>(steps_) > 0.5 * kLatestTime)
        throw ValueError("the steps compute for more than 500,000 seconds",
                         "take fewer or shorter ones");
      mean_ps += stage_ps / static_cast<double>(step_.stages.size());
    }
    return mean_ps;
  }

  CommunicatorId add_group(const std::vector<Rank>& members, Parallelism kind) {
    std::vector<HostId> hosts;
    hosts.reserve(members.size());
    for (const Rank rank : members) hosts.push_back(options().hosts[rank]);
    return add_communicator(std::move(hosts), true,
                            kParallelismNames[static_cast<std::size_t>(kind)]);
  }

  // A rank's way through a step.

  void begin() override {
    first_step_ps_ = runtime().now();
    timeline_ = {step_.stage_axis(), ranks(), first_step_ps_};
    for (std::size_t row = 0; row < timeline_.rows.size(); ++row)
      gpus_[timeline_.ranks[row]].row = &timeline_.rows[row];
    for (Rank rank = 0; rank < ranks(); ++rank) begin_step(rank);
  }

  void begin_step(Rank rank) {
    gpus_[rank].turn = -1;
    gpus_[rank].cursor = {step_.stage(stage_of(rank)).before, 0, 1};
    keep_busy(rank, "straggling", options().delay_of(rank), [this, rank] {
      for (const bool is_backward : {false, true}) {
        inbox_of(rank, is_backward).unposted =
            step_.schedule.receive_count(stage_of(rank), is_backward);
        post_receive(rank, is_backward);
      }
      take_task(rank);
    });
  }

  void take_task(Rank rank) {
    const Task* task = gpus_[rank].cursor.next();
    if (task == nullptr) return end_pass(rank);
    Picoseconds compute_ps = task->compute_ps;
    if (task->is_of_experts) {
      compute_ps = std::llround(static_cast<double>(compute_ps) *
                                step_.expert_loads[step_.expert_axis.place_of(rank)]);
    }
    keep_busy(rank, "compute", jittered(rank, compute_ps),
              [this, rank, task] { communicate(rank, *task); });
  }

  void communicate(Rank rank, const Task& task) {
    const StepCommunicators::Membership& membership =
        communicators_.membership(rank, task.grouping);
    if (task.call.bytes > 0) {
      if (task.call.collective == Collective::kSend)
        start_call(rank, task.grouping, membership.incoming, 1, task.call);
      start_call(rank, task.grouping, membership.communicator, membership.place, task.call);
    }
    if (task.waits && gpus_[rank].calls_outstanding[task.grouping] > 0)
      return await_calls(rank, task.grouping, &Training::take_task);
    take_task(rank);
  }

  void end_pass(Rank rank) {
    Gpu& gpu = gpus_[rank];
    const PipelineSchedule& schedule = step_.schedule;
    if (gpu.turn == schedule.turns()) return update_weights(rank);
    const Rank stage = stage_of(rank);
    if (gpu.turn >= 0) {
      if (const auto done = schedule.turn(stage, gpu.turn); schedule.sends(stage, done))
        send_to_stage(rank, done.is_backward);
    }
    if (++gpu.turn == schedule.turns()) {
      gpu.cursor = {step_.stage(stage).after, 0, 1};
      return take_task(rank);
    }
    const PipelineSchedule::Turn turn = schedule.turn(stage, gpu.turn);
    const TrainingStep::Chunk& chunk = step_.stage(stage).chunks[turn.chunk];
    gpu.cursor = {turn.is_backward ? chunk.backward : chunk.forward, turn.microbatch,
                  schedule.microbatches};
    if (!schedule.receives(stage, turn)) return take_task(rank);
    gpu.idle_since_ps = all_ranks().now(rank);
    if (gpu.row != nullptr) gpu.row->enter(StepTimeline::kInBubble, gpu.idle_since_ps);
    inbox_of(rank, turn.is_backward).is_awaited = true;
    take_input(rank, turn.is_backward);
  }

  void update_weights(Rank rank) {
    const std::vector<std::int64_t>& outstanding = gpus_[rank].calls_outstanding;
    for (std::size_t grouping = 0; grouping < outstanding.size(); ++grouping) {
      if (outstanding[grouping] > 0) return await_calls(rank, grouping, &Training::update_weights);
    }
    keep_busy(rank, "optimizer", jittered(rank, step_.stage(stage_of(rank)).update_ps),
              [this, rank] { end_step(rank); });
  }

  void end_step(Rank rank) {
    Gpu& gpu = gpus_[rank];
    if (++gpu.step < steps_) {
      if (gpu.row != nullptr) gpu.row->enter(std::nullopt, all_ranks().now(rank));
      gpu.row = nullptr;
      return begin_step(rank);
    }
    gpu.idle_since_ps = all_ranks().now(rank);
    if (gpu.row != nullptr) {  // this must agree with `step_report`
      gpu.row->enter(step_.schedule.stages > 1 ? StepTimeline::kInBubble
                                               : StepTimeline::exposed(gpu.last_awaited),
                     gpu.idle_since_ps);
    }
    all_ranks().arrive(rank, [this] {
      end_ps_ = runtime().now();
      end();
    });
  }

  /// Adds jitter to a time. The jitter depends only on the rank and the step, so that runs with
  /// different algorithms have the same stragglers.
  Picoseconds jittered(Rank rank, Picoseconds time_ps) const {
    const double share = Random(jitter_salt_ + gpus_[rank].step * ranks() + rank, "").fraction();
    return time_ps + std::llround(static_cast<double>(time_ps) * jitter_ * share);
  }

  StepTimeline::Activity computing_of(Rank rank) const {
    const std::int64_t turn = gpus_[rank].turn;
    if (turn < 0 || turn == step_.schedule.turns()) return StepTimeline::kOtherCompute;
    return step_.schedule.turn(stage_of(rank), turn).is_backward ? StepTimeline::kBackward
                                                                 : StepTimeline::kForward;
  }

  /// The slice for a rank's log. It is called `name`, unless the work is in a microbatch's pass,
  /// which names it instead.
  TimelineSlice slice_of_work(Rank rank, const char* name) const {
    const Gpu& gpu = gpus_[rank];
    TimelineSlice slice{"compute", name, {{"step", gpu.step}}};
    if (computing_of(rank) == StepTimeline::kOtherCompute) return slice;
    const PipelineSchedule::Turn turn = step_.schedule.turn(stage_of(rank), gpu.turn);
    slice.name = turn.is_backward ? "backward" : "forward";
    slice.details.emplace_back("microbatch", turn.microbatch);
    slice.details.emplace_back("stage", stage_of(rank));
    slice.details.emplace_back("chunk", turn.chunk);
    return slice;
  }

  void keep_busy(Rank rank, const char* name, Picoseconds time_ps, std::function<void()> then) {
    if (RankLog* log = log_of(rank); log != nullptr && time_ps > 0) {
      constexpr RankLog::Key kWork = ~RankLog::Key{0};  // no communicator has this id
      log->begin(kWork, slice_of_work(rank, name), all_ranks().now(rank));
      then = [this, rank, log, next = std::move(then)] {
        log->end(kWork, all_ranks().now(rank));
        next();
      };
    }
    if (RowRecorder* row = gpus_[rank].row) row->enter(computing_of(rank), all_ranks().now(rank));
    gpus_[rank].busy_ps += time_ps;
    gpus_[rank].busy_until_ps = all_ranks().now(rank) + time_ps;
    all_ranks().at(rank, gpus_[rank].busy_until_ps, std::move(then));
  }

  // Calls, and waits for them.

  void start_call(Rank rank, std::size_t grouping, CommunicatorId group, Rank place,
                  const Call& made) {
    count_calls(rank, grouping, 1);
    call(group, place, made, [this, rank, grouping] {
      Gpu& gpu = gpus_[rank];
      count_calls(rank, grouping, -1);
      if (gpu.calls_outstanding[grouping] > 0 || gpu.awaited_grouping != grouping) return;
      gpu.awaited_grouping.reset();
      gpu.exposed_ps[gpu.last_awaited] += all_ranks().now(rank) - gpu.idle_since_ps;
      (this->*gpu.after_wait)(rank);
    });
  }

  void count_calls(Rank rank, std::size_t grouping, int change) {
    Gpu& gpu = gpus_[rank];
    gpu.calls_outstanding[grouping] += change;
    if (gpu.row == nullptr) return;
    gpu.row->count_calls(StepTimeline::outstanding(kind_of(grouping)), change,
                         all_ranks().now(rank));
  }

  void await_calls(Rank rank, std::size_t grouping, Continuation then) {
    Gpu& gpu = gpus_[rank];
    gpu.awaited_grouping = grouping;
    gpu.after_wait = then;
    gpu.last_awaited = kind_of(grouping);
    gpu.idle_since_ps = all_ranks().now(rank);
    if (gpu.row != nullptr)
      gpu.row->enter(StepTimeline::exposed(gpu.last_awaited), gpu.idle_since_ps);
  }

  // Transfers between stages. A stage uses its inputs in the order in which its neighbour sends
  // them.

  Inbox& inbox_of(Rank rank, bool is_backward) { return gpus_[rank].inboxes[is_backward ? 1 : 0]; }

  void send_to_stage(Rank rank, bool is_backward) {
    const std::size_t grouping = communicators_.pipeline_grouping(is_backward);
    {
      const std::lock_guard lock(sent_times_mutex_);
      inbox_of(communicators_.next_in_ring(grouping, rank), is_backward)
          .sent_ps.push(all_ranks().now(rank));
    }
    start_call(rank, grouping, communicators_.membership(rank, grouping).communicator, 0,
               communicators_.boundary_send());
  }

  /// One receive is always posted, so that a send need not wait for the receiver's computing.
  void post_receive(Rank rank, bool is_backward) {
    Inbox& inbox = inbox_of(rank, is_backward);
    if (inbox.unposted == 0) return;
    --inbox.unposted;
    const std::size_t grouping = communicators_.pipeline_grouping(is_backward);
    call(communicators_.membership(rank, grouping).incoming, 1, communicators_.boundary_send(),
         [this, rank, is_backward, &inbox] {
           ++inbox.landed;
           post_receive(rank, is_backward);
           take_input(rank, is_backward);
         });
  }

  /// The wait for an input counts as a bubble until the input is sent, and as exposed time from
  /// then on.
  void take_input(Rank rank, bool is_backward) {
    Inbox& inbox = inbox_of(rank, is_backward);
    if (!inbox.is_awaited || inbox.landed == 0) return;
    inbox.is_awaited = false;
    --inbox.landed;
    Gpu& gpu = gpus_[rank];
    std::unique_lock lock(sent_times_mutex_);
    const Picoseconds exposed_from_ps = std::max(gpu.idle_since_ps, inbox.sent_ps.pop());
    lock.unlock();
    if (gpu.row != nullptr)
      gpu.row->enter(StepTimeline::exposed(Parallelism::kPipeline), exposed_from_ps);
    gpu.bubble_ps += exposed_from_ps - gpu.idle_since_ps;
    gpu.exposed_ps[Parallelism::kPipeline] += all_ranks().now(rank) - exposed_from_ps;
    take_task(rank);
  }

  /// A GPU that ends before the job does spends the rest in its pipeline's bubble. Without a
  /// pipeline, the other GPUs are still in the call that this GPU last waited for, so the rest
  /// counts as exposed to that call.
  StepReport step_report() const {
    StepReport sums{ranks(), ratio(end_ps_ - first_step_ps_, steps_), compute_ps_};
    const auto mean = [this](Picoseconds time_ps) { return ratio(time_ps, steps_ * ranks()); };
    for (const Gpu& gpu : gpus_) {
      sums.compute_ps += mean(gpu.busy_ps);
      sums.bubble_ps += mean(gpu.bubble_ps);
      for (std::size_t kind = 0; kind < kParallelismNames.size(); ++kind)
        sums.exposed_ps.amounts[kind] += mean(gpu.exposed_ps.amounts[kind]);
      (step_.schedule.stages > 1 ? sums.bubble_ps : sums.exposed_ps[gpu.last_awaited]) +=
          mean(end_ps_ - gpu.idle_since_ps);
    }
    communicators_.for_each_communicator([&](CommunicatorId group, Parallelism kind) {
      sums.moved_bytes[kind] += ratio(moved_bytes(group), steps_);
    });
    sums.cost_per_hour = cost_per_hour_;
    sums.model = step_.model;
    return sums;
  }

  TrainingStep step_;
  std::int64_t steps_;
  double jitter_;
  std::optional<double> cost_per_hour_;
  std::vector<Gpu> gpus_;
  std::uint64_t jitter_salt_;
  double compute_ps_;  ///< of the mean GPU in one step
  StepCommunicators communicators_;
  std::mutex sent_times_mutex_;
  StepTimeline timeline_;
  Picoseconds first_step_ps_ = 0;
  Picoseconds end_ps_ = 0;
};

}  // namespace

std::optional<double> gpu_cost_per_hour(const Settings& settings, const std::string& name) {
  return settings.find(kCost, {name});
}

std::unique_ptr<Source> make_training(const SourceContext& context, JobOptions options,
                                      TrainingStep step) {
  return std::make_unique<Training>(context, std::move(options), std::move(step));
}

}  // namespace weft
