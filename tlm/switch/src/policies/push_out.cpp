#include <weft/link/link_config.hpp>
#include <weft/switch/mmu.hpp>
#include <weft/switch/output_queues.hpp>

namespace weft {
namespace {

/// The push-out policy, or longest queue drop. Any packet may use free memory. When no memory is
/// free, the longest lossy queue of the same pool loses its newest packet. If the arriving packet's
/// own queue is the longest, that packet is dropped, or pauses its input.
class PushOut final : public BufferPolicy {
 public:
  explicit PushOut(const BufferPolicyContext& context)
      : mmu_(context.mmu), queues_(context.queues), lossless_lanes_(context.link.lossless_lanes) {}

  Admission admit(const AdmissionRequest& request, const Packet& /*packet*/,
                  Picoseconds /*now*/) override {
    const Mmu::Usage& held = mmu_.usage(request.ingress, request.priority);
    if (held.is_paused) return Admission::pause();
    if (mmu_.has_room(request)) return Admission::accept();
    // A lossy packet is "accepted", so that the MMU refuses it and records the exact cause.
    Admission answer = held.is_lossless ? Admission::pause() : Admission::accept();
    if (mmu_.lacks_egress_room(request)) return answer;

    Cells longest = mmu_.bound_for(request.egress, request.egress_priority) + request.cells;
    for (PortId port = 0; port < mmu_.port_count(); ++port) {
      for (LaneMask rest = without(queues_.backlog(port), lossless_lanes_); rest != 0;
           rest = without_lowest(rest)) {
        const Lane lane = lowest_lane(rest);
        if (mmu_.bound_for(port, lane) <= longest ||
            mmu_.pool_of(lane) != mmu_.pool_of(request.priority))
          continue;
        longest = mmu_.bound_for(port, lane);
        answer = Admission::evict(port, lane, QueueEnd::kTail);
      }
    }
    return answer;
  }

 private:
  const Mmu& mmu_;
  const OutputQueues& queues_;
  LaneMask lossless_lanes_;
};

const BufferPolicies::Shipped kPushOut("push_out", BufferPolicyScheme::of<PushOut>,
                                       {/*evicts=*/true});

}  // namespace
}  // namespace weft
