#include "pacer.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

Picoseconds pacing_gap_ps(Bytes wire_bytes, double rate) {
  return std::llround(static_cast<double>(8 * wire_bytes) * kSecond / rate);
}

/// When to poll a scheme that does not say when its rate will rise. The interval grows with the
/// wait, so a long wait costs few events and ends at most an eighth too late.
Picoseconds next_poll_ps(Picoseconds waited_ps, Picoseconds now) {
  return now + std::max(kMicrosecond, waited_ps / 8);
}

}  // namespace

void Pacer::start(CongestionControl& control, Bytes wire_bytes, BitsPerSecond line_rate,
                  Picoseconds now) {
  control.on_packet_sent(wire_bytes, now);
  const double rate = control.rate(now);
  if (rate >= static_cast<double>(line_rate)) return;
  from_ps_ = now;
  wire_bytes_ = wire_bytes;
  until_ps_ = now + pacing_gap_ps(wire_bytes, rate);
}

SendLimits Pacer::limits(const CongestionControl* control, BitsPerSecond line_rate,
                         Picoseconds now) const {
  if (control == nullptr) return {};
  const Bytes window_bytes = control->window_bytes();
  return {is_waiting(now)
              ? static_cast<double>(8 * wire_bytes_) * ratio(kSecond, until_ps_ - from_ps_)
              : static_cast<double>(line_rate),
          window_bytes < kUnlimited ? std::optional(window_bytes) : std::nullopt};
}

Picoseconds Pacer::review(CongestionControl& control, Picoseconds now) {
  if (now > from_ps_) {
    const Picoseconds gap_ps = pacing_gap_ps(wire_bytes_, control.rate(now));
    until_ps_ = std::min(until_ps_, from_ps_ + gap_ps);
  }
  // A time that is not in the future would keep simulated time from advancing, so it is treated as
  // unknown.
  const Picoseconds rise_ps = control.next_rate_rise_ps().value_or(now);
  return std::min(until_ps_, rise_ps > now ? rise_ps : next_poll_ps(now - from_ps_, now));
}

}  // namespace weft
