#include <weft/base/random.hpp>
#include <weft/switch/switch_config.hpp>
#include <weft/switch/switch_shell.hpp>
#include <weft/switch/traffic_manager.hpp>

#include "memory_shortages.hpp"

namespace weft {

const Counter kHeadroomPeakCounter("headroom.peak_bytes",
                                   "The peak headroom use of any one port and priority.",
                                   Counter::Kind::kPeak);
const Counter kBufferPeakCounter("buffer.peak_bytes", "The peak memory use of any one switch.",
                                 Counter::Kind::kPeak);

TrafficManager::TrafficManager(const TrafficManagerContext& context)
    : shell_(context.shell),
      pool_(shell_.pool()),
      cell_bytes_(static_cast<std::uint32_t>(shell_.config().buffer.cell_bytes)),
      long_queue_cells_(
          3 * shell_.config().buffer.cells_in(shell_.link().framing.largest_frame_bytes())),
      ingresses_(context.ports.size()),
      queues_(pool_, shell_.port_count(), shell_.link().qos.lanes),
      wred_lfsr_(static_cast<std::uint32_t>(
          Random(context.seed, shell_.basename() + std::string(".wred")).bits())) {
  const BufferConfig& buffer = shell_.config().buffer;
  const LinkConfig& link = shell_.link();
  if (!buffer.has_shared_pool) return;
  const BufferPartition partition(buffer, shell_.config().pipeline, link, context.ports);

  has_class_rules_ = !buffer.classes.empty() || partition.queue_reserves > 0;
  if (MemoryShortages::is_divided(buffer))
    shortages_ = std::make_unique<MemoryShortages>(buffer, partition);
  Random seeds(context.seed, shell_.basename() + std::string(".buffer_policy"));
  slices_.reserve(partition.slices.size());  // each policy refers to its Mmu
  while (slices_.size() < partition.slices.size()) {
    Slice& slice = slices_.emplace_back(Slice{{}, Mmu(partition, slices_.size())});
    slice.policy.replace(buffer.policy.make(
        {buffer, link, slice.mmu, queues_, seeds.bits(), shell_.config().pipeline, context.ports}));
  }
  for (PortId id = 0; id < shell_.port_count(); ++id) {
    if (const std::optional<TrimConfig>& trim = shell_.config().trim)
      queue_limits_.push_back(
          trim->limits_at(context.ports[id].cable.rate, link, buffer.cell_bytes));
    ingresses_[id].slice = &slices_[partition.slice_of_port[id]];
    ingresses_[id].pooled_lanes =
        without(first_lanes(link.qos.lanes), link.credited_lanes(context.ports[id].cable));
  }
}

TrafficManager::~TrafficManager() = default;

// Ingress.

void TrafficManager::count_queued(Slot slot) {
  const Descriptor& descriptor = pool_[slot];
  const Cells cells = queues_.add_cells(descriptor.egress, descriptor.egress_lane,
                                        cells_in(descriptor.packet.frame_bytes));
  if (cells > long_queue_cells_) blame(descriptor.ingress, descriptor.egress, cells);
  Bytes& peak_bytes = shell_.port(descriptor.egress).counters().peak_queue_bytes;
  peak_bytes = std::max(peak_bytes, bytes_in(cells, cell_bytes_));
}

void TrafficManager::blame(PortId ingress, PortId egress, Cells queued) {
  Ingress& state = ingresses_[ingress];
  state.blame_margin += state.blamed_output == egress ? queued : -queued;
  if (state.blame_margin >= 0) return;
  state.blamed_output = egress;
  state.blame_margin = -state.blame_margin;
}

void TrafficManager::push_to_output(Slot slot) {
  queues_.push(slot);
  shell_.activate(pool_[slot].egress);
}

// Egress.

Slot TrafficManager::dequeue(PortId egress, Lane lane, QueueEnd end) {
  const Slot slot = queues_.pop(egress, lane, end);
  queues_.add_cells(egress, lane, -cells_in(pool_[slot].packet.frame_bytes));
  return slot;
}

void TrafficManager::discard(PortId egress, Lane lane, QueueEnd end, DropCause cause,
                             Picoseconds now) {
  drop_dequeued(dequeue(egress, lane, end), cause, now);
}

void TrafficManager::drop_dequeued(Slot slot, DropCause cause, Picoseconds now) {
  const BufferClaim claim = BufferClaim::of(pool_[slot]);
  shell_.note_step();
  shell_.drop(slot, claim.egress, cause, now);
  on_discard(claim, now);
}

void TrafficManager::release(const BufferClaim& claim, Picoseconds now) {
  if (claim.reserve == EgressReserve::kCopy) return release_copy(claim, now);
  const AdmissionRequest request = request_for(claim);
  cells_held_ -= request.cells;
  if (!has_lane(ingresses_[claim.ingress].pooled_lanes, claim.ingress_lane)) {
    shell_.port(claim.ingress).release(claim.ingress_lane, claim.frame_bytes);
    shell_.activate(claim.ingress);
    return;
  }
  Slice& slice = slice_of(claim.ingress);
  if (claim.reserve != EgressReserve::kNone) return slice.mmu.release_from(claim.reserve, request);
  if (slice.policy.visit([&](auto& policy) { return slice.mmu.release(request, policy, now); }))
    resume(request, now);
}

void TrafficManager::resume(AdmissionRequest released, Picoseconds now) {
  shell_.request_pause(released.ingress, released.priority, false, now);
  if (shortages_) shortages_->note_resume(released, now);
}

// Snapshots.

void TrafficManager::find_awaited_outputs(std::vector<PortSnapshot>& ports) const {
  queues_.for_each([&](const Descriptor& descriptor) {
    std::vector<PortId>& awaited = ports[descriptor.ingress].awaited_outputs;
    if (awaited.empty() || awaited.back() != descriptor.egress)
      awaited.push_back(descriptor.egress);
  });
}

BufferSnapshot TrafficManager::buffer_snapshot() const {
  BufferSnapshot snapshot{held_bytes(), {}, lanes_used_};
  Cells limit = kUnlimited / cell_bytes_;
  for (const Slice& slice : slices_) {
    limit = std::min(limit, slice.policy->ingress_limit());
    snapshot.ingress_limit_bytes = bytes_in(limit, cell_bytes_);
  }
  return snapshot;
}

void TrafficManager::add_to(LaneSnapshot& snapshot, PortId id, Lane lane) const {
  snapshot.queue_bytes = queue_bytes(id, lane);
  if (!has_lane(ingresses_[id].pooled_lanes, lane)) {
    const Port& input = shell_.port(id);
    snapshot.ingress_bytes = snapshot.shared_bytes =
        (input.config().near.lane_blocks - input.flow_control().free_blocks(lane)) *
        shell_.link().credit_block_bytes;
    return;
  }
  const Mmu::Usage& held = slice_of(id).mmu.usage(id, lane);
  snapshot.ingress_bytes = bytes_in(held.reserved + held.shared + held.headroom, cell_bytes_);
  snapshot.shared_bytes = bytes_in(held.shared, cell_bytes_);
  snapshot.headroom_bytes = bytes_in(held.headroom, cell_bytes_);
  snapshot.is_pausing = held.is_paused;
}

void TrafficManager::add_to(DeviceSnapshot& snapshot, const BlockReport& report) const {
  for (std::size_t id = 0; id < ingresses_.size(); ++id) {
    if (ingresses_[id].blame_margin > 0)
      snapshot.ports[id].blamed_output = ingresses_[id].blamed_output;
  }
  find_awaited_outputs(snapshot.ports);
  if (cells_held_ != 0 || std::any_of(slices_.begin(), slices_.end(),
                                      [](const Slice& slice) { return !slice.mmu.is_empty(); }))
    snapshot.leaks.emplace_back("cells were never freed");
  this->report(report);
  report.add(kBufferPeakCounter, bytes_in(peak_cells_, cell_bytes_));
  for (const Slice& slice : slices_) {
    report.add(kHeadroomPeakCounter, bytes_in(slice.mmu.peak_headroom(), cell_bytes_));
    slice.policy->report(report);
  }
  if (shortages_) shortages_->report(report);
}

}  // namespace weft
