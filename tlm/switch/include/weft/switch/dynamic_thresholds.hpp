#pragma once

#include <weft/link/link_config.hpp>
#include <weft/switch/mmu.hpp>

namespace weft {

/// The default buffer policy, dynamic thresholds. Each ingress and each output queue may hold alpha
/// times the free cells of the shared pool. Past its ingress threshold, a lossless priority is
/// paused and a lossy priority is dropped.
class DynamicThresholds final : public BufferPolicy {
 public:
  /// The Mmu must outlive the policy. Traces show the threshold of `traced_priority` at port 0.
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

  // The members below also serve other policies, which compute the limits in their own way.

  /// Decides on a packet, given the limit of its ingress and the limit of its output queue.
  Admission admit_below(const AdmissionRequest& request, Cells ingress_limit,
                        Cells queue_limit) const;
  /// True if a paused ingress is at least its XON offset below `ingress_limit`, and the pool has at
  /// least that many free cells.
  bool may_resume_below(const AdmissionRequest& released, Cells ingress_limit) const;

  /// Returns the cells of the shared pool that a port and priority may hold now.
  Cells limit_of_ingress(PortId port, Lane priority) const {
    return mmu_.profile(port, priority).ingress.at(mmu_.free_shared(priority));
  }
  /// True if the packet's priority is lossless at its ingress port.
  bool is_lossless(const AdmissionRequest& request) const {
    return mmu_.usage(request.ingress, request.priority).is_lossless;
  }
  /// Returns the threshold that applies to the packet at its output queue.
  const Threshold& queue_threshold(const AdmissionRequest& request) const {
    const BufferProfile& profile = mmu_.profile(request.egress, request.egress_priority);
    return is_lossless(request) ? profile.lossless_egress : profile.lossy_egress;
  }
  /// Returns the free cells from which the threshold of the packet's output queue is computed.
  Cells free_for_queue(const AdmissionRequest& request) const {
    return mmu_.free_for_queue(request.egress_priority, request.priority, is_lossless(request));
  }

 private:
  const Mmu& mmu_;
  Lane traced_priority_;
};

}  // namespace weft
