#include <weft/link/credit_flow_control.hpp>

#include "transactor.hpp"

namespace weft {
namespace {

constexpr int kCounterBits = 12;

/// Returns one more than the highest lane that has credits. Throws ValueError unless the port has
/// InfiniBand's credits.
Lane credited_lanes(const Placement& placement) {
  const LinkConfig& link = placement.plan.link;
  const Cable& cable = placement.plan.topology.link({placement.node, placement.port}).cable;
  const bool has_credits = link.layer_of(cable).flow_control_name == "credits";
  if (link.framing.flits && link.framing.flits->has_credit_bits) {
    throw ValueError(
        "the block needs its updates in order with the packets, and these go beside them",
        "set link.crc_bits = 16");
  }
  if (has_credits && link.framing.is_infiniband())
    return static_cast<Lane>(32 - __builtin_clz(link.lossless_lanes));
  throw ValueError(has_credits
                       ? "the block has InfiniBand's counters, and Ethernet's credits have others"
                       : "this link has no credits",
                   R"(set fabric.protocol = "infiniband", or use the block pfc)");
}

/// Runs RTL in the place of a port's CreditManager, which keeps the counters of credit flow
/// control.
class CreditManagerTransactor final : public Transactor {
 public:
  explicit CreditManagerTransactor(const Placement& placement)
      : rtl_(placement.rtl),
        port_(placement.port),
        used_lanes_(credited_lanes(placement)),
        lanes_(rtl_.capacity("Lanes", used_lanes_, "link.qos.lanes")),
        max_blocks_(
            placement.plan.link.blocks_in(placement.plan.link.framing.largest_frame_bytes())),
        outputs_(used_lanes_) {
    const PortConfig port = placement.plan.port_config({placement.node, port_});
    if (placement.plan.link.layer_of(port.cable).retry.make)
      throw ValueError(
          "the RTL takes a missing packet for a lost one, and a link retry sends it again",
          "remove link.retry");
    model_ = {port.near.lane_blocks, port.far.lane_blocks};
    const std::int64_t blocks = port.near.lane_blocks;
    rtl_.configure("buffer_blocks_i", blocks, "the port's buffer for a lane, in blocks");
    if (free_blocks_)
      room_bits_ = rtl_.field_bits(*free_blocks_, lanes_, blocks, "a lane's buffer");
    rtl_.field_bits(update_pending_, lanes_);
    for (const Pin& totals : {credits_, limit_, blocks_sent_}) {
      if (rtl_.field_bits(totals, lanes_) == kCounterBits) continue;
      throw ValueError(totals.name() + " does not have InfiniBand's 12 bits for each lane",
                       "compile the RTL with 12-bit counters");
    }
    rtl_.allow_refusal();
  }

  /// The model starts with its link trained. The RTL reaches the same state by one flow-control
  /// packet in each direction, for each lane.
  void attach(NodeModule& device) override {
    for (Lane lane = 0; lane < used_lanes_; ++lane) {
      drive_update({lane, 0, wrap_credits(model_.available(lane))});
      drive_advertise(model_.advertise(lane));
    }
    read_outputs();
    Port& port = *device.find_port(port_);
    auto flow_control = std::make_unique<Credits>(port.context(), *this);
    flow_control_ = flow_control.get();
    port.replace_flow_control(with_timing(port.context(), std::move(flow_control), turns_of(rtl_)));
  }

  void explain_stall() override {
    if (withholds_)
      rtl_.stall(update_pending_.name() + " does not offer the credit that has been freed");
  }

  std::int64_t available(Lane lane) const { return outputs_[lane].credits; }
  std::int64_t free_blocks(Lane lane) const { return outputs_[lane].free_blocks; }
  bool update_pending(Lane lane) {
    if (rtl_.now() != read_ps_) {
      rtl_.catch_up();
      read_outputs();
    }
    return outputs_[lane].update_pending;
  }

  void send(Lane lane, std::int64_t blocks) {
    model_.send(lane, blocks);
    send_.lane.set(lane);
    send_blocks_.set(blocks);
    rtl_.request(send_.strobe);
    read_outputs();
  }

  bool receive(Lane lane, std::int64_t blocks) {
    bool overruns = !model_.receive(lane, blocks);
    receive_.lane.set(lane);
    receive_blocks_.set(blocks);
    rtl_.request(receive_.strobe, [&] { overruns = rtl_.decide(overrun_, overruns) != 0; });
    read_outputs();
    return !overruns;
  }

  void release(Lane lane, std::int64_t blocks) {
    model_.release(lane, blocks);
    release_.lane.set(lane);
    release_blocks_.set(blocks);
    rtl_.request(release_.strobe);
    read_outputs();
  }

  void take_update(const CreditUpdate& update, bool /*may_lose_packets*/) {
    model_.take_update(update);
    drive_update(update);
    read_outputs();
  }

  CreditUpdate advertise(Lane lane) {
    rtl_.catch_up();
    rtl_.await_ready();
    const CreditUpdate update = drive_advertise(model_.advertise(lane));
    read_outputs();
    return update;
  }

 private:
  using Credits = BasicCreditFlowControl<CreditManagerTransactor&>;

  /// The pins of one kind of request.
  struct Request {
    Pin strobe;
    Pin lane;
  };

  struct LaneOutputs {
    std::int64_t credits = 0;
    std::int64_t free_blocks = 0;
    bool update_pending = false;
  };

  void drive_update(const CreditUpdate& update) {
    update_.lane.set(update.lane);
    update_limit_.set(update.credit_limit);
    update_sent_.set(update.blocks_sent);
    rtl_.request(update_.strobe);
  }

  CreditUpdate drive_advertise(const CreditUpdate& expected) {
    const Lane lane = expected.lane;
    const CreditUpdate update{
        lane, wrap_credits(rtl_.decide(blocks_sent_, lane, kCounterBits, expected.blocks_sent)),
        wrap_credits(rtl_.decide(limit_, lane, kCounterBits, expected.credit_limit))};
    advertise_.lane.set(lane);
    rtl_.request(advertise_.strobe);
    return update;
  }

  /// Reads the outputs of all lanes, so that a request that disturbs another lane is caught in the
  /// cycle in which it does so.
  void read_outputs() {
    read_ps_ = rtl_.now();
    withholds_ = false;
    for (Lane lane = 0; lane < used_lanes_; ++lane) {
      LaneOutputs& outputs = outputs_[lane];
      outputs.credits = rtl_.decide(credits_, lane, kCounterBits, model_.available(lane));
      outputs.free_blocks = model_.free_blocks(lane);
      if (free_blocks_) {
        outputs.free_blocks = rtl_.decide(*free_blocks_, lane, room_bits_, outputs.free_blocks);
      }
      rtl_.decide(limit_, lane, kCounterBits, model_.credit_limit(lane));
      outputs.update_pending =
          rtl_.decide(update_pending_, lane, 1, model_.update_pending(lane)) != 0;
      withholds_ = withholds_ || (model_.update_pending(lane) && !outputs.update_pending);
    }
    if (withholds_ && !rtl_.design().may_skip_idle) look_again();
  }

  /// The RTL is holding back an update that the model would send. If it waits for a timer, it will
  /// send the update later, so it is polled in each cycle for up to kPatienceCycles. If it waits
  /// for a threshold, polling does not help.
  void look_again() {
    const Picoseconds next_ps = read_ps_ + rtl_.duration_of(1);
    look_timer_.ring(read_ps_);
    if (flow_control_ != nullptr &&
        next_ps < rtl_.taken_ps() + rtl_.duration_of(RtlHarness::kPatienceCycles) &&
        look_timer_.arm(next_ps))
      flow_control_->look_for_updates_at(next_ps);
  }

  Request bind(const std::string& name) {
    return {rtl_.input(name + "_i"),
            rtl_.input(name + "_lane_i", used_lanes_ - 1, "the last lane")};
  }

  RtlHarness& rtl_;
  PortId port_;
  Lane used_lanes_;
  int lanes_;
  int room_bits_ = 0;
  std::int64_t max_blocks_;
  CreditManager model_{0, 0};
  std::vector<LaneOutputs> outputs_;
  Credits* flow_control_ = nullptr;
  Picoseconds read_ps_ = 0;
  bool withholds_ = false;  ///< the model would send an update, and the RTL does not
  Timer look_timer_;
  Request send_ = bind("send");
  Request receive_ = bind("receive");
  Request release_ = bind("release");
  Request update_ = bind("update");
  Request advertise_ = bind("advertise");
  Pin send_blocks_ = rtl_.input("send_blocks_i", max_blocks_, "a full packet's blocks");
  Pin receive_blocks_ = rtl_.input("receive_blocks_i", max_blocks_, "a full packet's blocks");
  Pin release_blocks_ = rtl_.input("release_blocks_i", max_blocks_, "a full packet's blocks");
  Pin update_limit_ = rtl_.input("update_limit_i", wrap_credits(-1), "an FCCL");
  Pin update_sent_ = rtl_.input("update_sent_i", wrap_credits(-1), "an FCTBS");
  Pin credits_ = rtl_.output("credits_o");
  Pin overrun_ = rtl_.output("overrun_o");
  Pin limit_ = rtl_.output("limit_o");
  Pin blocks_sent_ = rtl_.output("blocks_sent_o");
  Pin update_pending_ = rtl_.output("has_news_o");
  std::optional<Pin> free_blocks_ = rtl_.optional_output("free_blocks_o");
};

const Transactors::Shipped kCreditManagerTransactor("credit_manager",
                                                    make_transactor<CreditManagerTransactor>,
                                                    {/*shipped_cycles=*/1, /*is_of_port=*/true});

}  // namespace
}  // namespace weft
