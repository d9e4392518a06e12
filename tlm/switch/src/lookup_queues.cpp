#include "lookup_queues.hpp"

#include <algorithm>

#include <weft/switch/switch_config.hpp>

namespace weft {

LookupQueues::LookupQueues(SwitchShell& shell, Pipeline& pipeline, const BufferPartition& partition)
    : shell_(shell),
      pipeline_(pipeline),
      clock_(shell.config().pipeline.clock),
      fifo_bytes_(shell.config().pipeline.fifo_bytes.value()),
      ports_(shell.port_count()),
      pipelines_(pipeline.count()) {
  for (PortId id = 0; id < shell.port_count(); ++id) {
    ports_[id].headroom_bytes = partition.fifo_headroom_bytes[id];
    ports_[id].pausable = partition.pausable_lanes[id];
    ports_[id].credited = shell.link().credited_lanes(shell.port(id).config().cable);
  }
}

bool LookupQueues::starts_at_once(PortId port, Picoseconds now) {
  const PipelineId pipeline = pipeline_.pipeline_of(port);
  PacketRateLimiter& lookups = pipeline_.lookups(pipeline);
  const Cycles edge = clock_.edge_at_or_after(now);
  if (!pipelines_[pipeline].waiting.empty() || lookups.free_cycle() > edge ||
      ports_[port].last_lookup == edge)
    return false;
  lookups.schedule(ports_[port].last_lookup = edge);
  return true;
}

/// An empty queue accepts a packet of any size, since the packet starts to move on as it arrives.
bool LookupQueues::push(Slot slot, Picoseconds now) {
  const Descriptor& descriptor = shell_.pool()[slot];
  PortQueue& queue = ports_[descriptor.ingress];
  const Bytes bytes =
      has_lane(queue.credited, descriptor.ingress_lane) ? 0 : descriptor.packet.frame_bytes;
  const bool is_lossless = has_lane(queue.pausable, descriptor.ingress_lane);
  if (bytes > 0 && queue.bytes > 0 && queue.bytes + bytes > fifo_bytes_) {
    if (is_lossless && !std::exchange(queue.is_pausing, true))
      shell_.request_port_pause(descriptor.ingress, queue.pausable, now);
    if (!is_lossless || queue.bytes + bytes > fifo_bytes_ + queue.headroom_bytes) return false;
  }
  if (queue.packets.empty()) newly_waiting_.push_back(descriptor.ingress);
  queue.packets.push(shell_.pool(), slot);
  queue.bytes += bytes;
  if (is_lossless) queue.lossless_bytes += bytes;
  return true;
}

/// Lossy packets may keep a queue full, so a pause also ends when no lossless packet is left.
Slot LookupQueues::pop(PortId port, Picoseconds now) {
  PortQueue& queue = ports_[port];
  const Slot slot = queue.packets.pop(shell_.pool());
  const Descriptor& descriptor = shell_.pool()[slot];
  if (!has_lane(queue.credited, descriptor.ingress_lane))
    queue.bytes -= descriptor.packet.frame_bytes;
  if (has_lane(queue.pausable, descriptor.ingress_lane))
    queue.lossless_bytes -= descriptor.packet.frame_bytes;
  if (queue.is_pausing && (4 * queue.bytes <= 3 * fifo_bytes_ || queue.lossless_bytes == 0)) {
    queue.is_pausing = false;
    shell_.request_port_pause(port, 0, now);
  }
  return slot;
}

void LookupQueues::on_timer(PipelineId pipeline, Picoseconds now) {
  pipelines_[pipeline].timer.ring(now);
  make_due(pipeline);
}

void LookupQueues::make_due(PipelineId pipeline) {
  if (!std::exchange(pipelines_[pipeline].is_due, true)) due_.push_back(pipeline);
}

/// Events arrive in port order. For fairness, the order of the ports that start to wait at one
/// instant is rotated.
const std::vector<Slot>& LookupQueues::take_due(Picoseconds now) {
  taken_.clear();
  if (newly_waiting_.size() > 1)
    std::rotate(newly_waiting_.begin(),
                newly_waiting_.begin() + ++rotation_ % newly_waiting_.size(), newly_waiting_.end());
  for (const PortId port : newly_waiting_) {
    pipelines_[pipeline_.pipeline_of(port)].waiting.push(port);
    make_due(pipeline_.pipeline_of(port));
  }
  newly_waiting_.clear();
  for (const PipelineId pipeline : due_) serve(pipeline, now);
  due_.clear();
  return taken_;
}

void LookupQueues::serve(PipelineId pipeline, Picoseconds now) {
  auto& [waiting, timer, is_due] = pipelines_[pipeline];
  is_due = false;
  PacketRateLimiter& lookups = pipeline_.lookups(pipeline);
  const Cycles edge = clock_.edge_at_or_after(now);
  for (std::size_t turns = waiting.size(); turns > 0 && lookups.free_cycle() <= edge; --turns) {
    const PortId port = waiting.pop();
    if (std::exchange(ports_[port].last_lookup, edge) < edge) {
      lookups.schedule(edge);
      taken_.push_back(pop(port, now));
    }
    if (!ports_[port].packets.empty()) waiting.push(port);
  }
  if (waiting.empty()) return;
  const Picoseconds next_ps = clock_.time_of(std::max(lookups.free_cycle(), edge + 1));
  if (timer.arm(next_ps)) shell_.schedule(next_ps, 0, kLookupDue, pipeline);
}

}  // namespace weft
