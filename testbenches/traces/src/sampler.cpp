#include <algorithm>

#include <weft/fabric/detail/buffer_review.hpp>
#include <weft/traces/detail/sampler.hpp>

namespace weft {

Bytes ingress_bytes(const Switch& device, PortId port, Lane lane, Bytes cell_bytes) {
  if (const Mmu* buffer = device.ingress_buffer()) {
    const Mmu::Usage usage = buffer->usage(port, lane);
    return (usage.reserved + usage.shared + usage.headroom) * cell_bytes;
  }
  const Port& input = device.port(port);
  return (input.config().near.lane_blocks - input.free_blocks(lane)) * cell_bytes;
}

const BufferPartition& Sampler::buffer_partition_of(NodeId node) {
  if (ledgers_.count(node) == 0)
    ledgers_.emplace(node, weft::buffer_partition_of(bench_.plan().fabric, node));
  return ledgers_.at(node);
}

Sample Sampler::take(Picoseconds now) {
  Sample sample{now, bench_.statistics().delivered_bytes()};
  const auto& switches = bench_.fabric().switches();
  if (switches.empty()) return sample;
  const auto fullest = std::max_element(
      switches.begin(), switches.end(),
      [](const auto& a, const auto& b) { return a->buffer_bytes() < b->buffer_bytes(); });
  const Switch& device = **fullest;
  sample.fullest =
      bench_.plan().fabric.topology.host_count() + static_cast<NodeId>(fullest - switches.begin());
  const BufferPartition& ledger = buffer_partition_of(sample.fullest);
  const Bytes cell_bytes = ledger.cell_bytes;
  const Mmu* buffer = device.ingress_buffer();
  sample.buffer_bytes = device.buffer_bytes();
  sample.memory_bytes = ledger.total * cell_bytes;
  sample.ingress_limit_bytes =
      cell_bytes * (buffer != nullptr ? std::min(buffer->ingress_threshold(), ledger.shared)
                                      : Cells{device.port(0).config().near.lane_blocks});

  // RTL that stands in for the switch does the routing, and so leaves no record of its lanes.
  const LaneMask lanes = device.lanes_used() == 0
                             ? static_cast<LaneMask>(lane_bit(device.link().qos.lanes) - 1)
                             : device.lanes_used() | device.link().pfc_priorities;
  std::pair<Cells, Cells> headroom;  // in use, and allowed
  for (PortId port = 0; port < device.port_count(); ++port) {
    for (LaneMask rest = lanes; rest != 0; rest = without_lowest(rest)) {
      const Lane lane = lowest_lane(rest);
      sample.queue_bytes = std::max(sample.queue_bytes, device.queue_bytes(port, lane));
      sample.ingress_bytes =
          std::max(sample.ingress_bytes,
                   buffer != nullptr ? bytes_in(buffer->usage(port, lane).shared, cell_bytes)
                                     : ingress_bytes(device, port, lane, cell_bytes));
      if (has_lane(device.link().pfc_priorities, lane))
        headroom =
            std::max(headroom, {buffer->usage(port, lane).headroom, ledger.port_headroom[port]});
    }
  }
  sample.headroom_bytes = headroom.first * cell_bytes;
  sample.headroom_limit_bytes = headroom.second * cell_bytes;
  return sample;
}

}  // namespace weft
