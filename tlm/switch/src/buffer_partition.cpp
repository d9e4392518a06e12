#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/link/detail/headroom.hpp>
#include <weft/switch/buffer_partition.hpp>

namespace weft {
namespace {

/// Returns the maximum number of cells that frames can need if they fill `units` of another size,
/// such as credits. The worst frame size is the smallest, or one byte past a cell boundary.
Cells max_cells_of(std::int64_t units, Bytes unit_bytes, const BufferConfig& buffer,
                   const Framing& framing) {
  if (buffer.cell_bytes == unit_bytes) return units;
  Cells cells = 0;
  for (Bytes frame = framing.smallest_frame_bytes(); frame <= framing.largest_frame_bytes();
       frame = bytes_in(buffer.cells_in(frame), buffer.cell_bytes) + 1) {
    cells =
        std::max<Cells>(cells, scale(units, buffer.cells_in(frame), divide_up(frame, unit_bytes)));
  }
  return cells;
}

/// The data that can still arrive at a port after the switch has decided to pause it.
struct PauseWindow {
  Cells cells = 0;  ///< including the contents of the lookup queue
  Bytes frame_bytes = 0;
};

PauseWindow pause_window_of(const PortConfig& port, const BufferConfig& buffer,
                            const PipelineConfig& pipeline, const Framing& framing) {
  const Picoseconds request_ps = Clock(pipeline.clock).time_of(pipeline.admission_cycles() + 1);
  const Cells cells = lossless_headroom(framing, port, request_ps, buffer.cell_bytes);
  if (!pipeline.fifo_bytes) return {cells};
  return {cells + lookup_queue_cells(buffer, pipeline, framing),
          bytes_in(lossless_headroom(framing, port, request_ps, 1), 1)};
}

BufferProfile profile_from(const BufferClass& of, bool is_lossless, Cells headroom_needed,
                           const BufferConfig& buffer) {
  const BufferClass::Limits& limits = is_lossless ? of.lossless : of.lossy;
  const Cells headroom = of.headroom_bytes ? buffer.cells_in(*of.headroom_bytes) : headroom_needed;
  return {is_lossless,
          buffer.cells_in(limits.reserved_bytes),
          {limits.ingress, buffer.cell_bytes},
          {of.lossless.egress, buffer.cell_bytes},
          {of.lossy.egress, buffer.cell_bytes},
          buffer.cells_in(of.queue_reserved_bytes),
          is_lossless ? headroom : Cells{0},
          is_lossless ? headroom_needed : Cells{0},
          buffer.cells_in(of.xon_offset_bytes)};
}

/// Gives each port and priority its profile. Ports with the same settings share their profiles.
void assign_profiles(BufferPartition& partition, const BufferConfig& buffer,
                     const PipelineConfig& pipeline, const LinkConfig& link,
                     const std::vector<PortConfig>& ports) {
  const BufferClasses general = buffer.general_classes();
  std::map<std::tuple<std::size_t, LaneMask, LaneMask, BitsPerSecond, Picoseconds>, PortId>
      first_alike;
  for (const PortConfig& port : ports) {
    const auto id = static_cast<PortId>(partition.profile_of.size());
    const LaneMask credited = link.credited_lanes(port.cable);
    const auto [first, is_new] =
        first_alike.try_emplace({buffer.classes.kind_of(id), link.pausable_lanes(port.cable),
                                 credited, port.cable.rate, pause_loop_ps(port)},
                                id);
    if (!is_new) {
      partition.profile_of.push_back(partition.profile_of[first->second]);
      partition.pausable_lanes.push_back(partition.pausable_lanes[first->second]);
      partition.fifo_headroom_bytes.push_back(partition.fifo_headroom_bytes[first->second]);
      continue;
    }
    BufferClasses classes = buffer.classes.empty() ? general : buffer.classes[id];
    LaneMask& pausable = partition.pausable_lanes.emplace_back(link.pausable_lanes(port.cable));
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      BufferClass& of = classes[priority];
      if (!of.may_pause) pausable = without(pausable, lane_bit(priority));
      if (has_lane(credited, priority) || of.group != priority) of.lossy.reserved_bytes = 0;
      if (of.queue != priority) of.queue_reserved_bytes = 0;
    }
    const PauseWindow window =
        pausable != 0 ? pause_window_of(port, buffer, pipeline, link.framing) : PauseWindow();
    partition.fifo_headroom_bytes.push_back(
        pausable != 0 ? pipeline.fifo_headroom_bytes.value_or(window.frame_bytes) : Bytes{0});
    partition.fifo_headroom_lacking_bytes =
        std::max(partition.fifo_headroom_lacking_bytes,
                 window.frame_bytes - partition.fifo_headroom_bytes.back());
    auto& places = partition.profile_of.emplace_back();
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      places[priority] = static_cast<std::uint16_t>(partition.profiles.size());
      partition.profiles.push_back(
          profile_from(classes[priority], has_lane(pausable, priority), window.cells, buffer));
    }
  }
}

/// Gives each priority its pools. A lossy priority that no pool lists uses the memory that is left
/// over. If an ingress pool has no size, that memory belongs to that pool.
void assign_pools(BufferPartition& partition, const std::vector<PoolConfig>& pools) {
  const auto open_pool = std::find_if(pools.begin(), pools.end(), [](const PoolConfig& pool) {
    return !pool.is_egress && !pool.size_bytes;
  });
  partition.ingress_pool.fill(open_pool == pools.end()
                                  ? BufferPartition::kUnpooled
                                  : static_cast<std::uint8_t>(open_pool - pools.begin()));
  partition.egress_pool.fill(BufferPartition::kNoPool);
  for (std::size_t place = 0; place < pools.size(); ++place) {
    auto& pool_of = pools[place].is_egress ? partition.egress_pool : partition.ingress_pool;
    for (LaneMask rest = pools[place].priorities; rest != 0; rest = without_lowest(rest))
      pool_of[lowest_lane(rest)] = static_cast<std::uint8_t>(place);
  }
}

/// Sets aside the reserves and the headroom. An input needs them only in the slice that it writes
/// to, but an output needs them in every slice.
void set_aside(BufferPartition& partition, const BufferConfig& buffer, const LinkConfig& link,
               const std::vector<PortConfig>& ports) {
  Cells queue_reserves = 0;
  for (PortId id = 0; id < partition.port_count(); ++id) {
    BufferPartition::Slice& slice = partition.slices[partition.slice_of_port[id]];
    ++slice.writers;
    if (const LaneMask credited = link.credited_lanes(ports[id].cable); credited != 0) {
      const std::int64_t blocks = buffer.lane_bytes > 0
                                      ? count_of(buffer.lane_bytes / link.credit_block_bytes)
                                      : ports[id].near.lane_blocks;
      slice.lane_buffers += __builtin_popcount(credited) *
                            max_cells_of(blocks, link.credit_block_bytes, buffer, link.framing);
    }
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      slice.reserved += partition.profile(id, priority).reserved;
      slice.headroom += partition.profile(id, priority).headroom;
      queue_reserves += partition.profile(id, priority).queue_reserved;
    }
  }
  Cells port_reserved = divide_up(buffer.cells_in(buffer.port_reserved_bytes), buffer.slices);
  if (buffer.caps_port_reserves && !ports.empty())
    port_reserved = std::min(port_reserved, buffer.cells_in(*buffer.size_bytes / 10) /
                                                buffer.slices / partition.port_count());
  for (BufferPartition::Slice& slice : partition.slices) {
    slice.port_reserved = port_reserved;
    slice.port_reserves = slice.port_reserved * partition.port_count();
    slice.queue_reserves = queue_reserves;
    slice.reserved += slice.lane_buffers + slice.port_reserves + slice.queue_reserves;
  }
}

void divide_slice(BufferPartition::Slice& slice, const BufferConfig& buffer, bool shares_headroom) {
  const auto share_of = [&](Bytes bytes) {
    return Cells{bytes / buffer.cell_bytes / buffer.slices};
  };
  if (shares_headroom)
    slice.headroom = buffer.cells_in(*buffer.shared_headroom_bytes) / buffer.slices;
  slice.total = buffer.size_bytes ? share_of(*buffer.size_bytes) : slice.reserved;
  if (buffer.extra != BufferConfig::Extra::kNothing) slice.total += slice.reserved;
  if (buffer.extra == BufferConfig::Extra::kReservesAndHeadroom && !shares_headroom)
    slice.total += slice.headroom;
  slice.shared = slice.total - slice.reserved - slice.headroom;

  Cells left = slice.shared;
  std::vector<std::size_t> open_pools;
  for (std::size_t place = 0; place < buffer.pools.size(); ++place) {
    const PoolConfig& pool = buffer.pools[place];
    if (pool.size_bytes) slice.pools[place] = share_of(*pool.size_bytes);
    if (pool.is_egress && !pool.size_bytes) slice.pools[place] = slice.total;
    if (!pool.is_egress && !pool.size_bytes) open_pools.push_back(place);
    if (!pool.is_egress) left -= slice.pools[place];
  }
  for (; !open_pools.empty() && left > 0; open_pools.pop_back())
    left -= slice.pools[open_pools.back()] = left / open_pools.size();
  slice.pools[BufferPartition::kUnpooled] = left;
  slice.pools[BufferPartition::kNoPool] = kUnlimited;
}

}  // namespace

Cells lookup_queue_cells(const BufferConfig& buffer, const PipelineConfig& pipeline,
                         const Framing& framing) {
  return pipeline.fifo_bytes ? max_cells_of(*pipeline.fifo_bytes, 1, buffer, framing) : Cells{0};
}

BufferPartition::BufferPartition(const BufferConfig& buffer, const PipelineConfig& pipeline,
                                 const LinkConfig& link, const std::vector<PortConfig>& ports)
    : cell_bytes(buffer.cell_bytes),
      has_shared_pool(buffer.has_shared_pool),
      slices(buffer.slices) {
  for (const PipelineId id : pipeline.pipelines_of(rates_of(ports)))
    slice_of_port.push_back(static_cast<std::uint8_t>(id % buffer.slices));
  assign_profiles(*this, buffer, pipeline, link, ports);
  assign_pools(*this, buffer.pools);
  set_aside(*this, buffer, link, ports);
  const bool has_pauses = std::any_of(pausable_lanes.begin(), pausable_lanes.end(),
                                      [](LaneMask lanes) { return lanes != 0; });
  for (Slice& slice : slices) {
    divide_slice(slice, buffer, has_pauses && buffer.shared_headroom_bytes);
    if (buffer.descriptors) {
      slice.descriptors = *buffer.descriptors / buffer.slices;
      slice.descriptors_set_aside =
          (slice.reserved + slice.headroom) / buffer.cells_in(link.framing.smallest_frame_bytes());
    }
    for (const auto part : {&CellBudget::total, &CellBudget::lane_buffers,
                            &CellBudget::port_reserves, &CellBudget::queue_reserves,
                            &CellBudget::reserved, &CellBudget::headroom, &CellBudget::shared})
      this->*part += slice.*part;
  }
}

std::string BufferPartition::text_of(const CellBudget& budget) const {
  std::vector<std::string> parts;
  if (budget.lane_buffers > 0 || !has_shared_pool)
    parts.push_back(with_commas(budget.lane_buffers) + " in lane buffers");
  if (has_shared_pool &&
      (budget.lane_buffers == 0 || budget.reserved + budget.headroom > budget.lane_buffers)) {
    parts.push_back(with_commas(budget.reserved - budget.lane_buffers) + " reserved");
    parts.push_back(with_commas(budget.headroom) + " headroom");
  }
  const std::string rest = budget.shared < 0
                               ? fmt::format("- {} lacking", with_commas(-budget.shared))
                               : fmt::format("+ {} {}", with_commas(budget.shared),
                                             has_shared_pool ? "shared" : "unused");
  return fmt::format("{} of {} B = {} {}",
                     counted(budget.total, has_shared_pool ? "cell" : "block"), cell_bytes,
                     fmt::join(parts, " + "), rest);
}

}  // namespace weft
