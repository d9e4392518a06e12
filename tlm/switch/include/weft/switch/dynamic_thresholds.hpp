#pragma once

#include <weft/link/link_config.hpp>
#include <weft/switch/mmu.hpp>

namespace weft {

/// Dynamic thresholds: an ingress, and an output queue, may each hold alpha times the free shared
/// pool. Past its ingress threshold a lossless priority pauses, and a lossy one drops.
class DynamicThresholds final : public BufferPolicy {
 public:
  /// The Mmu must outlive the policy. Traces show the threshold of one priority, at the first port.
  explicit DynamicThresholds(const Mmu& mmu, Lane traced_priority = 0)
      : mmu_(mmu), traced_priority_(traced_priority) {}
  explicit DynamicThresholds(const BufferPolicyContext& context)
      : DynamicThresholds(context.mmu, context.link.default_priority) {}

  Admission admit(const AdmissionRequest& request, const Packet& /*packet*/,
                  Picoseconds /*now*/) override {
    return admit_below(request, limit_of_ingress(request.ingress, request.priority),
                       queue_threshold(request).at(free_for_queue(request)));
  }
  bool may_resume(const AdmissionRequest& released) override {
    return may_resume_below(released, limit_of_ingress(released.ingress, released.priority));
  }
  Cells ingress_limit() const override { return limit_of_ingress(0, traced_priority_); }

  // For a policy that sets the limits in another way.

  Admission admit_below(const AdmissionRequest& request, Cells ingress_limit,
                        Cells queue_limit) const;
  bool may_resume_below(const AdmissionRequest& released, Cells ingress_limit) const;

  Cells limit_of_ingress(PortId port, Lane priority) const {
    return mmu_.profile(port, priority).ingress.at(mmu_.free_shared(priority));
  }
  bool is_lossless(const AdmissionRequest& request) const {
    return mmu_.usage(request.ingress, request.priority).is_lossless;
  }
  const Threshold& queue_threshold(const AdmissionRequest& request) const {
    const BufferProfile& profile = mmu_.profile(request.egress, request.egress_priority);
    return is_lossless(request) ? profile.lossless_egress : profile.lossy_egress;
  }
  Cells free_for_queue(const AdmissionRequest& request) const {
    return mmu_.free_for_queue(request.egress_priority, request.priority, is_lossless(request));
  }

 private:
  const Mmu& mmu_;
  Lane traced_priority_;
};

}  // namespace weft
