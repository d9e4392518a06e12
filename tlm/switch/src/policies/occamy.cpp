// The buffer policy Occamy (Shan and others, EuroSys 2025).

#include <weft/switch/dynamic_thresholds.hpp>
#include <weft/switch/output_queues.hpp>

namespace weft {
namespace {

/// Applies dynamic thresholds with a large alpha. A lossy queue that is over its threshold also
/// loses packets from its head. These drops use the read bandwidth that sending leaves unused,
/// which a token bucket measures.
class Occamy final : public BufferPolicy {
 public:
  explicit Occamy(const BufferPolicyContext& context)
      : mmu_(context.mmu),
        queues_(context.queues),
        thresholds_(context),
        lossless_lanes_(context.link.lossless_lanes),
        cell_ps_(cell_time_ps(context)),
        depth_ps_(time_of(context.config.cells_in(context.link.framing.largest_frame_bytes()) *
                          mmu_.port_count())) {}

  Admission admit(const AdmissionRequest& request, const Packet& packet, Picoseconds now) override {
    return thresholds_.admit(request, packet, now);
  }
  bool may_resume(const AdmissionRequest& released) override {
    return thresholds_.may_resume(released);
  }
  Cells ingress_limit() const override { return thresholds_.ingress_limit(); }

  /// A packet takes tokens whether it is sent or dropped, and may leave the bucket in debt.
  void on_release(const AdmissionRequest& released, Picoseconds now) override {
    const auto now_ps = static_cast<double>(now);
    debt_ends_ps_ = std::min(std::max(debt_ends_ps_, now_ps - depth_ps_) + time_of(released.cells),
                             now_ps + depth_ps_);
  }

  Expulsion expel(Picoseconds now) override {
    const int queue_count = mmu_.port_count() * kEthernetPriorities;
    for (int step = 1; step <= queue_count; ++step) {
      const int queue = (last_queue_ + step) % queue_count;
      const auto port = static_cast<PortId>(queue / kEthernetPriorities);
      const auto lane = static_cast<Lane>(queue % kEthernetPriorities);
      const LaneMask lossy = without(queues_.backlog(port), lossless_lanes_);
      if (lossy == 0) step += kEthernetPriorities - 1 - lane;
      if (!has_lane(lossy, lane) || !is_over(port, lane)) continue;
      if (const auto due_ps = static_cast<Picoseconds>(std::ceil(debt_ends_ps_)); due_ps > now)
        return {std::nullopt, due_ps};
      last_queue_ = queue;
      return {Admission::evict(port, lane, QueueEnd::kHead)};
    }
    return {};
  }

 private:
  /// Returns the time to read one cell. If no read bandwidth is set, the memory is as fast as all
  /// the ports together.
  static double cell_time_ps(const BufferPolicyContext& context) {
    if (const auto cells = context.config.read_cells_per_cycle)
      return ratio(kSecond, context.pipeline.clock) / *cells;
    BitsPerSecond rate = 0;
    for (const PortConfig& port : context.ports) rate += port.cable.rate;
    return ratio(8 * kSecond * context.config.cell_bytes, rate);
  }

  double time_of(Cells cells) const { return cell_ps_ * static_cast<double>(cells); }

  bool is_over(PortId port, Lane lane) const {
    return mmu_.bound_for(port, lane) >
           mmu_.profile(port, lane).lossy_egress.at(mmu_.free_for_queue(lane, lane, false));
  }

  const Mmu& mmu_;
  const OutputQueues& queues_;
  DynamicThresholds thresholds_;
  LaneMask lossless_lanes_;
  double cell_ps_;
  // The limit on both the bucket's credit and its debt: one full packet per port.
  double depth_ps_;
  double debt_ends_ps_ = 0;  ///< when the bucket will be out of debt
  int last_queue_ = 0;
};

const BufferPolicies::Shipped kOccamy("occamy", BufferPolicyScheme::of<Occamy>,
                                      {/*evicts=*/true, /*uses_thresholds=*/true,
                                       /*has_lossy_ingress_alpha=*/false,
                                       /*lossy_egress_alpha=*/8});

}  // namespace
}  // namespace weft
