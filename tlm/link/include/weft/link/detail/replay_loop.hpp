#pragma once

#include <weft/link/link_config.hpp>

namespace weft {

/// Computes the link retry's loop time, and the buffer sizes and timeouts that follow from it. The
/// loop time is the maximum from a packet's first bit leaving a port until its acknowledgement is
/// back.
///
/// The packet crosses the link and is checked. Its acknowledgement waits for the acknowledgement
/// spacing, then for a full frame and a flow-control frame, and then crosses back.
class ReplayLoop {
 public:
  /// The three arguments must outlive this object.
  ReplayLoop(const Framing& framing, const ReplayConfig& config, const PortConfig& port)
      : framing_(framing), config_(config), port_(port) {}

  /// The part of the loop that is neither the link's round trip nor the spacing, in bytes of wire
  /// time.
  Bytes frames_in_progress_bytes() const;
  /// The whole loop, in bytes of wire time.
  Bytes wire_bytes() const;
  /// The loop's duration while the link runs at this rate.
  Picoseconds duration_ps(BitsPerSecond rate) const;

  /// The buffer that keeps any mix of packet sizes at line rate. `needed_frames` may exceed the
  /// range of the sequence numbers.
  Bytes needed_bytes() const { return wire_bytes() + framing_.largest_frame_bytes(); }
  std::int64_t needed_frames() const;

  // The next three return the configured value, or else the value for `auto`.

  Bytes buffer_bytes() const { return config_.buffer_bytes.value_or(needed_bytes()); }
  std::int64_t buffer_frames() const;
  Picoseconds timeout_ps(BitsPerSecond rate) const;

  // The rest give the time that the retry adds to the window in which packets can arrive after a
  // pause.

  /// Replays ignore pauses, so every unacknowledged packet can still arrive. This is the wire time
  /// of those packets beyond what the link itself holds.
  Picoseconds backlog_ps() const;
  /// The time from the start of a corrupted pause frame until its repeat is due.
  Picoseconds pause_recovery_ps(BitsPerSecond rate) const;
  /// `pause_recovery_ps`, plus a full frame that the repeat may wait for. It is 0 unless the retry
  /// covers pauses.
  Picoseconds repeated_pause_ps() const;
  Picoseconds max_retry_ps() const { return backlog_ps() + repeated_pause_ps(); }

 private:
  const Framing& framing_;
  const ReplayConfig& config_;
  const PortConfig& port_;
};

}  // namespace weft
