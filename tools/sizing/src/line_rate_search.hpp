#pragma once

#include <functional>

#include <weft/sizing/link_bench.hpp>

namespace weft {

/// Finds the minimum buffer, in whole packets, that keeps a bench's cable at line rate. The cable
/// is at line rate if a flow that fills the loop a few times ends as soon as it does with ample
/// buffer.
struct LineRateSearch {
  /// Fills in `min_bytes`, `measured`, `passing` and `failing`, with traffic one way and both ways.
  /// Throws InputError.
  void run(LinkSizing& sizing, Runner& runner) const;

  const LinkBench& bench;
  int lanes;
  std::int64_t loop_packets;  ///< the packets in the loop for each lane, by the formula
  Bytes packet_bytes;         ///< the buffer space that one packet takes
  /// The keys that give the buffer a size.
  std::function<Assignments(Bytes)> buffer_of;
};

}  // namespace weft
