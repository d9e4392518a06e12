#include "recorder.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace weft {
namespace {

std::vector<Pin> inputs_among(std::vector<Pin> pins) {
  pins.erase(
      std::remove_if(pins.begin(), pins.end(), [](const Pin& pin) { return !pin.is_input(); }),
      pins.end());
  return pins;
}

}  // namespace

Recorder::Recorder(const Design& design, Instance& live, const std::vector<Pin>& clocks,
                   std::int64_t window_edges)
    : live_inputs_(inputs_among(live.pins())), window_edges_(window_edges) {
  echo_ = design.instantiate();
  echo_inputs_ = inputs_among(echo_->pins());
  for (const Pin& clock : clocks) {
    const Pin& own = *echo_->find_pin(clock.name());
    echo_clocks_.push_back(clock.is_inverted() ? own.inverted() : own);
  }
  for (const Pin& pin : live_inputs_) input_bytes_ += pin.byte_count();
}

void Recorder::note_edge(Picoseconds time, ClockMask rising) {
  if (edges_noted_ >= window_edges_) {
    replay(edges_noted_ - window_edges_);
  } else {
    edges_.emplace_back();
    inputs_.resize(inputs_.size() + input_bytes_);
  }
  const std::size_t place = place_of(edges_noted_++);
  edges_[place] = {time, rising};
  std::uint8_t* inputs = &inputs_[place * input_bytes_];
  for (const Pin& pin : live_inputs_) inputs = std::copy_n(pin.bytes(), pin.byte_count(), inputs);
}

void Recorder::write_waveform(const std::string& path, Picoseconds next_edge_ps) {
  echo_->open_waveform(path);
  dumped_ps_ = -1;
  Picoseconds end_ps = 0;
  try {
    for (std::int64_t number = std::max<std::int64_t>(0, edges_noted_ - window_edges_);
         number < edges_noted_; ++number) {
      end_ps = edges_[place_of(number)].time_ps;
      replay(number);
    }
    for (std::size_t i = 0; i < live_inputs_.size(); ++i) {
      std::memcpy(echo_inputs_[i].bytes(), live_inputs_[i].bytes(), live_inputs_[i].byte_count());
    }
    end_ps = (end_ps + next_edge_ps) / 2;
    const Muted muted;
    echo_->evaluate();
  } catch (const DesignHalted&) {
    // The live instance halted at this point too.
  }
  dump(end_ps);
  dump((end_ps + next_edge_ps) / 2);
  echo_->close_waveform();
}

/// Runs one recorded edge on the echo. The inputs change, and the clocks fall, half way between two
/// edges.
void Recorder::replay(std::int64_t number) {
  const Muted muted;
  const Edge& edge = edges_[place_of(number)];
  const std::uint8_t* inputs = &inputs_[place_of(number) * input_bytes_];
  for (const Pin& pin : echo_inputs_) {
    std::memcpy(pin.bytes(), inputs, pin.byte_count());
    inputs += pin.byte_count();
  }
  echo_->evaluate();
  dump((echo_ps_ + edge.time_ps) / 2);
  for (ClockMask rest = edge.rising; rest != 0; rest &= rest - 1)
    echo_clocks_[__builtin_ctzll(rest)].set(UINT64_MAX);
  echo_->evaluate();
  dump(echo_ps_ = edge.time_ps);
}

void Recorder::dump(Picoseconds time) {
  // A waveform's times must rise. After a halt, the same time may come again.
  if (std::exchange(dumped_ps_, std::max(dumped_ps_, time)) >= time) return;
  echo_->dump_waveform(static_cast<std::uint64_t>(count_of(time)));
}

}  // namespace weft
