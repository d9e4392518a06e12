#pragma once

#include <algorithm>

#include <weft/traffic/stream.hpp>

namespace weft {

/// Slices that start out abreast on one link are all sent, and then all wait for their next hop.
/// But the first to leave gains about a packet in each hop, until one's wait overlaps the others'
/// sending by as much as `most_ps`. At packet level some two packets' time of that is never gained,
/// since queues push them together again. Returns the mean overlap over so many hops.
inline double mean_overlap_ps(double most_ps, const IdleTiming& timing, double hops) {
  constexpr double kPacketsNeverGained = 2;
  const auto packet_ps = static_cast<double>(std::max<Picoseconds>(1, timing.packet_ps));
  const double final_ps = std::max(0.0, most_ps - kPacketsNeverGained * packet_ps);
  const double drifting_hops = std::min(hops, final_ps / packet_ps);
  return (drifting_hops * drifting_hops * packet_ps / 2 + (hops - drifting_hops) * final_ps) / hops;
}

}  // namespace weft
