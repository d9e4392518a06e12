#pragma once

#include <vector>

#include <weft/base/clock.hpp>
#include <weft/base/measurements.hpp>
#include <weft/switch/buffer_partition.hpp>
#include <weft/switch/rate_limiter.hpp>

namespace weft {

/// Limits the rates at which a memory's slices are written and read. A memory interleaves the cells
/// of its ports. So no packet waits for another until a slice lags by more than one packet per
/// port.
class SliceBandwidth {
 public:
  SliceBandwidth(const BufferConfig& config, const BufferPartition& partition, Hertz clock);

  /// Schedules the writing of a packet. Returns the cycle until which its pipeline must stall.
  Cycles write(PortId ingress, Bytes frame_bytes, Picoseconds now);
  /// Schedules the reading of a packet. Returns the time before which its output must not start
  /// another packet.
  Picoseconds read(PortId ingress, Bytes frame_bytes, Picoseconds now);

  void report(const BlockReport& report) const;

 private:
  struct Slice {
    CellRateLimiter writes;
    CellRateLimiter reads;
    PortId writers;
  };

  Cycles schedule(CellRateLimiter& limiter, std::int64_t ports, Bytes frame_bytes, Picoseconds now);

  const BufferConfig& config_;
  Clock clock_;
  std::vector<std::uint8_t> slice_of_port_;
  std::vector<Slice> slices_;
  Cells largest_packet_ = 0;  ///< the largest seen so far
};

}  // namespace weft
