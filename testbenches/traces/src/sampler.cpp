#include <algorithm>

#include <weft/fabric/detail/buffer_review.hpp>
#include <weft/traces/detail/sampler.hpp>

namespace weft {

const BufferPartition& Sampler::buffer_partition_of(NodeId node) {
  if (ledgers_.count(node) == 0)
    ledgers_.emplace(node, weft::buffer_partition_of(bench_.plan().fabric, node));
  return ledgers_.at(node);
}

Sample Sampler::take(Picoseconds now) {
  Sample sample{now, bench_.network().sent_bytes().value_or(bench_.statistics().delivered_bytes())};
  const FabricPlan& plan = bench_.plan().fabric;
  if (plan.topology.switch_count() == 0 || !plan.has_packets) return sample;
  Bytes max_bytes = -1;
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    const Bytes held_bytes = bench_.network().held_bytes(node);
    if (held_bytes <= max_bytes) continue;
    max_bytes = held_bytes;
    sample.fullest = node;
  }
  const BufferSnapshot buffer = bench_.network().buffer_snapshot(sample.fullest);

  const BufferPartition* ledger =
      plan.model_of(sample.fullest).follows_config ? &buffer_partition_of(sample.fullest) : nullptr;
  sample.buffer_bytes = buffer.held_bytes;
  sample.memory_bytes =
      ledger != nullptr ? bytes_in(ledger->total, ledger->cell_bytes) : buffer.capacity_bytes;
  sample.ingress_limit_bytes = buffer.ingress_limit_bytes.value_or(0);
  if (plan.link.has_credits && plan.link.pfc_priorities == 0) {
    sample.ingress_limit_bytes =
        plan.port_config({sample.fullest, 0}).near.lane_blocks * plan.link.credit_block_bytes;
  } else if (ledger != nullptr) {
    sample.ingress_limit_bytes = std::min(
        sample.ingress_limit_bytes, bytes_in(ledger->slices.front().shared, ledger->cell_bytes));
  }
  add_ports(sample,
            buffer.lanes_used == 0 ? first_lanes(plan.link.qos.lanes)
                                   : buffer.lanes_used | plan.link.pfc_priorities,
            ledger);
  return sample;
}

void Sampler::add_ports(Sample& sample, LaneMask lanes, const BufferPartition* ledger) const {
  std::pair<Bytes, Bytes> headroom;  // in use, and allowed
  for (PortId port = 0; port < bench_.plan().fabric.topology.port_count(sample.fullest); ++port) {
    for (LaneMask rest = lanes; rest != 0; rest = without_lowest(rest)) {
      const LaneSnapshot lane =
          bench_.network().lane_snapshot({sample.fullest, port}, lowest_lane(rest));
      if (lane.queue_bytes > sample.queue_bytes) sample.longest_port = port;
      sample.queue_bytes = std::max(sample.queue_bytes, lane.queue_bytes);
      sample.ingress_bytes = std::max(sample.ingress_bytes, lane.shared_bytes);
      if (ledger != nullptr && has_lane(ledger->pausable_lanes[port], lowest_lane(rest)))
        headroom = std::max(headroom, {lane.headroom_bytes,
                                       bytes_in(ledger->profile(port, lowest_lane(rest)).headroom,
                                                ledger->cell_bytes)});
    }
  }
  std::tie(sample.headroom_bytes, sample.headroom_limit_bytes) = headroom;
}

}  // namespace weft
