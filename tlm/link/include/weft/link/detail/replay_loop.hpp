#pragma once

#include <weft/link/link_config.hpp>

namespace weft {

/// The longest from a packet's first bit leaving a port to its acknowledgement being back, in bytes
/// of wire time, and the sizes and times that follow from it.
///
/// The packet crosses the link and is checked. Its acknowledgement waits for the spacing, and then
/// for a full frame and a frame of flow control, and crosses back.
class ReplayLoop {
 public:
  /// The three must outlive it.
  ReplayLoop(const Framing& framing, const ReplayConfig& config, const PortConfig& port)
      : framing_(framing), config_(config), port_(port) {}

  /// The part that is neither the link's round trip nor the spacing.
  Bytes frames_in_progress_bytes() const;
  Bytes wire_bytes() const;
  /// While the link runs at this rate.
  Picoseconds duration_ps(BitsPerSecond rate) const;

  /// What keeps any mix of sizes at line rate. The frames may be more than the numbers allow.
  Bytes needed_bytes() const { return wire_bytes() + framing_.largest_frame_bytes(); }
  std::int64_t needed_frames() const;

  // As configured, or else `auto`.

  Bytes buffer_bytes() const { return config_.buffer_bytes.value_or(needed_bytes()); }
  std::int64_t buffer_frames() const;
  Picoseconds timeout_ps(BitsPerSecond rate) const;

  // What the retry adds to the time for which packets can arrive after a pause.

  /// Replays obey no pause, so all that is unacknowledged can still come. This is how much more
  /// that is than the link holds.
  Picoseconds backlog_ps() const;
  /// From a corrupted pause frame's start until it is due again.
  Picoseconds pause_recovery_ps(BitsPerSecond rate) const;
  /// That, and a full frame for which it then waits; 0 unless the retry covers pauses.
  Picoseconds repeated_pause_ps() const;
  Picoseconds max_retry_ps() const { return backlog_ps() + repeated_pause_ps(); }

 private:
  const Framing& framing_;
  const ReplayConfig& config_;
  const PortConfig& port_;
};

}  // namespace weft
