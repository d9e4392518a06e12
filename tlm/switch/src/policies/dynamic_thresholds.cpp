#include <weft/switch/dynamic_thresholds.hpp>

namespace weft {
namespace {

const BufferPolicies::Shipped kDynamic("dynamic", BufferPolicyScheme::of<DynamicThresholds>,
                                       {/*evicts=*/false, /*uses_thresholds=*/true});

}  // namespace

Admission DynamicThresholds::admit_below(const AdmissionRequest& request, Cells ingress_limit,
                                         Cells queue_limit) const {
  if (mmu_.bound_for(request.egress, request.egress_priority) + request.cells > queue_limit)
    return Admission::drop(DropCause::kEgressThreshold);

  const Mmu::Usage& held = mmu_.usage(request.ingress, request.priority);
  const Cells shared = mmu_.shared_cells_of(request);
  const bool is_over = shared > 0 && held.shared + shared > ingress_limit;
  if (!held.is_paused && !is_over && shared <= mmu_.free_shared(request.priority))
    return Admission::accept();
  if (held.is_lossless) return Admission::pause();
  return Admission::drop(is_over ? DropCause::kIngressThreshold : DropCause::kPoolFull);
}

/// A full pool also causes a pause, so the pool too must have room again before a resume.
bool DynamicThresholds::may_resume_below(const AdmissionRequest& released,
                                         Cells ingress_limit) const {
  const Cells xon_offset = mmu_.profile(released.ingress, released.priority).xon_offset;
  return mmu_.usage(released.ingress, released.priority).shared + xon_offset <= ingress_limit &&
         xon_offset <= mmu_.free_shared(released.priority);
}

}  // namespace weft
