#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

#include "reduction_rtl.hpp"

namespace weft {
namespace {

constexpr int kStages = 3;

/// Runs RTL as the ALU of a switch's reduction engine. The design may be narrower than the model's
/// ALU. The one instance then does the work of each slice of that ALU in turn.
class ReductionAluTransactor final : public Transactor {
 public:
  explicit ReductionAluTransactor(const Placement& placement)
      : rtl_(placement.rtl),
        words_(rtl_.parameter("Words")),
        device_clock_(placement.switch_config().reduction.clock) {
    const ReductionConfig& config = engine_config_of(placement);
    const std::string& module = rtl_.design().module;
    if (config.width_bytes.value_or(0) % vector_bytes() != 0) {
      throw ValueError(fmt::format("{} was compiled for {} B at a time", module, vector_bytes()),
                       "make switch.reduction.width a multiple of that");
    }
    if (const int cycles = kStages + rtl_.design().latency_cycles;
        config.depth_cycles < cycles && !rtl_.replaces()) {
      throw ValueError(fmt::format("{} takes {}", module, counted(cycles, "cycle")),
                       "raise switch.reduction.depth to that");
    }
    check_reductions(placement.settings);
    for (const Pin* pin : {&a_, &b_, &result_}) rtl_.field_bits(*pin, words_, UINT32_MAX, "a word");
    rtl_.input("result_ready_i").set(1);
  }

  void attach(NodeModule& device) override {
    ReductionAlu::Timing timing;
    if (rtl_.replaces()) timing = [this](Cycles beats) { return pace_of(beats); };
    engine_of(device).alu().substitute([this](const auto&... arguments) { fold(arguments...); },
                                       timing);
  }

  std::optional<std::string> warning() const override {
    if (has_folded_ || !rtl_.has_worked()) return std::nullopt;
    return kTimedWithZeros;
  }

 private:
  /// The cycles that the RTL has spent on vectors since the last packet was timed.
  struct Tally {
    std::int64_t vectors = 0;
    std::int64_t offering = 0;  ///< cycles in which a vector was offered
    std::int64_t gaps = 0;      ///< pairs of consecutive vectors in a stream
    // The cycles between the two vectors of those pairs, in all.
    std::int64_t in_gaps = 0;
    std::int64_t latency = 0;  ///< the maximum latency of a stream's last vector
  };

  Bytes vector_bytes() const { return words_ * kWordBytes; }

  /// Offers a vector in every cycle, and takes each result when it comes.
  template <class Put, class Take>
  void stream(std::int64_t vectors, Put put, Take take) {
    rtl_.catch_up();
    rtl_.note_work();
    std::int64_t in = 0;
    std::int64_t taken_at = 0;
    std::int64_t moved_at = rtl_.cycle();
    for (std::int64_t out = 0; out < vectors && !rtl_.has_failed();) {
      const bool offers = in < vectors;
      operands_valid_.set(offers ? 1 : 0);
      if (offers) put(in);
      bool is_taken = false;
      rtl_.step([&] { is_taken = offers && operands_ready_.get() != 0; });
      tally_.offering += offers ? 1 : 0;
      if (is_taken) {
        if (in++ > 0) tally_.in_gaps += rtl_.cycle() - taken_at;
        moved_at = taken_at = rtl_.cycle();
      }
      if (out == in) rtl_.expect(result_valid_, 0);
      if (result_valid_.get() != 0 && !rtl_.has_failed()) {
        take(out++);
        moved_at = rtl_.cycle();
      }
      if (rtl_.cycle() - moved_at >= RtlHarness::kPatienceCycles)
        rtl_.stall_on(out == in ? operands_ready_ : result_valid_);
    }
    operands_valid_.set(0);
    tally_.vectors += vectors;
    tally_.gaps += vectors - 1;
    tally_.latency = std::max(tally_.latency, moved_at - taken_at + 1);
  }

  /// Returns the timing that the RTL showed for the last packet. If the packet has no values, or
  /// too few to show an interval, the RTL is timed on zeros.
  ReductionAlu::Pace pace_of(Cycles beats) {
    if (tally_.gaps <= 0) {
      for (const Pin* pin : {&a_, &b_, &format_, &operation_}) pin->set(0);
      stream(
          std::max<std::int64_t>(count_of(beats), 2), [](std::int64_t) {}, [](std::int64_t) {});
    }
    const Tally tally = std::exchange(tally_, {});
    if (rtl_.has_failed()) return {1, 0};
    // The first ratio is exact for a steady interval. The second includes the wait for the first
    // vector.
    const double interval =
        std::max(ratio(tally.in_gaps, tally.gaps), ratio(tally.offering, tally.vectors));
    const BlockClocks& clocks = rtl_.clocks();
    return {interval * ratio(clocks.nominal, clocks.own),
            rtl_.duration_of(tally.latency) - Clock(clocks.nominal).min_duration(kStages) +
                device_clock_.min_duration(kStages)};
  }

  void fold(const Reduction& reduction, std::uint8_t* accumulator, const std::uint8_t* operand,
            Bytes bytes) {
    const Bytes vectors = divide_up(bytes, vector_bytes());
    const auto words_of = [&](const std::uint8_t* data) {
      std::vector<std::uint32_t> words(static_cast<std::size_t>(vectors * words_));
      std::memcpy(words.data(), data, static_cast<std::size_t>(bytes));
      return words;
    };
    const std::vector<std::uint32_t> a = words_of(accumulator);
    const std::vector<std::uint32_t> b = words_of(operand);
    reduction.fold(accumulator, operand, bytes);
    std::vector<std::uint32_t> results = words_of(accumulator);

    const auto code = format_code_of(reduction);
    if (!code) return rtl_.fail(fmt::format("the RTL has no format {}", reduction.format.name));
    format_.set(*code);
    operation_.set(static_cast<std::uint64_t>(reduction.op));
    const auto put = [&](std::int64_t vector) {
      for (int word = 0; word < words_; ++word) {
        a_.set_field(word, 32, a[vector * words_ + word]);
        b_.set_field(word, 32, b[vector * words_ + word]);
      }
    };
    const auto take = [&](std::int64_t vector) {
      for (int word = 0; word < words_; ++word) {
        std::uint32_t& result = results[vector * words_ + word];
        result = static_cast<std::uint32_t>(rtl_.decide(result_, word, 32, result));
      }
    };
    if (vectors > 0) stream(count_of(vectors), put, take);
    has_folded_ = true;
    std::memcpy(accumulator, results.data(), static_cast<std::size_t>(bytes));
  }

  RtlHarness& rtl_;
  int words_;
  Clock device_clock_;
  Tally tally_;
  bool has_folded_ = false;
  Pin operands_valid_ = rtl_.input("operands_valid_i");
  Pin operands_ready_ = rtl_.output("operands_ready_o");
  Pin format_ = rtl_.input("format_i", 3, "a format");
  Pin operation_ = rtl_.input("operation_i", kOperatorNames.size() - 1, "an operator");
  Pin a_ = rtl_.input("a_i");
  Pin b_ = rtl_.input("b_i");
  Pin result_valid_ = rtl_.output("result_valid_o");
  Pin result_ = rtl_.output("result_o");
};

const Transactors::Shipped kReductionAluTransactor("reduction_alu",
                                                   make_transactor<ReductionAluTransactor>);

}  // namespace
}  // namespace weft
