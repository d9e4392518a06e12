#include "reduction_engine_driver.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

int engine_words_of(const Placement& placement) {
  const int words = placement.rtl.parameter("Words");
  const Bytes vector_bytes = words * kWordBytes;
  if (engine_config_of(placement).width_bytes == vector_bytes) return words;
  throw ValueError(fmt::format("{} was compiled with Words = {}, for {} B at a time",
                               placement.rtl.design().module, words, vector_bytes),
                   fmt::format("set switch.reduction.width = \"{}B\"", vector_bytes));
}

int engine_slots_of(const Placement& placement) {
  const ReductionConfig& config = engine_config_of(placement);
  if (!config.trees || !config.memory_bytes) {
    throw ValueError(fmt::format("{} was compiled with Slots = {}", placement.rtl.design().module,
                                 placement.rtl.parameter("Slots")),
                     "give switch.reduction.trees and switch.reduction.memory limits");
  }
  const std::int64_t packets = *config.memory_bytes / placement.plan.link.framing.mtu_bytes;
  return placement.rtl.capacity(
      "Slots", *config.trees * packets,
      fmt::format("switch.reduction.trees = {} and a switch.reduction.memory of {}", *config.trees,
                  counted(packets, "packet")));
}

std::int64_t engine_vectors_of(const Placement& placement, int words) {
  const std::int64_t vectors =
      count_of(divide_up(placement.plan.link.framing.mtu_bytes, words * kWordBytes));
  placement.rtl.capacity("Vectors", vectors, "packets of link.mtu");
  return vectors;
}

/// Returns one word of a value, or zero beyond the value's end.
std::uint32_t word_in(const std::vector<std::uint8_t>& value, std::int64_t place) {
  const auto first = static_cast<std::size_t>(place * kWordBytes);
  std::uint32_t word = 0;
  if (first < value.size())
    std::memcpy(&word, &value[first], std::min(sizeof word, value.size() - first));
  return word;
}

}  // namespace

ReductionEngineDriver::ReductionEngineDriver(const Placement& placement, OnResult on_result)
    : rtl_(placement.rtl),
      on_result_(std::move(on_result)),
      words_(engine_words_of(placement)),
      offers_(rtl_.capacity("Children", placement.port_count(), "the switch's ports")),
      slots_(engine_slots_of(placement)),
      valid_(child_pin("operand_valid_i", 1, "a flag")),
      slot_(child_pin("operand_slot_i", slots_.size() - 1, "a slot")),
      last_vector_(child_pin("operand_last_vector_i", engine_vectors_of(placement, words_) - 1,
                             "a packet's last vector")),
      last_child_(child_pin("operand_last_child_i", placement.port_count() - 1, "a child")),
      format_(child_pin("operand_format_i", 3, "a format")),
      operation_(child_pin("operand_operation_i", kOperatorNames.size() - 1, "an operator")) {
  const int children = static_cast<int>(offers_.size());
  rtl_.field_bits(ready_, children);
  rtl_.field_bits(data_, children * words_, UINT32_MAX, "a word");
  rtl_.field_bits(result_data_, words_, UINT32_MAX, "a word");
  free_slots_.resize(slots_.size());
  std::iota(free_slots_.begin(), free_slots_.end(), 0);
}

ReductionEngineDriver::ChildPin ReductionEngineDriver::child_pin(const std::string& name,
                                                                 std::uint64_t max,
                                                                 const std::string& what) {
  const Pin pin = rtl_.input(name);
  return {pin, rtl_.field_bits(pin, static_cast<int>(offers_.size()), max, what)};
}

void ReductionEngineDriver::await_start() { rtl_.await(is_idle_); }

ReductionEngineDriver::Job& ReductionEngineDriver::open(Job job) {
  Job& opened = *slotless_.emplace_back(std::make_unique<Job>(std::move(job)));
  grant_slots();
  return opened;
}

void ReductionEngineDriver::add(Job& job, std::size_t child, std::vector<std::uint8_t> value) {
  rtl_.note_work();
  job.operands[child] = {true, std::move(value)};
  --job.operands_missing;
  if (!job.slot) return;
  offers_[child].push_back(&job);
  results_owed_ += job.operands_missing == 0 ? 1 : 0;
}

void ReductionEngineDriver::grant_slots() {
  for (; !slotless_.empty() && !free_slots_.empty();
       slotless_.pop_front(), free_slots_.pop_front()) {
    Job& job = *(slots_[free_slots_.front()] = std::move(slotless_.front()));
    job.slot = free_slots_.front();
    for (std::size_t child = 0; child < job.operands.size(); ++child) {
      if (job.operands[child].has_come) offers_[child].push_back(&job);
    }
    results_owed_ += job.operands_missing == 0 ? 1 : 0;
  }
}

/// Even an empty packet takes one vector.
std::int64_t ReductionEngineDriver::vectors_of(const Job& job) const {
  return std::max<std::int64_t>(1, count_of(divide_up(job.bytes, words_ * kWordBytes)));
}

bool ReductionEngineDriver::has_offer() const {
  return std::any_of(offers_.begin(), offers_.end(),
                     [](const auto& jobs) { return !jobs.empty(); });
}

bool ReductionEngineDriver::has_work() const {
  return !rtl_.has_failed() && (results_owed_ > 0 || is_idle_.get() == 0 || has_offer());
}

void ReductionEngineDriver::run_until(Picoseconds time) {
  while (has_work() && rtl_.next_step_ps() < time) run_cycle();
  if (time != kNever) rtl_.catch_up(time);
}

void ReductionEngineDriver::run_cycle() {
  for (std::size_t child = 0; child < offers_.size(); ++child) {
    if (!offers_[child].empty()) offer(child, *offers_[child].front());
  }
  result_ready_.set(1);
  ++still_cycles_;
  std::unique_ptr<Job> done;
  rtl_.step([&] {
    busy_cycles_ += static_cast<Cycles>(is_combining_.get());
    note_operands_taken();
    if (result_valid_.get() != 0) done = take_result_vector();
  });
  // Any edges that run before the next call must be idle.
  valid_.pin.set(0);
  result_ready_.set(0);

  if (done) {
    --results_owed_;
    free_slots_.push_back(*done->slot);
    grant_slots();
    on_result_(*done, rtl_.next_step_ps());
  }
  if (!has_work()) still_cycles_ = 0;
  if (still_cycles_ >= RtlHarness::kPatienceCycles)
    rtl_.stall_on(has_offer() ? ready_ : results_owed_ > 0 ? result_valid_ : is_idle_);
}

/// Offers a child's next vector. A job in a format that the RTL lacks has no values, so format 0 is
/// used to time it.
void ReductionEngineDriver::offer(std::size_t child, const Job& job) const {
  valid_.set(child, 1);
  slot_.set(child, *job.slot);
  last_vector_.set(child, vectors_of(job) - 1);
  last_child_.set(child, job.operands.size() - 1);
  format_.set(child, format_code_of(job.reduction).value_or(0));
  operation_.set(child, static_cast<std::uint64_t>(job.reduction.op));
  const Job::Operand& operand = job.operands[child];
  for (int word = 0; word < words_; ++word) {
    data_.set_field(static_cast<int>(child) * words_ + word, 32,
                    word_in(operand.value, operand.vectors_given * words_ + word));
  }
}

void ReductionEngineDriver::note_operands_taken() {
  for (std::size_t child = 0; child < offers_.size(); ++child) {
    if (offers_[child].empty() || ready_.field(static_cast<int>(child), 1) == 0) continue;
    still_cycles_ = 0;
    Job& job = *offers_[child].front();
    if (++job.operands[child].vectors_given == vectors_of(job)) offers_[child].pop_front();
  }
}

std::unique_ptr<ReductionEngineDriver::Job> ReductionEngineDriver::take_result_vector() {
  const std::uint64_t slot = result_slot_.get();
  const auto refuse = [&](const std::string& why) {
    rtl_.fail(fmt::format("{} has a result for slot {}, {}", result_valid_.name(), slot, why));
    return nullptr;
  };
  if (slot >= slots_.size() || !slots_[slot]) return refuse("which has no operand");
  Job& job = *slots_[slot];
  const std::int64_t vector = job.vectors_taken++;
  for (std::size_t child = 0; child < job.operands.size(); ++child) {
    if (job.operands[child].vectors_given <= vector)
      return refuse(fmt::format("before it has had vector {} of child {}", vector, child));
  }
  still_cycles_ = 0;
  const bool is_last = job.vectors_taken == vectors_of(job);
  rtl_.expect(result_last_, is_last ? 1 : 0);
  for (int word = 0; word < words_ && job.result.size() < job.expected.size(); ++word) {
    const std::uint64_t value =
        rtl_.decide(result_data_, word, 32, word_in(job.expected, vector * words_ + word));
    for (int byte = 0; byte < 4 && job.result.size() < job.expected.size(); ++byte)
      job.result.push_back(static_cast<std::uint8_t>(value >> 8 * byte));
  }
  return is_last && !rtl_.has_failed() ? std::move(slots_[slot]) : nullptr;
}

}  // namespace weft
