#pragma once

#include <algorithm>

#include <weft/transport/work_request.hpp>

namespace weft {

/// Keeps a queue pair's SendTally. It is throttled while it waits for congestion control, but for
/// the time that its own packets need on the wire.
class SendMeter {
 public:
  void note_packet(Bytes wire_bytes, std::int64_t repeats, Picoseconds now) {
    if (burst_bytes_ == 0) burst_from_ps_ = now;
    burst_bytes_ += wire_bytes;
    tally_.repeats += repeats;
  }

  void begin_wait(Picoseconds from_ps) { waits_from_ps_ = from_ps; }
  void end_wait(BitsPerSecond line_rate, Picoseconds now) {
    tally_ = tally(line_rate, now);
    if (burst_end_ps(line_rate) <= now) burst_bytes_ = 0;
    waits_from_ps_ = kNever;
  }

  /// Since the last `take`.
  SendTally tally(BitsPerSecond line_rate, Picoseconds now) const {
    if (waits_from_ps_ >= now) return tally_;
    const Picoseconds from_ps = std::max(waits_from_ps_, burst_end_ps(line_rate));
    return {tally_.repeats, tally_.throttled_ps + std::max<Picoseconds>(0, now - from_ps)};
  }
  SendTally take(BitsPerSecond line_rate, Picoseconds now) {
    const SendTally taken = tally(line_rate, now);
    tally_ = {};
    waits_from_ps_ = std::max(waits_from_ps_, now);
    return taken;
  }

 private:
  Picoseconds burst_end_ps(BitsPerSecond line_rate) const {
    return burst_from_ps_ + time_to_send(burst_bytes_, line_rate);
  }

  Bytes burst_bytes_ = 0;  ///< made since the last wait that outlasted them
  SendTally tally_;
  Picoseconds burst_from_ps_ = 0;
  Picoseconds waits_from_ps_ = kNever;
};

}  // namespace weft
