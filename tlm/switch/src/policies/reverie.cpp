// The buffer policy Reverie (Addanki and others, NSDI 2024).

#include <weft/base/settings.hpp>
#include <weft/switch/dynamic_thresholds.hpp>

#include "congested_queues.hpp"

namespace weft {
namespace {

const RealParameter kReverieGamma =
    declare("switch.buffer.reverie_gamma", "0.999",
            "The weight of the old value in a queue's filtered length. The filter is updated each "
            "time that a packet leaves the queue.")
        .between("0", "0.9999999")
        .when("switch.buffer.policy", {"reverie"});

/// Counts lossless traffic only at its input, and lossy traffic only at its output queue. The
/// thresholds apply to a low-pass filtered length, which rises slowly towards the true length. So a
/// short burst may use all the free memory.
class Reverie final : public BufferPolicy {
 public:
  Reverie(const BufferPolicyContext& context, double gamma)
      : mmu_(context.mmu),
        thresholds_(context),
        gamma_(gamma),
        inputs_(context),
        queues_(context) {}

  Admission admit(const AdmissionRequest& request, const Packet& /*packet*/,
                  Picoseconds /*now*/) override {
    if (thresholds_.is_lossless(request)) {
      const bool is_over =
          mmu_.shared_cells_of(request) > 0 &&
          inputs_.length(request.ingress, request.priority) > limit_of_input(request);
      return is_over ? Admission::pause() : within_static_limits(request);
    }
    const Cells share =
        queues_.congested.share_of(thresholds_.free_for_queue(request), request.egress_priority);
    if (queues_.length(request.egress, request.egress_priority) + request.cells >
        thresholds_.queue_threshold(request).at(share))
      return Admission::drop(DropCause::kEgressThreshold);
    return within_static_limits(request);
  }

  void on_release(const AdmissionRequest& released, Picoseconds /*now*/) override {
    inputs_.filter(released.ingress, released.priority,
                   thresholds_.is_lossless(released)
                       ? mmu_.usage(released.ingress, released.priority).shared
                       : Cells{0},
                   gamma_);
    queues_.filter(released.egress, released.egress_priority,
                   mmu_.bound_for(released.egress, released.egress_priority), gamma_);
  }

  bool may_resume(const AdmissionRequest& released) override {
    const BufferProfile& profile = mmu_.profile(released.ingress, released.priority);
    return inputs_.length(released.ingress, released.priority) + profile.xon_offset <=
               limit_of_input(released) &&
           thresholds_.may_resume_below(released, profile.ingress.limit());
  }

 private:
  /// The filtered lengths of the inputs, or of the output queues.
  struct Side {
    explicit Side(const BufferPolicyContext& context)
        : congested(context.mmu.port_count(), context.config), filtered(context.ports.size()) {}

    Cells length(PortId port, Lane priority) const {
      return static_cast<Cells>(filtered[port][priority]);
    }

    void filter(PortId port, Lane priority, Cells true_length, double gamma) {
      double& cells = filtered[port][priority];
      const auto now = static_cast<double>(true_length);
      cells = std::min(now, gamma * cells + (1 - gamma) * now);
      congested.set_length(port, priority, length(port, priority));
    }

    CongestedQueues congested;
    std::vector<std::array<double, kEthernetPriorities>> filtered;
  };

  Cells limit_of_input(const AdmissionRequest& request) const {
    return mmu_.profile(request.ingress, request.priority)
        .ingress.at(
            inputs_.congested.share_of(mmu_.free_shared(request.priority), request.priority));
  }

  /// Checks the limits that apply to the true lengths: the static thresholds, the size of the pool,
  /// and any alpha that a lossy input gets from its own class or pool.
  Admission within_static_limits(const AdmissionRequest& request) const {
    return thresholds_.admit_below(
        request,
        thresholds_.is_lossless(request)
            ? mmu_.profile(request.ingress, request.priority).ingress.limit()
            : thresholds_.limit_of_ingress(request.ingress, request.priority),
        thresholds_.queue_threshold(request).limit());
  }

  const Mmu& mmu_;
  DynamicThresholds thresholds_;
  double gamma_;
  Side inputs_;
  Side queues_;
};

const BufferPolicies::Shipped kReverie(
    "reverie",
    [](const Settings& settings) {
      return BufferPolicyScheme{
          [gamma = settings.get(kReverieGamma)](const BufferPolicyContext& context) {
            return std::make_unique<Reverie>(context, gamma);
          }};
    },
    {/*evicts=*/false, /*uses_thresholds=*/true, /*has_lossy_ingress_alpha=*/false});

}  // namespace
}  // namespace weft
