// A buffer policy of your own: any packet may use free memory, and when there is none, the longest
// queue loses its newest packet.

#include <weft/switch/buffer_policy.hpp>
#include <weft/switch/mmu.hpp>
#include <weft/switch/output_queues.hpp>

namespace {

class LongestQueueDrop final : public weft::BufferPolicy {
 public:
  explicit LongestQueueDrop(const weft::BufferPolicyContext& context)
      : mmu_(context.mmu), queues_(context.queues) {}

  weft::Admission admit(const weft::AdmissionRequest& request, const weft::Packet& /*packet*/,
                        weft::Picoseconds /*now*/) override {
    const weft::Mmu::Usage& held = mmu_.usage(request.ingress, request.priority);
    if (!held.is_paused && mmu_.has_room(request)) return weft::Admission::accept();
    if (held.is_lossless) return weft::Admission::pause();

    // Evict from the longest lossy queue. If no queue is longer than the new packet's own, drop the
    // new packet.
    weft::Admission answer = weft::Admission::drop(weft::DropCause::kPoolFull);
    weft::Cells longest = queues_.cells(request.egress, request.egress_priority) + request.cells;
    for (weft::PortId port = 0; port < mmu_.port_count(); ++port) {
      for (weft::Lane lane = 0; lane < weft::kEthernetPriorities; ++lane) {
        if (mmu_.usage(port, lane).is_lossless || queues_.cells(port, lane) <= longest) continue;
        longest = queues_.cells(port, lane);
        answer = weft::Admission::evict(port, lane, weft::QueueEnd::kTail);
      }
    }
    return answer;
  }

 private:
  const weft::Mmu& mmu_;
  const weft::OutputQueues& queues_;
};

const weft::BufferPolicies::Entry kLongestQueueDrop("longest_queue_drop",
                                                    weft::BufferPolicyScheme::of<LongestQueueDrop>,
                                                    {/*evicts=*/true});

}  // namespace
