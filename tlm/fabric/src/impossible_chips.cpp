#include "impossible_chips.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>

#include "ledger_lines.hpp"

namespace weft {
namespace {

/// Checks that the reserves, pools and descriptors of one memory slice fit.
class SliceCheck {
 public:
  SliceCheck(const Settings& settings, const FabricPlan& plan, NodeId node,
             const BufferPartition& partition, std::size_t slice)
      : settings_(settings),
        link_(plan.link),
        buffer_(plan.switch_config(node).buffer),
        has_lookup_queue_(plan.switch_config(node).pipeline.fifo_bytes.has_value()),
        partition_(partition),
        slice_(partition.slices[slice]),
        place_((buffer_.slices > 1 ? fmt::format("slice {} of ", slice) : "") +
               plan.topology.node(node).name) {}

  void check_cells() const {
    if (slice_.shared >= 0) return;
    throw settings_.error(
        "switch.buffer.size",
        {fmt::format("the buffer of {} is too small: {}", place_, partition_.text_of(slice_)),
         fmt::format("raise it above {}B, or lower {}{}", size_with(-slice_.shared),
                     reserving_keys(), retry_hint())});
  }

  void check_pools() const {
    if (const Cells left = slice_.pools[BufferPartition::kUnpooled]; left < 0) {
      throw settings_.error(
          "switch.pool", {fmt::format("the pools of {} are beyond its memory: {}", place_, sums()),
                          fmt::format("raise switch.buffer.size above {}B, or make a pool smaller",
                                      size_with(-left))});
    }
    LaneMask pooled = 0;
    for (std::size_t place = 0; place < buffer_.pools.size(); ++place) {
      const PoolConfig& pool = buffer_.pools[place];
      if (!pool.is_egress) pooled |= pool.priorities;
      if (slice_.pools[place] == 0) {
        throw settings_.error("switch.pool." + pool.name,
                              {fmt::format("this pool has no cell in {}: {}", place_, sums()),
                               "raise its size, or switch.buffer.size"});
      }
      if (slice_.pools[place] <= slice_.total) continue;
      throw settings_.error(
          "switch.pool." + pool.name + ".size",
          {fmt::format("the pool is beyond the memory of {}: {} cells > {}", place_,
                       with_commas(slice_.pools[place]), with_commas(slice_.total)),
           "make it smaller"});
    }
    LaneMask pausable = 0;
    for (const LaneMask lanes : partition_.pausable_lanes) pausable |= lanes;
    if (pooled == 0 || without(pausable, pooled) == 0) return;
    throw settings_.error("switch.pool",
                          {fmt::format("no pool of {} lists the lossless {}: {}", place_,
                                       describe_priorities(without(pausable, pooled)), sums()),
                           "add to a pool's priorities, or change switch.pfc.priorities"});
  }

  void check_descriptors() const {
    if (slice_.descriptors > slice_.descriptors_set_aside) return;
    throw settings_.error(
        "switch.buffer.descriptors",
        {fmt::format("{} has too few: {}", place_, descriptors_text(slice_)),
         fmt::format("raise it to at least {}, or lower the reserves and the headroom",
                     (slice_.descriptors_set_aside + 1) * buffer_.slices)});
  }

 private:
  /// Lists the keys that set aside or divide this slice's memory.
  std::string reserving_keys() const {
    if (!partition_.has_shared_pool) return "switch.credits.lane_buffer or link.qos.lanes";
    std::string keys;
    if (buffer_.slices > 1) keys += "switch.buffer.slices, ";
    if (slice_.headroom > 0 && has_lookup_queue_) keys += "switch.pipeline.fifo, ";
    if (slice_.port_reserves > 0) keys += "switch.buffer.port_reserved, ";
    if (slice_.queue_reserves > 0) keys += "switch.buffer.queue_reserved, ";
    return keys + link_.by_flow_control("switch.credits.lane_buffer",
                                        "switch.pfc.headroom, switch.buffer.reserved or the "
                                        "peers' pfc.response_delay");
  }

  const char* retry_hint() const {
    const bool covers_pauses = std::any_of(
        link_.layers.begin(), link_.layers.end(),
        [](const LinkLayer& layer) { return layer.replay && layer.replay->covers_pauses; });
    return covers_pauses && slice_.headroom > 0 && !buffer_.headroom_bytes
               ? "; link.replay.covers_pauses adds a round trip to `auto` headroom"
               : "";
  }

  std::string sums() const {
    return partition_.text_of(slice_) + ", and " + pools_text(buffer_, partition_, slice_);
  }

  /// Returns the `switch.buffer.size` that would give the slice this many more cells.
  Bytes size_with(Cells more) const {
    const Cells now = buffer_.size_bytes.value_or(0) / buffer_.cell_bytes / buffer_.slices;
    return bytes_in(now + more, buffer_.cell_bytes) * buffer_.slices;
  }

  const Settings& settings_;
  const LinkConfig& link_;
  const BufferConfig& buffer_;
  bool has_lookup_queue_;
  const BufferPartition& partition_;
  const BufferPartition::Slice& slice_;
  std::string place_;
};

void check_min_rates(const Settings& settings, const FabricPlan& plan, PortRef end) {
  const QosConfig& qos = plan.switch_config(end.node).qos[end.port];
  BitsPerSecond port_rate = plan.topology.link(end).cable.rate;
  if (qos.port_shaping.max) port_rate = std::min(port_rate, qos.port_shaping.max.bits);
  const auto text = [](BitsPerSecond rate) { return format_rate(static_cast<double>(rate)); };
  BitsPerSecond sum = 0;
  std::vector<std::string> parts;
  for (const Shaping& shaping : qos.lane_shaping) {
    // A rate in packets per second is converted with the smallest frame.
    const BitsPerSecond rate =
        shaping.min.bits +
        shaping.min.packets_per_second * 8 * count_of(plan.link.framing.smallest_frame_bytes());
    sum += rate;
    if (rate > 0) parts.push_back(text(rate));
  }
  if (sum <= port_rate) return;
  throw settings.error(
      "switch.class",
      {fmt::format("the minimum rates of {} add up to more than its rate: {} > {}",
                   plan.topology.describe_port(end), fmt::join(parts, " + "), text(port_rate)),
       "lower a min_rate"});
}

}  // namespace

void refuse_impossible_chip(const Settings& settings, const FabricPlan& plan, NodeId node,
                            const BufferPartition& partition) {
  for (std::size_t slice = 0; slice < partition.slices.size(); ++slice) {
    const SliceCheck check(settings, plan, node, partition, slice);
    check.check_cells();
    check.check_pools();
    check.check_descriptors();
  }
  if (plan.switch_config(node).qos.empty()) return;
  for (PortId port = 0; port < partition.port_count(); ++port)
    check_min_rates(settings, plan, {node, port});
}

}  // namespace weft
