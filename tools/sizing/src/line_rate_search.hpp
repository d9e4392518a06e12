#pragma once

#include <functional>

#include <weft/sizing/link_bench.hpp>

namespace weft {

/// Finds the least buffer, in whole packets, that keeps a bench's cable at line rate. It is at line
/// rate if a flow of a few loops ends as soon as with ample buffer.
struct LineRateSearch {
  /// Fills in `min_bytes`, `measured`, `passing` and `failing`, with traffic one way and both ways.
  /// Throws InputError.
  void run(LinkSizing& sizing, Runner& runner) const;

  const LinkBench& bench;
  int lanes;
  std::int64_t loop_packets;  ///< of each lane, by the formula
  Bytes packet_bytes;         ///< of the buffer
  /// The keys that give the buffer a size.
  std::function<Assignments(Bytes)> buffer_of;
};

}  // namespace weft
