#pragma once

#include <algorithm>

#include <weft/traffic/stream.hpp>

namespace weft {

/// Returns the mean time per hop for which a slice's latency overlaps the sending of other slices.
///
/// Slices that start together on one link are all sent, and then all wait for their next hop. But
/// the first slice to leave gains about one packet in each hop, until its wait overlaps the sending
/// of the others.
inline double mean_overlap_ps(const IdleTiming& timing, double others_send_ps, double hops) {
  // Queues push the slices together again, so a share of the overlap is never gained. In
  // packet-level rings of 64 to 256 hosts, that share ranged from 0 under Ultra Ethernet to a
  // seventh under InfiniBand.
  constexpr double kShareNeverGained = 1.0 / 16;
  const auto packet_ps = static_cast<double>(std::max<Picoseconds>(1, timing.packet_ps));
  const double final_ps =
      std::max(0.0, std::min(static_cast<double>(timing.latency_ps), others_send_ps) -
                        kShareNeverGained * others_send_ps);
  const double drifting_hops = std::min(hops, final_ps / packet_ps);
  return (drifting_hops * drifting_hops * packet_ps / 2 + (hops - drifting_hops) * final_ps) / hops;
}

}  // namespace weft
