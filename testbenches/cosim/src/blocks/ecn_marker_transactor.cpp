#include <weft/switch/ecn_marker.hpp>
#include <weft/switch/switch.hpp>

#include "transactor.hpp"

namespace weft {
namespace {

const EcnConfig& marking_of(const Placement& placement) {
  if (const auto& config = placement.switch_config().ecn) return *config;
  throw ValueError(placement.device_name() + " does not mark", "set switch.ecn.enabled = true");
}

// Runs RTL as a switch's ECN marker, and checks it against the RED model.
class EcnMarkerTransactor final : public Transactor {
 public:
  explicit EcnMarkerTransactor(const Placement& placement)
      : rtl_(placement.rtl),
        config_(marking_of(placement)),
        model_(config_, 0),
        queue_bytes_(rtl_.input("queue_bytes_i")),
        frame_bytes_(rtl_.input("frame_bytes_i", placement.plan.link.framing.largest_frame_bytes(),
                                "the largest frame")) {
    placement.require_choice("switch.ecn.marker", "red");
    configure(model_.curve());
    // Try every curve now, so that one that does not fit the RTL is refused before the run.
    for (const EcnConfig::Curves& curves : config_.curves.kinds) {
      for (const std::optional<RedCurve>& curve : curves) configure(curve.value_or(model_.curve()));
    }
    rtl_.configure("thinning_i", model_.thinning(), "the share of marks kept, in 65,536ths");
    rtl_.configure("least_frame_bytes_i", config_.least_frame_bytes, "switch.fecn.packet_size");
    rtl_.allow_refusal();
  }

  void attach(NodeModule& device) override {
    switch_ = &dynamic_cast<Switch&>(device);
    auto& marker = switch_->marker();
    model_ = *marker.shipped();
    rtl_.restart_with(seed_, model_.lfsr().state());
    marker.replace(std::make_unique<Proxy>(*this));
  }

 private:
  struct Proxy final : Marker {
    explicit Proxy(EcnMarkerTransactor& transactor) : owner(transactor) {}
    bool should_mark(const MarkRequest& request) override {
      if (!owner.model_.use_curve_of(request)) return false;
      owner.rtl_.catch_up();
      if (!owner.config_.curves.empty()) owner.configure(owner.model_.curve());
      const bool marks =
          owner.should_mark(request.queue_bytes, request.packet.frame_bytes, request.is_victim);
      owner.hold_until_ready(request.egress);
      return marks;
    }
    EcnMarkerTransactor& owner;
  };

  /// The RTL holds only one curve, so each request first loads the curve of its class.
  void configure(const RedCurve& curve) {
    rtl_.input("queue_bytes_i", curve.kmax_bytes + 1, "a queue above kmax");
    rtl_.configure("kmin_bytes_i", curve.kmin_bytes, "switch.ecn.kmin");
    rtl_.configure("kmax_bytes_i", curve.kmax_bytes, "switch.ecn.kmax");
    rtl_.configure("pmax_i", curve.pmax, "switch.ecn.pmax in 65,536ths");
  }

  bool should_mark(Bytes queue_bytes, Bytes frame_bytes, bool is_victim) {
    // A length that does not fit the pin becomes the pin's maximum, which is above kmax too.
    queue_bytes_.set(queue_bytes_.can_hold(queue_bytes) ? count_of(queue_bytes) : -1);
    frame_bytes_.set(frame_bytes);
    is_victim_.set(is_victim);
    rtl_.request(request_);
    rtl_.expect_answer(valid_);
    return rtl_.decide(mark_, model_.should_mark(queue_bytes, frame_bytes, is_victim)) != 0;
  }

  /// The packet that was just judged is already leaving, so a busy marker delays the port's next
  /// packet.
  void hold_until_ready(PortId egress) {
    if (rtl_.sets_pace()) switch_->stall_egress(egress, rtl_.next_turn());
  }

  RtlHarness& rtl_;
  Switch* switch_ = nullptr;
  const EcnConfig& config_;
  EcnMarker model_;
  Pin queue_bytes_;
  Pin frame_bytes_;
  Pin seed_ = rtl_.input("seed_i", UINT32_MAX, "a seed");
  Pin request_ = rtl_.input("request_i");
  Pin is_victim_ = rtl_.input("is_victim_i");
  Pin valid_ = rtl_.output("valid_o");
  Pin mark_ = rtl_.output("mark_o");
};

void slow_marker(SwitchConfig& config, Cycles cycles) { config.pipeline.egress_cycles += cycles; }

const Transactors::Shipped kEcnMarkerTransactor("ecn_marker", make_transactor<EcnMarkerTransactor>,
                                                {/*shipped_cycles=*/1, /*is_of_port=*/false,
                                                 slow_marker});

}  // namespace
}  // namespace weft
