// A user's own link blocks and link elements.

#include <deque>

#include <weft/link/link_element.hpp>
#include <weft/link/port.hpp>

#include "seams/run_here.hpp"

namespace weft {
namespace {

/// Go-back-N on one link: every arrival is answered with the number that is expected next, and a
/// timer covers lost answers.
class GoBackRetry final : public LinkRetry {
 public:
  explicit GoBackRetry(const PortContext& context)
      : port_(context.port), timeout_ps_(2 * context.config.max_round_trip_ps() + kMicrosecond) {}

  bool has_room() const override { return kept_.size() < 32; }
  std::int64_t packets_kept() const override { return static_cast<std::int64_t>(kept_.size()); }

  void on_send(Transfer& transfer, Lane lane, Picoseconds now) override {
    transfer.link_sequence = first_kept_ + static_cast<std::uint32_t>(kept_.size());
    kept_.emplace_back(transfer, lane);
    next_ = kept_.size();
    port_.set_retry_timer(now + timeout_ps_, kTimeout | first_kept_);
  }

  void send_frame(Picoseconds now) override {
    if (std::exchange(owes_answer_, false)) {
      Transfer answer;
      answer.link_sequence = expected_;
      port_.send_control(LinkPhase::kRetry, answer, 8, now);
    } else {
      const auto& [transfer, lane] = kept_[next_++];
      port_.replay(transfer, lane, now);
      port_.set_retry_timer(now + timeout_ps_, kTimeout | first_kept_);
    }
    update();
  }

  void on_announced(const Transfer& transfer) override {
    announced_.push_back(transfer.link_sequence);
  }

  bool on_arrival(bool is_corrupt, Picoseconds /*now*/) override {
    const bool is_next = announced_.front() == expected_ && !is_corrupt;
    announced_.pop_front();
    expected_ += is_next ? 1 : 0;
    owes_answer_ = true;
    update();
    return is_next;
  }

  void on_frame(const Transfer& transfer, Picoseconds tail_ps) override {
    port_.set_retry_timer(tail_ps, transfer.link_sequence);
  }

  void on_timer(std::uint32_t argument, Picoseconds now) override {
    if (argument == (kTimeout | first_kept_) && next_ == kept_.size()) next_ = 0;
    for (; argument < kTimeout && first_kept_ < argument; ++first_kept_) {
      kept_.pop_front();
      next_ -= next_ > 0 ? 1 : 0;
      if (!kept_.empty()) port_.set_retry_timer(now + timeout_ps_, kTimeout | (first_kept_ + 1));
    }
    update();
  }

 private:
  static constexpr std::uint32_t kTimeout = 1U << 27;

  void update() { port_.set_retry_frame_due(owes_answer_ || next_ < kept_.size()); }

  Port& port_;
  Picoseconds timeout_ps_;
  std::deque<std::pair<Transfer, Lane>> kept_;
  std::deque<std::uint32_t> announced_;
  std::size_t next_ = 0;
  std::uint32_t first_kept_ = 0;
  std::uint32_t expected_ = 0;
  bool owes_answer_ = false;
};

const LinkRetries::Entry kGoBack("go_back", LinkRetryScheme::of<GoBackRetry>);

const Counter kStopFrames("test.stop_frames", "Frames of the test's own flow control.");

/// Stops and starts lanes with frames that have no timer.
class StopAndGo final : public FlowControl {
 public:
  explicit StopAndGo(const PortContext& context) : port_(context.port) {}

  void request_pause(Lane priority, bool pause) override {
    stopped_ = pause ? stopped_ | lane_bit(priority) : without(stopped_, lane_bit(priority));
    port_.set_frame_due(true);
  }
  void send_frame(Picoseconds now) override {
    Transfer transfer;
    transfer.packet.transport_word = stopped_;
    port_.set_frame_due(false);
    port_.send_control(LinkPhase::kFlowControl, transfer, 8, now);
    ++frames_;
  }
  void on_frame(LinkPhase /*phase*/, const Transfer& transfer, Picoseconds tail_ps) override {
    port_.set_flow_control_timer(tail_ps, 0, transfer.packet.transport_word);
  }
  void on_timer(unsigned /*timer*/, std::uint32_t lanes, Picoseconds now) override {
    port_.hold_lanes(static_cast<LaneMask>(lanes), now);
  }
  void report(const BlockReport& report) const override { report.add(kStopFrames, frames_); }

 private:
  Port& port_;
  LaneMask stopped_ = 0;
  std::int64_t frames_ = 0;
};

const FlowControls::Entry kStopAndGo("stop_and_go", FlowControlScheme::of<StopAndGo>,
                                     {Backpressure::kPause});

/// Holds each frame in a process of its own for 300 ns, beside a clock that never stops, and drops
/// the `victim`-th data packet.
class Holder final : public LinkElement {
 public:
  static constexpr Picoseconds kDelayPs = 300 * kNanosecond;

  Holder(const sc_core::sc_module_name& name, std::int64_t victim)
      : LinkElement(name), victim_(victim) {}

  LinkSide sockets(int side) override { return ways_[side].sockets; }
  PacketAccount packets() const override { return account_; }

 private:
  struct Way : sc_core::sc_module, LinkEndpoint {
    Way(const sc_core::sc_module_name& name, Holder& holder, int its_side)
        : sc_module(name), owner(holder), side(its_side) {
      SC_HAS_PROCESS(Way);
      SC_METHOD(pass_on);
      sensitive << due;
      dont_initialize();
    }
    tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                       sc_core::sc_time& delay) override {
      const bool is_packet = phase == LinkPhase::kPacket;
      const bool drops = is_packet && carries_data(transfer.packet.opcode) && --owner.victim_ == 0;
      (drops ? owner.account_.consumed : owner.account_.held) += is_packet ? 1 : 0;
      if (drops) return tlm::TLM_COMPLETED;
      frames.emplace_back(transfer, phase);
      due.notify(delay + to_sc_time(kDelayPs / 2));
      return tlm::TLM_COMPLETED;
    }
    void pass_on() {
      auto [transfer, phase] = std::move(frames.front());
      frames.pop_front();
      owner.account_.held -= phase == LinkPhase::kPacket ? 1 : 0;
      sc_core::sc_time delay = to_sc_time(kDelayPs / 2);
      owner.ways_[1 - side].sockets.tx->nb_transport_fw(transfer, phase, delay);
    }

    Holder& owner;
    int side;
    LinkSockets sockets{"link", *this};
    std::deque<std::pair<Transfer, LinkPhase>> frames;
    sc_core::sc_event_queue due{"due"};
  };

  std::int64_t victim_;
  PacketAccount account_;
  std::array<Way, 2> ways_{{{"way0", *this, 0}, {"way1", *this, 1}}};
  sc_core::sc_clock clock_{"clock", 100, sc_core::SC_NS};
};

const IntegerParameter kVictim = declare("element.*.victim", "0", "The data packet to drop.")
                                     .between("0", "100")
                                     .when("element.*.model", {"holder"});

const ElementModels::Entry kHolder("holder", [](const Settings& settings, const Names& table) {
  return ElementModel{[victim = settings.get(kVictim, table)](const ElementContext& context) {
                        return std::make_unique<Holder>(context.name, victim);
                      },
                      Holder::kDelayPs};
});

const std::string kSmallIncast = R"(
  fabric.hosts = 5
  switch = { buffer.size = "4MiB", ecn.enabled = false }
  hca.congestion = "none"
  traffic.t = { pattern = "incast", size = "2MiB", verify = true }
)";

void expect_retry_to_hide_loss(const std::string& setting) {
  const Metrics metrics =
      run_here(kSmallIncast, {setting, "link.loss=0.02", "link.retry=true",
                              "link.retry_scheme=go_back", "switch.buffer.size=256MiB"})
          .metrics;
  EXPECT_EQ(metrics.at("data.checked_bytes"), 4 << 21);
  EXPECT_EQ(metrics.at("drops.total") + metrics.at("retransmits.packets"), 0);
  // 2,048 packets and their acknowledgements cross two links each, and 2% of them are corrupted.
  EXPECT_GT(metrics.at("link.replays"), 0.02 * 8192 / 2);
}

}  // namespace

TEST(OwnLinkRetry, HidesLossFromTheTransportOnEthernet) {
  expect_retry_to_hide_loss("switch.pfc.enabled=false");
}
TEST(OwnLinkRetry, HidesLossFromTheTransportUnderCredits) {
  expect_retry_to_hide_loss("fabric.protocol=infiniband");
}

TEST(OwnFlowControl, KeepsAnIncastLossless) {
  const Metrics metrics = run_here(kSmallIncast, {"link.flow_control=stop_and_go"}).metrics;
  EXPECT_GE(metrics.at("test.stop_frames"), 8);
  EXPECT_EQ(metrics.at("drops.total") + metrics.at("pfc.pauses"), 0);
  EXPECT_NEAR(metrics.at("goodput_gbps"), 400 * 4096 / 4178.0, 2);
}

TEST(OwnElement, WithProcessesDelaysByItsOwnTime) {
  const Result result =
      run_here(kOnePacket + "element.e = { model = 'holder', link = ['host0', 'switch0'] }");
  EXPECT_DOUBLE_EQ(result.metrics.at("latency.mean_ns"), kOnePacketNs + 300);
  EXPECT_NEAR(result.metrics.at("slowdown.min"), 1.001, 0.001);
}

TEST(OwnElement, IsAllowedForInAutomaticHeadroom) {
  const Metrics metrics =
      run_here(kSmallIncast + "element.e = { model = 'holder', link = ['host1', 'switch0'] }")
          .metrics;
  EXPECT_EQ(metrics.at("drops.total"), 0);
  EXPECT_GT(metrics.at("headroom.peak_bytes"),
            2 * 300 * 50);  // the element's delay, there and back, at 50 B per nanosecond
}

TEST(OwnElement, MayDropAPacket) {
  const Metrics metrics =
      run_here(kSmallIncast +
                   "element.e = { model = 'holder', link = ['host1', 'switch0'], victim = 3 }",
               {"switch.pfc.enabled=false", "switch.buffer.size=256MiB"})
          .metrics;
  EXPECT_GT(metrics.at("retransmits.packets"), 0);
  EXPECT_EQ(metrics.at("data.checked_bytes"), 4 << 21);
}

TEST(OwnElement, IsRefusedInALinkThatIsMissingOrTaken) {
  EXPECT_THAT(refusal_of_plan("element.e = { model = 'checker', link = ['host0', 'host1'] }"),
              HasSubstr("host0 has no link to host1"));
  EXPECT_THAT(refusal_of_plan("element = { a = { model = 'checker', link = ['host0', 'switch0'] }, "
                              "b = { model = 'checker', link = ['switch0', 'host0'] } }"),
              HasSubstr("element.a is already in this link"));
}

}  // namespace weft
