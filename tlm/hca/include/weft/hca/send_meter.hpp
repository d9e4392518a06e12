#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include <weft/transport/work_request.hpp>

namespace weft {

/// Keeps the SendTally of a queue pair's requests. A queue pair counts as throttled while it waits
/// for congestion control, except for the time that its own packets need on the wire.
class SendMeter {
 public:
  void note_packet(Bytes wire_bytes, Picoseconds now) {
    if (burst_bytes_ == 0) burst_from_ps_ = now;
    burst_bytes_ += wire_bytes;
  }
  [[gnu::noinline]] void note_repeat(std::optional<RequestId> request) {
    if (!repeats_) repeats_ = std::make_unique<Repeats>();
    ++(*repeats_)[request];
  }

  void begin_wait(Picoseconds from_ps) { waits_from_ps_ = from_ps; }
  void end_wait(BitsPerSecond line_rate, Picoseconds now) {
    const Picoseconds sent_ps = burst_end_ps(line_rate);
    throttled_ps_ += wait_after(sent_ps, now);
    if (sent_ps <= now) burst_bytes_ = 0;
    waits_from_ps_ = kNever;
  }

  SendTally tally(RequestId request, BitsPerSecond line_rate, Picoseconds now) const {
    return {repeats_of(request),
            throttled_ps_ +
                (waits_from_ps_ < now ? wait_after(burst_end_ps(line_rate), now) : Picoseconds{0})};
  }
  /// Returns the tally of a request that completes, and resets the counts for the next request.
  SendTally take(RequestId request, BitsPerSecond line_rate, Picoseconds now) {
    SendTally taken = tally(request, line_rate, now);
    taken.repeats += repeats_of(std::nullopt);
    if (repeats_) {
      repeats_->erase(request);
      repeats_->erase(std::nullopt);
    }
    throttled_ps_ = 0;
    waits_from_ps_ = std::max(waits_from_ps_, now);
    return taken;
  }

 private:
  using Repeats = std::map<std::optional<RequestId>, std::int64_t>;

  Picoseconds burst_end_ps(BitsPerSecond line_rate) const {
    return burst_from_ps_ + time_to_send(burst_bytes_, line_rate);
  }
  Picoseconds wait_after(Picoseconds sent_ps, Picoseconds now) const {
    return std::max<Picoseconds>(0, now - std::max(waits_from_ps_, sent_ps));
  }
  std::int64_t repeats_of(std::optional<RequestId> request) const {
    return repeats_ && repeats_->count(request) != 0 ? repeats_->at(request) : 0;
  }

  /// The bytes of the current burst. A burst ends with a wait that lasts until they have all been
  /// sent.
  Bytes burst_bytes_ = 0;
  Picoseconds burst_from_ps_ = 0;
  Picoseconds waits_from_ps_ = kNever;
  Picoseconds throttled_ps_ = 0;
  std::unique_ptr<Repeats> repeats_;  ///< null until a packet is retransmitted
};

}  // namespace weft
