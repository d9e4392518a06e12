#pragma once

#include <cmath>

#include <weft/journeys/journey.hpp>

namespace weft {

/// A sender's rate, window and round trip over time. A curve is empty if the sender has no such
/// limit.
struct SenderCurves {
  using Curve = std::vector<std::pair<Picoseconds, double>>;

  explicit SenderCurves(const Sending& sending) {
    for (const Sending::Sample& sample : sending.samples) {
      const auto& [rate, window] = sample.limits;
      if (rate) rate_gbps.emplace_back(sample.time_ps, in_gbps(*rate));
      if (window) window_bytes.emplace_back(sample.time_ps, static_cast<double>(*window));
    }
    for (const Sending::RoundTrip& trip : sending.round_trips)
      round_trip_ns.emplace_back(trip.time_ps, in_ns(trip.round_trip_ps));
  }

  /// Rounds to 1 Mb/s, since a rate is computed from a gap of whole picoseconds.
  static double in_gbps(double bits_per_second) { return std::round(bits_per_second / 1e6) / 1e3; }

  Curve rate_gbps;
  Curve window_bytes;
  Curve round_trip_ns;
};

}  // namespace weft
