#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/link/device.hpp>
#include <weft/sim/timer.hpp>

#include "reduction_engine_driver.hpp"
#include "rtl_table.hpp"

namespace weft {
namespace {

/// Refuses the settings that would have no effect on the RTL.
void check_engine_keys(const Placement& placement) {
  const ReductionConfig& config = engine_config_of(placement);
  const Design& design = placement.rtl.design();
  if (design.latency_cycles != 0) {
    throw ValueError("a reduction engine's handshakes show its latency, and cannot lag",
                     "remove its LATENCY in CMake");
  }
  if (config.alus != 1)
    throw ValueError(design.module + " is one unit for all trees", "set switch.reduction.alus = 1");
  if (!placement.rtl.replaces()) return;
  if (config.stuck_bit) {
    throw ValueError("switch.reduction.stuck_bit is a fault of the model's ALU, which is replaced",
                     R"(remove the key, or set mode = "shadow")");
  }
  for (const std::string& name : placement.settings.names_in("rtl")) {
    const RtlTable table(placement.settings, name);
    if (table.design().block != "reduction_alu" ||
        table.device(placement.plan.topology) != placement.node)
      continue;
    throw ValueError(
        fmt::format("{} has its own ALUs, so rtl.{} would have no effect", design.module, name),
        "remove one of the two tables");
  }
}

/// Runs RTL as a switch's reduction combiner. Each operand goes both to the model's combiner and to
/// the RTL. The mode chooses whose results the engine gets.
///
/// In `replace` mode, each cycle in which the RTL has work is an event. In `shadow` mode nothing
/// waits for the RTL, so it catches up only at each operand and at the end of the run.
class ReductionEngineTransactor final : public Transactor,
                                        private ReductionCombiner,
                                        private CombinerOwner,
                                        private Actor {
 public:
  explicit ReductionEngineTransactor(const Placement& placement)
      : rtl_(placement.rtl),
        driver_(placement, [this](Job& job, Picoseconds time) { on_rtl_result(job, time); }) {
    check_engine_keys(placement);
    check_reductions(placement.settings);
  }

  void attach(NodeModule& device) override {
    engine_ = &engine_of(device);
    model_ = std::make_unique<AluCombiner>(engine_->alu(), static_cast<CombinerOwner&>(*this));
    engine_->substitute(*this);
    scheduler_ = &dynamic_cast<Device&>(device).scheduler();
    if (rtl_.replaces()) actor_ = scheduler_->add(*this, EventPhase::kModules);
    driver_.await_start();
  }

  void finish() override {
    if (!rtl_.replaces()) driver_.run_until(kNever);
  }

  std::optional<std::string> warning() const override {
    if (!rtl_.has_worked()) return std::nullopt;
    std::vector<std::string> remarks;
    if (!has_values_) remarks.emplace_back(kTimedWithZeros);
    if (worst_gap_ps_ != 0) {
      remarks.push_back(fmt::format(
          "had a result {} {} than switch.reduction's depth, interval_cycles and loop_cycles give",
          format_duration(worst_gap_ps_), was_later_ ? "later" : "sooner"));
    }
    if (remarks.empty()) return std::nullopt;
    return fmt::format("{}", fmt::join(remarks, "; and it "));
  }

 private:
  using Job = ReductionEngineDriver::Job;

  struct Tree {
    Reduction reduction;
    std::size_t children;
    std::map<std::int64_t, Job*> jobs{};  ///< by index
  };

  /// The RTL's time for a result may differ from the model's by this fraction without a warning.
  static constexpr double kTolerance = 0.05;

  void open(TreeId tree, const Reduction& reduction, std::size_t children) override {
    model_->open(tree, reduction, children);
    trees_.insert_or_assign(tree, Tree{reduction, children});
  }

  /// The RTL frees a slot only by finishing its job, so it is given zeros for the missing operands.
  void close(TreeId tree) override {
    driver_.run_until(rtl_.now());
    model_->close(tree);
    for (const auto& [index, job] : trees_.at(tree).jobs) {
      for (std::size_t child = 0; child < job->operands.size(); ++child) {
        if (!job->operands[child].has_come) driver_.add(*job, child, {});
      }
    }
    trees_.erase(tree);
    schedule_next_edge();
  }

  void add(Operand operand, Picoseconds now) override {
    driver_.run_until(now);
    Tree& tree = trees_.at(operand.tree);
    if (!operand.value.empty() && !format_code_of(tree.reduction))
      rtl_.fail(fmt::format("the RTL has no format {}", tree.reduction.format.name));
    schedule_next_edge();
    if (!rtl_.has_failed()) {
      Job*& job = tree.jobs[operand.index];
      if (job == nullptr) {
        job = &driver_.open({operand.tree, operand.index, tree.reduction, operand.bytes,
                             std::vector<Job::Operand>(tree.children)});
      }
      has_values_ = has_values_ || !operand.value.empty();
      driver_.add(*job, operand.child, operand.value);
      schedule_next_edge();
    }
    model_->add(std::move(operand), now);
  }

  Picoseconds busy_ps() const override {
    return rtl_.replaces() ? rtl_.duration_of(driver_.busy_cycles()) : model_->busy_ps();
  }

  /// Receives a result from the model's combiner.
  void on_result(Result result) override {
    if (!rtl_.has_failed()) {
      Job& job = *trees_.at(result.tree).jobs.at(result.index);
      job.expected = result.value;
      job.filled_ps = rtl_.now();
      job.expected_ps = result.ready_ps;
      if (rtl_.replaces()) return;
    }
    engine_->on_result(std::move(result));
  }

  void on_rtl_result(Job& job, Picoseconds ready_ps) {
    const auto tree = trees_.find(job.tree);
    if (job.expected_ps != kNever) compare_times(job, ready_ps);
    if (tree == trees_.end()) return;
    tree->second.jobs.erase(job.index);
    if (rtl_.replaces()) engine_->on_result({job.tree, job.index, ready_ps, std::move(job.result)});
  }

  /// Records how far the RTL's time for a result is from the model's. One cycle per child is
  /// allowed, because an operand may wait a cycle for each other child's operand to be tracked.
  void compare_times(const Job& job, Picoseconds ready_ps) {
    const Picoseconds gap_ps = std::max(ready_ps - job.expected_ps, job.expected_ps - ready_ps);
    const Picoseconds excess_ps =
        gap_ps - rtl_.duration_of(static_cast<Cycles>(job.operands.size()));
    if (gap_ps <= worst_gap_ps_ ||
        ratio(excess_ps, std::max<Picoseconds>(1, job.expected_ps - job.filled_ps)) <= kTolerance)
      return;
    worst_gap_ps_ = gap_ps;
    was_later_ = ready_ps > job.expected_ps;
  }

  void on_events(Picoseconds now, const std::vector<Event>& /*events*/) override {
    timer_.ring(now);
    driver_.run_until(now + 1);
    schedule_next_edge();
  }

  /// Schedules the next cycle. If the RTL has failed, the model's results are used until the run
  /// stops.
  void schedule_next_edge() {
    if (!rtl_.replaces()) return;
    if (driver_.has_work() && timer_.arm(rtl_.next_step_ps()))
      scheduler_->schedule({rtl_.next_step_ps(), actor_});
    if (!rtl_.has_failed()) return;
    for (auto& [id, tree] : trees_) {
      for (const auto& [index, job] : std::exchange(tree.jobs, {})) {
        if (job->expected_ps == kNever) continue;
        engine_->on_result({id, index, std::max(job->expected_ps, rtl_.now() + 1), job->expected});
      }
    }
  }

  RtlHarness& rtl_;
  ReductionEngineDriver driver_;
  ReductionEngine* engine_ = nullptr;
  std::unique_ptr<AluCombiner> model_;
  Scheduler* scheduler_ = nullptr;
  ActorId actor_ = 0;
  Timer timer_;
  std::map<TreeId, Tree> trees_;
  Picoseconds worst_gap_ps_ = 0;  ///< the largest difference that exceeded the tolerance
  bool was_later_ = false;
  bool has_values_ = false;
};

const Transactors::Shipped kReductionEngineTransactor("reduction_engine",
                                                      make_transactor<ReductionEngineTransactor>);

}  // namespace
}  // namespace weft
