#include <algorithm>
#include <optional>

#include <weft/rtl/reduction_engine.hpp>

#include "host_arithmetic.hpp"
#include "lockstep.hpp"

namespace weft::test::reduction_engine_bench {
namespace {

using Words = std::vector<std::uint32_t>;

/// A packet that has a slot.
struct Job {
  AluFormat format;
  AluOperation operation;
  int vectors;
  std::vector<Words> operands;  ///< by child
  std::vector<int> given;       ///< vectors, by child
  std::vector<int> arrivals{};  ///< the children, as they began
  int taken = 0;

  int children() const { return static_cast<int>(operands.size()); }

  /// The expected result, when the children's operands are combined in the order of `child_at`.
  template <class ChildAt>
  std::uint32_t result(int word, ChildAt child_at) const {
    std::uint32_t sum = operands[child_at(0)][word];
    for (int place = 1; place < children(); ++place)
      sum = alu_result(format, operation, sum, operands[child_at(place)][word]);
    return sum;
  }
};

/// Each child sends its operands to the waiting slots in its own order, with gaps inside an
/// operand. The slots differ in their children, length, format and operation. The output is
/// sometimes not ready.
class Stimulus {
 public:
  explicit Stimulus(Lockstep& bench) : bench_(bench) {}

  void run() {
    while (bench_.next_cycle()) {
      if (bench_.was_reset()) {
        slots_.assign(bench_.parameter("Slots"), std::nullopt);
        inputs_.assign(children_, {});
      }
      auto& slot = slots_[bench_.below(slots_.size())];
      if (!slot && bench_.sometimes(0)) slot = make_job();
      for (int child = 0; child < children_; ++child) offer(child);
      bench_["result_ready_i"].set(bench_.sometimes(1));
      bench_.settle();
      check_progress();
      if (bench_["result_valid_o"].get() != 0 && bench_["result_ready_i"].get() != 0) take_result();
      for (int child = 0; child < children_; ++child) note_taken(child);
    }
  }

 private:
  struct Input {
    std::optional<int> slot{};
    bool is_offering = false;
  };

  Job make_job() {
    const int children = children_ - static_cast<int>(bench_.up_to(children_ - 1));
    Job job{static_cast<AluFormat>(bench_.below(4)),
            bench_.chance(0.6) ? kSum : static_cast<AluOperation>(bench_.below(6)),
            1 + static_cast<int>(bench_.up_to(bench_.parameter("Vectors") - 1)),
            std::vector<Words>(children), std::vector<int>(children)};
    for (int word = 0; word < job.vectors * words_; ++word) {
      for (int child = 0; child < children; child += 2) {
        const auto [a, b] = alu_operands(job.format, random_);
        job.operands[child].push_back(a);
        if (child + 1 < children) job.operands[child + 1].push_back(b);
      }
    }
    return job;
  }

  /// Drives a child's input. The fields that count only with a first vector are random with the
  /// others.
  void offer(int child) {
    Input& input = inputs_[child];
    if (input.is_offering) return;
    for (std::size_t tries = 0; tries < slots_.size() && !input.slot; ++tries) {
      const auto slot = static_cast<int>(bench_.below(slots_.size()));
      const auto& job = slots_[slot];
      if (job && child < job->children() && job->given[child] == 0) input.slot = slot;
    }
    input.is_offering = input.slot && (bench_.sometimes(2 + child % 6) || bench_.chance(0.1));
    bench_["operand_valid_i"].set_field(child, 1, input.is_offering ? 1 : 0);
    if (!input.is_offering) return;

    const Job& job = *slots_[*input.slot];
    const auto set = [&](const char* port, int value) {
      const Pin& pin = bench_[port];
      pin.set_field(child, pin.width() / children_, job.given[child] == 0 ? value : random_.bits());
    };
    set("operand_slot_i", *input.slot);
    set("operand_last_vector_i", job.vectors - 1);
    set("operand_last_child_i", job.children() - 1);
    set("operand_format_i", job.format);
    set("operand_operation_i", job.operation);
    for (int word = 0; word < words_; ++word) {
      bench_["operand_data_i"].set_field(child * words_ + word, 32,
                                         job.operands[child][job.given[child] * words_ + word]);
    }
  }

  void note_taken(int child) {
    Input& input = inputs_[child];
    if (!input.is_offering) return;
    const bool is_ready = bench_["operand_ready_o"].field(child, 1) != 0;
    bench_.cover("an operand that is refused at work",
                 !is_ready && bench_["is_combining_o"].get() != 0);
    if (!is_ready) return;
    Job& job = *slots_[*input.slot];
    if (job.given[child] == 0) job.arrivals.push_back(child);
    input.is_offering = false;
    if (++job.given[child] == job.vectors) input.slot.reset();
  }

  void take_result() {
    auto& job = slots_.at(bench_["result_slot_o"].get());
    bench_.require(job && *std::min_element(job->given.begin(), job->given.end()) > job->taken,
                   "a result has all of its operands");
    for (int word = 0; word < words_; ++word) {
      const int place = job->taken * words_ + word;
      const std::uint32_t in_order = job->result(place, [](int child) { return child; });
      bench_.require(bench_["result_data_o"].field(word, 32) == in_order,
                     "the host has that result");
      bench_.cover("a sum that would differ in the order of arrival",
                   job->result(place, [&](int nth) { return job->arrivals[nth]; }) != in_order);
    }
    bench_.cover("a result that starts before its operands have ended",
                 *std::min_element(job->given.begin(), job->given.end()) < job->vectors);
    bench_.cover("several passes", job->children() > alus_);
    bench_.cover("one child", job->children() == 1);
    const bool is_last = ++job->taken == job->vectors;
    bench_.require((bench_["result_last_o"].get() != 0) == is_last, "a result has its length");
    if (is_last) job.reset();
  }

  /// A slot that has all of its operands must produce its result, unless an earlier slot is waiting
  /// for a vector.
  void check_progress() {
    const auto has_begun = [](const auto& job) {
      return job && job->arrivals.size() == job->operands.size();
    };
    const bool is_owed = std::any_of(slots_.begin(), slots_.end(), has_begun);
    bench_.require(!is_owed || bench_["is_idle_o"].get() == 0, "it is not idle with a full slot");
    const bool is_filling = std::any_of(inputs_.begin(), inputs_.end(),
                                        [](const Input& input) { return input.slot.has_value(); });
    const bool is_valid = bench_["result_valid_o"].get() != 0;
    still_cycles_ = is_owed && !is_filling && !is_valid ? still_cycles_ + 1 : 0;
    bench_.require(still_cycles_ <= slot_cycles_, "no result is lost");

    const bool is_held = is_valid && bench_["result_ready_i"].get() == 0 && !is_filling &&
                         bench_["is_combining_o"].get() != 0;
    held_cycles_ = is_held ? held_cycles_ + 1 : 0;
    bench_.cover("results that hold up the passes", held_cycles_ > 3 * slot_cycles_);
    bench_.cover("an idle engine", bench_["is_idle_o"].get() != 0);
  }

  Lockstep& bench_;
  int children_ = bench_.parameter("Children");
  int words_ = bench_.parameter("Words");
  int alus_ = bench_.parameter("Alus");
  /// The maximum cycles for one slot: its passes, and the latency.
  int slot_cycles_ =
      (children_ + alus_ - 1) / alus_ * std::max(bench_.parameter("Vectors"), 3 * alus_ + 4) +
      3 * alus_ + 10;
  Random random_{bench_.below(UINT64_MAX), "operands"};
  std::vector<std::optional<Job>> slots_;
  std::vector<Input> inputs_;  ///< by child
  int still_cycles_ = 0;
  int held_cycles_ = 0;
};

const Bench<rtl::ReductionEngine, WEFT_REDUCTION_ENGINE_VARIANTS> kBench(
    "reduction_engine", [](Lockstep& bench) { Stimulus(bench).run(); },
    [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.operand_valid_i, b.operand_ready_o, b.operand_slot_i,
                      b.operand_last_vector_i, b.operand_last_child_i, b.operand_format_i,
                      b.operand_operation_i, b.operand_data_i, b.result_valid_o, b.result_ready_i,
                      b.result_slot_o, b.result_last_o, b.result_data_o, b.is_combining_o,
                      b.is_idle_o);
    });

}  // namespace
}  // namespace weft::test::reduction_engine_bench
