#include "memory_shortages.hpp"

namespace weft {
namespace {

const Resource kDescriptorShortage{
    Resource::Kind::kShortage,
    "the packet descriptors, which dropped or paused packets {} (see switch.buffer.descriptors)"};
const Resource kReserveShortage{
    Resource::Kind::kShortage,
    "the reserves, which leave a pool that dropped or paused packets {} "
    "(see switch.buffer.queue_reserved and port_reserved)"};
const Resource kSliceShortage{
    Resource::Kind::kShortage,
    "the pool of one memory slice, which dropped or paused packets {} (see switch.buffer.slices)"};
const Resource kUnpooledShortage{
    Resource::Kind::kShortage,
    "the memory that is in no pool, which dropped or paused packets {} (see switch.pool)"};

const Resource* shortage_outside_pools(const BufferConfig& config,
                                       const BufferPartition& partition) {
  if (!config.pools.empty()) return &kUnpooledShortage;
  if (partition.port_reserves + partition.queue_reserves > partition.shared)
    return &kReserveShortage;
  return config.slices > 1 ? &kSliceShortage : nullptr;
}

}  // namespace

bool MemoryShortages::is_divided(const BufferConfig& config) {
  return config.slices > 1 || config.descriptors || !config.pools.empty() ||
         !config.classes.empty() || config.port_reserved_bytes + config.queue_reserved_bytes > 0;
}

MemoryShortages::MemoryShortages(const BufferConfig& config, const BufferPartition& partition)
    : config_(config),
      egress_pool_(partition.egress_pool),
      unpooled_(shortage_outside_pools(config, partition)) {}

const Resource* MemoryShortages::lacked_by(const Mmu& mmu, const AdmissionRequest& request,
                                           bool at_egress) const {
  if (mmu.lacks_descriptors()) return &kDescriptorShortage;
  const std::size_t egress_pool = egress_pool_[request.egress_priority];
  const std::size_t pool = at_egress && egress_pool != BufferPartition::kNoPool
                               ? egress_pool
                               : mmu.pool_of(request.priority);
  return pool < config_.pools.size() ? &config_.pools[pool].shortage->resource : unpooled_;
}

void MemoryShortages::Shortage::advance(Picoseconds now) {
  if (pauses > 0 || now < lasts_until_ps) return;
  time.set(false, lasts_until_ps);
}

void MemoryShortages::note_drop(const Mmu& mmu, const AdmissionRequest& request, DropCause cause,
                                Picoseconds wire_ps, Picoseconds now) {
  const Resource* lacked = lacked_by(
      mmu, request, cause == DropCause::kEgressThreshold || mmu.lacks_egress_room(request));
  if (lacked == nullptr) return;
  Shortage& shortage = shortages_[lacked];
  shortage.advance(now);
  shortage.time.set(true, now);
  shortage.lasts_until_ps = std::max(shortage.lasts_until_ps, now + wire_ps);
}

void MemoryShortages::note_pause(const Mmu& mmu, const AdmissionRequest& request, Picoseconds now) {
  const Resource* lacked = lacked_by(mmu, request, false);
  if (lacked == nullptr) return;
  Shortage& shortage = shortages_[lacked];
  shortage.advance(now);
  shortage.time.set(true, now);
  ++shortage.pauses;
  pauses_[{request.ingress, request.priority}] = &shortage;
}

void MemoryShortages::note_resume(const AdmissionRequest& request, Picoseconds now) {
  const auto pause = pauses_.extract({request.ingress, request.priority});
  if (!pause) return;
  --pause.mapped()->pauses;
  pause.mapped()->lasts_until_ps = std::max(pause.mapped()->lasts_until_ps, now);
}

void MemoryShortages::report(const BlockReport& report) const {
  for (auto [resource, shortage] : shortages_) {
    shortage.advance(report.now());
    report.offer(*resource, shortage.time.elapsed(report.now()));
  }
}

}  // namespace weft
