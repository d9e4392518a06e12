#include "rtl_instance.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <weft/base/error.hpp>
#include <weft/sim/scheduler.hpp>

#include "scratch_file.hpp"

namespace weft {

void RtlInstance::set_clock(const Pin& pin, Hertz frequency) {
  note_driven(pin);
  if (const auto known = find_clock(pin.name())) {
    clocks_[*known] = {clocks_[*known].pin, frequency};
  } else if (clocks_.size() < std::numeric_limits<ClockMask>::digits) {
    clocks_.push_back({pin, frequency});
  } else {
    throw ValueError(fmt::format("{} has more than {} clocks", design().module, clocks_.size()),
                     "join some of them in a wrapper module");
  }
  find_next_edge();
}

void RtlInstance::set_reset(const Pin& active_low) {
  note_driven(active_low);
  const auto is_same = [&](const Pin& pin) { return pin.name() == active_low.name(); };
  resets_.erase(std::remove_if(resets_.begin(), resets_.end(), is_same), resets_.end());
  resets_.push_back(active_low);
}

std::optional<std::size_t> RtlInstance::find_clock(const std::string& own) const {
  for (std::size_t place = 0; place < clocks_.size(); ++place) {
    if (clocks_[place].pin.name() == own) return place;
  }
  return std::nullopt;
}

bool RtlInstance::is_reset(const std::string& own) const {
  return std::any_of(resets_.begin(), resets_.end(),
                     [&](const Pin& pin) { return pin.name() == own; });
}

void RtlInstance::reset(const Scheduler& scheduler, Cycles cycles) {
  scheduler_ = &scheduler;
  std::vector<Pin> clock_pins;
  Picoseconds end_ps = 0;
  double edges_per_cycle = 0;
  for (const ClockInput& input : clocks_) {
    clock_pins.push_back(input.pin);
    end_ps = std::max(end_ps, input.clock.time_of(input.next_edge - 1 + cycles));
    edges_per_cycle += input.frequency == frequency() ? 0 : ratio(input.frequency, frequency());
  }
  if (window_cycles_ > 0 && !recorder_) {
    const auto more_edges = edges_per_cycle * static_cast<double>(window_cycles_);
    recorder_.emplace(design(), instance(), clock_pins,
                      window_cycles_ + static_cast<std::int64_t>(more_edges));
  }
  for (const Pin& pin : resets_) pin.set(0);
  while (time_ps_ < end_ps && !failure_) tick();
  for (const Pin& pin : resets_) pin.set(UINT64_MAX);
}

void RtlInstance::settle() {
  if (failure_) return;
  try {
    instance().evaluate();
  } catch (const DesignHalted& halt) {
    fail(halt.what());
  }
}

void RtlInstance::run_edge() {
  if (failure_) return;
  if (recorder_) recorder_->note_edge(next_edge_ps_, rising_);
  time_ps_ = next_edge_ps_;
  cycles_run_ += static_cast<std::int64_t>(rising_ & 1U);
  for (ClockInput& input : clocks_) {
    if (input.next_edge_ps == time_ps_) input.go_to(input.next_edge + 1);
  }
  drive_rising_clocks(UINT64_MAX);
  settle();
  drive_rising_clocks(0);
  find_next_edge();
}

void RtlInstance::tick() {
  for (const std::int64_t before = cycles_run_; cycles_run_ == before && !failure_;) {
    settle();
    run_edge();
  }
}

void RtlInstance::skip_to(Picoseconds time) {
  for (ClockInput& input : clocks_) {
    if (input.next_edge_ps < time) input.go_to(count_of(input.clock.edge_at_or_after(time)));
  }
  find_next_edge();
}

void RtlInstance::fail(const std::string& message) {
  if (failure_) return;
  failure_ = {cycle(), scheduler_ == nullptr ? 0 : scheduler_->now(), message, ""};
  if (!recorder_) return;
  failure_->waveform =
      bytes_written_by([&](const auto& path) { recorder_->write_waveform(path, next_edge_ps_); });
}

void RtlInstance::stall(const std::string& message) {
  if (failure_) return;
  fail(message);
  if (failure_) failure_->is_stall = true;
}

std::string RtlInstance::coverage() const {
  if (!design().has_coverage) return "";
  return bytes_written_by([&](const auto& path) { instance().write_coverage(path); });
}

void RtlInstance::find_next_edge() {
  next_edge_ps_ = kNever;
  for (std::size_t place = 0; place < clocks_.size(); ++place) {
    const Picoseconds edge_ps = clocks_[place].next_edge_ps;
    if (edge_ps < next_edge_ps_) rising_ = 0;
    next_edge_ps_ = std::min(next_edge_ps_, edge_ps);
    if (edge_ps == next_edge_ps_) rising_ |= ClockMask{1} << place;
  }
}

void RtlInstance::drive_rising_clocks(std::uint64_t level) const {
  for (ClockMask rest = rising_; rest != 0; rest &= rest - 1)
    clocks_[__builtin_ctzll(rest)].pin.set(level);
}

}  // namespace weft
