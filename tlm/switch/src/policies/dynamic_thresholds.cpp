#include <cmath>

#include <weft/switch/dynamic_thresholds.hpp>

namespace weft {
namespace {

const BufferPolicies::Shipped kDynamic("dynamic", BufferPolicyScheme::of<DynamicThresholds>,
                                       {/*evicts=*/false, /*uses_thresholds=*/true});

}  // namespace

Threshold::Threshold(const ThresholdConfig& config, Bytes cell_bytes)
    : alpha_(std::llround(config.alpha.value_or(0) * 65'536)),
      limit_(config.limit_bytes ? *config.limit_bytes / cell_bytes : kUnlimited) {}

DynamicThresholds::DynamicThresholds(const BufferConfig& config, const Mmu& mmu)
    : mmu_(mmu),
      ingress_(config.ingress, config.cell_bytes),
      lossless_egress_(config.lossless_egress, config.cell_bytes),
      lossy_egress_(config.lossy_egress, config.cell_bytes),
      xon_offset_(config.cells_in(config.xon_offset_bytes)) {}

Admission DynamicThresholds::admit(const AdmissionRequest& request, const Packet& /*packet*/,
                                   Picoseconds /*now*/) {
  const Mmu::Usage& held = mmu_.usage(request.ingress, request.priority);
  const Cells free = mmu_.free_shared();
  const Threshold& egress = held.is_lossless ? lossless_egress_ : lossy_egress_;
  if (mmu_.bound_for(request.egress, request.egress_priority) + request.cells > egress.at(free))
    return Admission::drop(DropCause::kEgressThreshold);

  const Cells shared = mmu_.shared_cells_of(request);
  const bool is_over = shared > 0 && held.shared + shared > ingress_.at(free);
  if (!held.is_paused && !is_over && shared <= free) return Admission::accept();
  if (held.is_lossless) return Admission::pause();
  return Admission::drop(is_over ? DropCause::kIngressThreshold : DropCause::kPoolFull);
}

/// A full pool pauses as a threshold does, so it too must have room again.
bool DynamicThresholds::may_resume(const AdmissionRequest& released) {
  return mmu_.usage(released.ingress, released.priority).shared + xon_offset_ <= ingress_limit() &&
         xon_offset_ <= mmu_.free_shared();
}

}  // namespace weft
