#include "slice_bandwidth.hpp"

#include <algorithm>

namespace weft {
namespace {

const Resource kSliceWrites{
    Resource::Kind::kCapacity,
    "the write bandwidth of its memory slice, busy {} (see switch.buffer.write_cells_per_cycle)",
    42};
const Resource kSliceReads{
    Resource::Kind::kCapacity,
    "the read bandwidth of its memory slice, busy {} (see switch.buffer.read_cells_per_cycle)", 43};

}  // namespace

SliceBandwidth::SliceBandwidth(const BufferConfig& config, const BufferPartition& partition,
                               Hertz clock)
    : config_(config), clock_(clock), slice_of_port_(partition.slice_of_port) {
  for (const BufferPartition::Slice& slice : partition.slices)
    slices_.push_back({CellRateLimiter(config.write_cells_per_cycle),
                       CellRateLimiter(config.read_cells_per_cycle), slice.writers});
}

Cycles SliceBandwidth::write(PortId ingress, Bytes frame_bytes, Picoseconds now) {
  Slice& slice = slices_[slice_of_port_[ingress]];
  return schedule(slice.writes, slice.writers, frame_bytes, now);
}

Picoseconds SliceBandwidth::read(PortId ingress, Bytes frame_bytes, Picoseconds now) {
  const auto ports = static_cast<std::int64_t>(slice_of_port_.size());
  return clock_.time_of(schedule(slices_[slice_of_port_[ingress]].reads, ports, frame_bytes, now));
}

Cycles SliceBandwidth::schedule(CellRateLimiter& limiter, std::int64_t ports, Bytes frame_bytes,
                                Picoseconds now) {
  const Cells cells = config_.cells_in(frame_bytes);
  largest_packet_ = std::max(largest_packet_, cells);
  limiter.schedule(clock_.edge_at_or_after(now), cells);
  return std::max<Cycles>(0,
                          limiter.free_cycle() - limiter.cycles_for(ports * largest_packet_) - 1);
}

/// Each port reports the slice that it writes to, so a bottleneck names a slice by its first port.
void SliceBandwidth::report(const BlockReport& report) const {
  for (std::size_t port = 0; port < slice_of_port_.size(); ++port) {
    const Slice& slice = slices_[slice_of_port_[port]];
    const BlockReport place = report.at_port(static_cast<PortId>(port));
    place.offer(kSliceWrites, clock_.min_duration(slice.writes.busy_cycles()));
    place.offer(kSliceReads, clock_.min_duration(slice.reads.busy_cycles()));
  }
}

}  // namespace weft
