#include <weft/base/random.hpp>
#include <weft/switch/switch_config.hpp>
#include <weft/switch/switch_shell.hpp>
#include <weft/switch/traffic_manager.hpp>

namespace weft {
namespace {

const Counter kHeadroomPeak("headroom.peak_bytes",
                            "The most headroom in use at once, in the fullest port and priority.",
                            Counter::Kind::kPeak);
const Counter kTrims("trims.packets", "Packets that a buffer policy cut down to their headers.");

}  // namespace

const Counter kBufferPeakCounter("buffer.peak_bytes",
                                 "The most memory in use at once, in the fullest switch.",
                                 Counter::Kind::kPeak);

TrafficManager::TrafficManager(const TrafficManagerContext& context)
    : shell_(context.shell),
      pool_(shell_.pool()),
      cell_bytes_(static_cast<std::uint32_t>(shell_.config().buffer.cell_bytes)),
      long_queue_cells_(
          3 * shell_.config().buffer.cells_in(shell_.link().framing.largest_frame_bytes())),
      ingresses_(context.ports.size()),
      queues_(pool_, shell_.port_count(), shell_.link().qos.lanes) {
  const BufferConfig& buffer = shell_.config().buffer;
  const LinkConfig& link = shell_.link();
  if (!buffer.has_shared_pool) return;
  for (PortId id = 0; id < shell_.port_count(); ++id)
    ingresses_[id].pooled_lanes =
        without(first_lanes(link.qos.lanes), link.credited_lanes(context.ports[id].cable));
  mmu_.emplace(BufferPartition(buffer, shell_.config().pipeline, link, context.ports));
  policy_.replace(buffer.policy.make(
      {buffer, link, *mmu_, queues_,
       Random(context.seed, shell_.basename() + std::string(".buffer_policy")).bits()}));
}

// The way in.

bool TrafficManager::admit(Slot slot, Picoseconds now) {
  const Descriptor& descriptor = pool_[slot];
  if (has_lane(ingresses_[descriptor.ingress].pooled_lanes, descriptor.ingress_lane) &&
      !admit_to_pool(slot, now))
    return false;
  lanes_used_ |=
      static_cast<LaneMask>(lane_bit(descriptor.ingress_lane) | lane_bit(descriptor.egress_lane));
  cells_held_ += cells_in(descriptor.packet.frame_bytes);
  peak_cells_ = std::max(peak_cells_, cells_held_);
  return true;
}

bool TrafficManager::admit_to_pool(Slot slot, Picoseconds now) {
  const Descriptor& descriptor = pool_[slot];
  DynamicThresholds* shipped = policy_.shipped();
  const Admission answer =
      shipped != nullptr
          ? shipped->admit(request_for(BufferClaim::of(descriptor)), descriptor.packet, now)
          : consult_policy(slot, now);
  const auto [refusal, starts_pause] =
      mmu_->admit(request_for(BufferClaim::of(descriptor)), answer);
  if (starts_pause) shell_.request_pause(descriptor.ingress, descriptor.ingress_lane, true, now);
  if (refusal)
    shell_.drop(slot,
                refusal == DropCause::kEgressThreshold ? descriptor.egress : descriptor.ingress,
                *refusal, now);
  return !refusal;
}

/// Trims and evicts for as long as the policy asks for that.
Admission TrafficManager::consult_policy(Slot slot, Picoseconds now) {
  Descriptor& descriptor = pool_[slot];
  for (;;) {
    const Admission answer =
        policy_->admit(request_for(BufferClaim::of(descriptor)), descriptor.packet, now);
    const bool evicts = answer.action == Admission::Action::kEvict;
    if (!evicts && answer.action != Admission::Action::kTrim) return answer;
    if (answer.priority >= kEthernetPriorities || answer.egress >= shell_.port_count())
      throw std::out_of_range("a buffer policy named a queue that its switch lacks");
    if (evicts && !shell_.config().buffer.policy_traits.evicts)
      throw std::logic_error("a buffer policy evicted, and its traits say that it does not");

    if (evicts && has_lane(queues_.backlog(answer.egress), answer.priority)) {
      discard(answer.egress, answer.priority, answer.end, DropCause::kEvicted, now);
      shell_.activate(answer.egress);
    } else if (!evicts && descriptor.packet.payload_bytes > 0 &&
               !shell_.link().is_lossless(descriptor.ingress_lane)) {
      shell_.trim(descriptor, answer.priority);
      ++packets_trimmed_;
    } else {
      return Admission::drop(answer.cause);
    }
  }
}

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

// The way out.

Slot TrafficManager::dequeue(PortId egress, Lane lane, QueueEnd end) {
  const Slot slot = queues_.pop(egress, lane, end);
  queues_.add_cells(egress, lane, -cells_in(pool_[slot].packet.frame_bytes));
  return slot;
}

void TrafficManager::discard(PortId egress, Lane lane, QueueEnd end, DropCause cause,
                             Picoseconds now) {
  const Slot slot = dequeue(egress, lane, end);
  const BufferClaim claim = BufferClaim::of(pool_[slot]);
  shell_.note_step();
  shell_.drop(slot, egress, cause, now);
  on_discard(claim, now);
}

void TrafficManager::release(const BufferClaim& claim, Picoseconds now) {
  const AdmissionRequest request = request_for(claim);
  cells_held_ -= request.cells;
  if (!has_lane(ingresses_[claim.ingress].pooled_lanes, claim.ingress_lane)) {
    shell_.port(claim.ingress).release(claim.ingress_lane, claim.frame_bytes);
    shell_.activate(claim.ingress);
  } else if (policy_.visit([&](auto& policy) { return mmu_->release(request, policy, now); })) {
    shell_.request_pause(claim.ingress, claim.ingress_lane, false, now);
  }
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
  BufferSnapshot snapshot{bytes_in(cells_held_, cell_bytes_), {}, lanes_used_};
  if (mmu_)
    snapshot.ingress_limit_bytes =
        bytes_in(std::min<Cells>(policy_->ingress_limit(), kUnlimited / cell_bytes_), cell_bytes_);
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
  const Mmu::Usage& held = mmu_->usage(id, lane);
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
  if (cells_held_ != 0 || (mmu_ && !mmu_->is_empty()))
    snapshot.leaks.emplace_back("cells were never freed");
  this->report(report);
  report.add(kBufferPeakCounter, bytes_in(peak_cells_, cell_bytes_));
  if (!mmu_) return;
  report.add(kHeadroomPeak, bytes_in(mmu_->peak_headroom(), cell_bytes_));
  report.add(kTrims, packets_trimmed_);
  policy_->report(report);
}

}  // namespace weft
