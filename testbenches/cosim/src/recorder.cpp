#include "recorder.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace weft {
namespace {

constexpr std::uint64_t kCyclePs = 1'000;

/// The live instance has printed it all already.
struct Muted {
  Muted() { Instance::is_muted() = true; }
  Muted(const Muted&) = delete;
  Muted& operator=(const Muted&) = delete;
  ~Muted() { Instance::is_muted() = false; }
};

std::vector<Pin> inputs_among(std::vector<Pin> pins) {
  pins.erase(
      std::remove_if(pins.begin(), pins.end(), [](const Pin& pin) { return !pin.is_input(); }),
      pins.end());
  return pins;
}

}  // namespace

Recorder::Recorder(const Design& design, Instance& live, const std::string& clock,
                   std::int64_t window_cycles)
    : echo_(design.instantiate()),
      live_inputs_(inputs_among(live.pins())),
      echo_inputs_(inputs_among(echo_->pins())),
      echo_clock_(*echo_->find_pin(clock)),
      window_cycles_(window_cycles) {
  for (const Pin& pin : live_inputs_) input_bytes_ += pin.byte_count();
}

void Recorder::note_cycle() {
  if (cycles_ >= window_cycles_) {
    replay(cycles_ - window_cycles_);
  } else {
    ring_.resize(ring_.size() + input_bytes_);
  }
  std::uint8_t* inputs = inputs_of(cycles_++);
  for (const Pin& pin : live_inputs_) inputs = std::copy_n(pin.bytes(), pin.byte_count(), inputs);
}

void Recorder::write_waveform(const std::string& path) {
  echo_->open_waveform(path);
  std::uint64_t time_ps = 0;
  try {
    for (std::int64_t cycle = std::max<std::int64_t>(0, cycles_ - window_cycles_); cycle < cycles_;
         ++cycle) {
      time_ps = static_cast<std::uint64_t>(cycle + 1) * kCyclePs;
      replay(cycle);
    }
    for (std::size_t i = 0; i < live_inputs_.size(); ++i) {
      std::memcpy(echo_inputs_[i].bytes(), live_inputs_[i].bytes(), live_inputs_[i].byte_count());
    }
    time_ps += kCyclePs / 2;
    const Muted muted;
    echo_->evaluate();
  } catch (const DesignHalted&) {
    // So did the live instance, here.
  }
  echo_->dump_waveform(time_ps);
  echo_->dump_waveform(time_ps + kCyclePs / 4);
  echo_->close_waveform();
}

std::uint8_t* Recorder::inputs_of(std::int64_t cycle) {
  return &ring_[static_cast<std::size_t>(cycle % window_cycles_) * input_bytes_];
}

void Recorder::replay(std::int64_t cycle) {
  const Muted muted;
  const std::uint8_t* inputs = inputs_of(cycle);
  for (const Pin& pin : echo_inputs_) {
    std::memcpy(pin.bytes(), inputs, pin.byte_count());
    inputs += pin.byte_count();
  }
  const std::uint64_t edge_ps = static_cast<std::uint64_t>(cycle + 1) * kCyclePs;
  echo_->evaluate();
  echo_->dump_waveform(edge_ps - kCyclePs / 2);
  echo_clock_.set(~echo_clock_.get());
  echo_->evaluate();
  echo_->dump_waveform(edge_ps);
}

}  // namespace weft
