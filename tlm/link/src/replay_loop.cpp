#include <algorithm>

#include <weft/link/detail/replay_loop.hpp>

namespace weft {

Bytes ReplayLoop::frames_in_progress_bytes() const {
  return 2 * framing_.largest_wire_bytes() + kPauseFrameWireBytes + kOrderedSetBytes;
}

Bytes ReplayLoop::wire_bytes() const {
  return bytes_sent_in(port_.max_round_trip_ps(), port_.cable.rate) + config_.ack_spacing_bytes +
         frames_in_progress_bytes();
}

Picoseconds ReplayLoop::duration_ps(BitsPerSecond rate) const {
  return port_.max_round_trip_ps() +
         time_to_send(config_.ack_spacing_bytes + frames_in_progress_bytes(), rate);
}

std::int64_t ReplayLoop::needed_frames() const {
  // A transport's acknowledgement may be longer than its shortest data packet.
  const Bytes smallest_bytes =
      std::min(framing_.smallest_frame_bytes(), framing_.frame_bytes(Opcode::kSend, 1));
  return divide_up(wire_bytes(), smallest_bytes + framing_.gap_bytes()) + 1;
}

std::int64_t ReplayLoop::buffer_frames() const {
  return config_.buffer_frames.value_or(std::min(needed_frames(), kMaxLinkWindow));
}

Picoseconds ReplayLoop::timeout_ps(BitsPerSecond rate) const {
  return config_.timeout_ps.value_or(2 * duration_ps(rate));
}

/// The buffer's bytes, its frames and the timeout each limit how much can be unacknowledged.
Picoseconds ReplayLoop::backlog_ps() const {
  const BitsPerSecond rate = port_.cable.rate;
  const Bytes max_bytes =
      std::min({buffer_bytes() + buffer_frames() * framing_.gap_bytes(),
                buffer_frames() * framing_.largest_wire_bytes(),
                bytes_sent_in(timeout_ps(rate), rate) + framing_.largest_wire_bytes()});
  return std::max<Picoseconds>(0, time_to_send(max_bytes, rate) - port_.max_round_trip_ps());
}

Picoseconds ReplayLoop::pause_recovery_ps(BitsPerSecond rate) const {
  return port_.max_round_trip_ps() + time_to_send(kPauseFrameWireBytes + kOrderedSetBytes, rate);
}

Picoseconds ReplayLoop::repeated_pause_ps() const {
  if (!config_.covers_pauses) return 0;
  return pause_recovery_ps(port_.cable.rate) +
         time_to_send(framing_.largest_wire_bytes(), port_.cable.rate);
}

}  // namespace weft
