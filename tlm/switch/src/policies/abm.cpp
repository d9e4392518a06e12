// The buffer policy Active Buffer Management, or ABM (Addanki and others, SIGCOMM 2022).

#include <weft/base/settings.hpp>
#include <weft/switch/dynamic_thresholds.hpp>
#include <weft/transport/reliability_config.hpp>

#include "congested_queues.hpp"

namespace weft {
namespace {

const DurationParameter kAbmRoundTrip =
    declare(
        "switch.buffer.abm_round_trip", "auto",
        "The length of a connection's first round trip. The packets that it can send in this time "
        "at line rate get an alpha of 1,024. `auto` is the round trip through this switch alone.")
        .between("0ns", "1s")
        .or_word("auto")
        .when("switch.buffer.policy", {"abm"});

/// The congestion and drain rates that ABM tracks, either for the inputs or for the output queues.
class AbmSide {
 public:
  explicit AbmSide(const BufferPolicyContext& context)
      : congested_(context.mmu.port_count(), context.config),
        idle_cells_(context.config.cells_in(Bytes{2} * 1024)),
        drains_(context.ports.size()) {
    for (const PortConfig& port : context.ports)
      period_cells_.push_back(context.config.cells_in(bytes_sent_in(kPeriodPs, port.cable.rate)));
  }

  void set_length(PortId port, Lane priority, Cells cells) {
    congested_.set_length(port, priority, cells);
  }
  void note_sent(PortId port, Lane priority, Cells cells, Picoseconds now) {
    drain_at(port, priority, now).in_this_period += cells;
  }

  /// Returns the free cells, multiplied by the fraction of its port's rate at which the queue
  /// drains, and divided by the number of congested queues.
  Cells share_of(Cells free, PortId port, Lane priority, Cells length, Picoseconds now) {
    const Cells sent = std::min(drain_at(port, priority, now).in_last_period, period_cells_[port]);
    if (congested_.is_long(length) && sent > idle_cells_)
      free = scale(free, sent, period_cells_[port]);
    return congested_.share_of(free, priority);
  }

 private:
  static constexpr Picoseconds kPeriodPs = 25 * kMicrosecond;

  struct Drain {
    std::int64_t period = 0;
    Cells in_this_period = 0;
    Cells in_last_period = 0;
  };

  Drain& drain_at(PortId port, Lane priority, Picoseconds now) {
    Drain& drain = drains_[port][priority];
    if (const std::int64_t period = now / kPeriodPs; period != drain.period)
      drain = {period, 0, period == drain.period + 1 ? drain.in_this_period : Cells{0}};
    return drain;
  }

  CongestedQueues congested_;
  Cells idle_cells_;
  std::vector<std::array<Drain, kEthernetPriorities>> drains_;
  std::vector<Cells> period_cells_;  ///< what each port can send in one period
};

/// Applies dynamic thresholds to a share of the free pool. The congested queues of a priority
/// divide one allowance, and a queue that drains slowly gets less of it.
class Abm final : public BufferPolicy {
 public:
  Abm(const BufferPolicyContext& context, std::optional<Picoseconds> round_trip_ps,
      std::int64_t first_index)
      : mmu_(context.mmu),
        thresholds_(context),
        inputs_(context),
        queues_(context),
        first_index_(first_index) {
    for (const PortConfig& port : context.ports) {
      const Picoseconds time_ps =
          round_trip_ps.value_or(2 * (port.max_round_trip_ps() + context.pipeline.latency_ps()));
      first_packets_.push_back(
          context.link.framing.packets_in(bytes_sent_in(time_ps, port.cable.rate)));
    }
  }

  Admission admit(const AdmissionRequest& request, const Packet& packet, Picoseconds now) override {
    const bool is_first =
        carries_data(packet.opcode) &&
        wrap_sequence(packet.sequence - first_index_) < first_packets_[request.ingress];
    const Cells queue_share = queues_.share_of(
        thresholds_.free_for_queue(request), request.egress, request.egress_priority,
        mmu_.bound_for(request.egress, request.egress_priority), now);
    return thresholds_.admit_below(
        request,
        limit(mmu_.profile(request.ingress, request.priority).ingress, ingress_share(request, now),
              is_first),
        limit(thresholds_.queue_threshold(request), queue_share, is_first));
  }

  void on_admit(const AdmissionRequest& admitted, Picoseconds /*now*/) override {
    recount(admitted);
  }

  void on_release(const AdmissionRequest& released, Picoseconds now) override {
    recount(released);
    inputs_.note_sent(released.ingress, released.priority, released.cells, now);
    queues_.note_sent(released.egress, released.egress_priority, released.cells, now);
    released_ps_ = now;
  }

  bool may_resume(const AdmissionRequest& released) override {
    const Threshold& threshold = mmu_.profile(released.ingress, released.priority).ingress;
    return thresholds_.may_resume_below(released,
                                        threshold.at(ingress_share(released, released_ps_)));
  }

 private:
  static constexpr std::int64_t kFirstRoundTripAlpha = 1'024;

  static Cells limit(const Threshold& threshold, Cells share, bool is_first_round_trip) {
    if (!is_first_round_trip || threshold.alpha() == 0) return threshold.at(share);
    return std::max(threshold.at(share), std::min(threshold.limit(), kFirstRoundTripAlpha * share));
  }

  Cells ingress_share(const AdmissionRequest& request, Picoseconds now) {
    return inputs_.share_of(mmu_.free_shared(request.priority), request.ingress, request.priority,
                            mmu_.usage(request.ingress, request.priority).shared, now);
  }

  void recount(const AdmissionRequest& request) {
    inputs_.set_length(request.ingress, request.priority,
                       mmu_.usage(request.ingress, request.priority).shared);
    queues_.set_length(request.egress, request.egress_priority,
                       mmu_.bound_for(request.egress, request.egress_priority));
  }

  const Mmu& mmu_;
  DynamicThresholds thresholds_;
  AbmSide inputs_;
  AbmSide queues_;
  std::int64_t first_index_;                 ///< every connection's first sequence number
  std::vector<std::int64_t> first_packets_;  ///< by ingress: the packets in one round trip
  Picoseconds released_ps_ = 0;
};

const BufferPolicies::Shipped kAbm(
    "abm",
    [](const Settings& settings) {
      return BufferPolicyScheme{[round_trip_ps = settings.find(kAbmRoundTrip),
                                 first_index = ReliabilityConfig::from(settings).first_index](
                                    const BufferPolicyContext& context) {
        return std::make_unique<Abm>(context, round_trip_ps, first_index);
      }};
    },
    {/*evicts=*/false, /*uses_thresholds=*/true, /*has_lossy_ingress_alpha=*/false});

}  // namespace
}  // namespace weft
