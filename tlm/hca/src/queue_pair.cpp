// A queue pair's pacing: the wait that congestion control puts between its packets.

#include <algorithm>
#include <cmath>

#include <weft/hca/queue_pair.hpp>

namespace weft {
namespace {

Picoseconds pacing_gap_ps(Bytes wire_bytes, double rate) {
  return std::llround(static_cast<double>(8 * wire_bytes) * kSecond / rate);
}

/// For a scheme that does not say when its rate rises. The steps grow with the wait, so a long wait
/// costs few events and ends at most an eighth too late.
Picoseconds next_poll_ps(Picoseconds waited_ps, Picoseconds now) {
  return now + std::max(kMicrosecond, waited_ps / 8);
}

}  // namespace

void QueuePair::start_pacing(Bytes wire_bytes, BitsPerSecond line_rate, Picoseconds now) {
  control->on_packet_sent(wire_bytes, now);
  const double rate = control->rate(now);
  if (rate >= static_cast<double>(line_rate)) return;
  paced_from_ps = now;
  paced_wire_bytes = wire_bytes;
  paced_until_ps = now + pacing_gap_ps(wire_bytes, rate);
}

Picoseconds QueuePair::review_pacing(Picoseconds now) {
  if (now > paced_from_ps) {
    const Picoseconds gap_ps = pacing_gap_ps(paced_wire_bytes, control->rate(now));
    paced_until_ps = std::min(paced_until_ps, paced_from_ps + gap_ps);
  }
  // A time that is not in the future would stop the clock, so it counts as unknown.
  const Picoseconds rise_ps = control->next_rate_rise_ps().value_or(now);
  return std::min(paced_until_ps, rise_ps > now ? rise_ps : next_poll_ps(now - paced_from_ps, now));
}

}  // namespace weft
