// A user's own switch blocks.

#include <weft/switch/arbiter.hpp>
#include <weft/switch/switch.hpp>
#include <weft/switch/switch_agent.hpp>

#include "seams/run_here.hpp"

namespace weft {
namespace {

const Counter kSeen("test.seen", "What a test's own block has counted.");

/// Keeps every queue to 16 KiB. Beyond that it trims, or evicts the oldest packet.
class CappedQueues final : public BufferPolicy {
 public:
  CappedQueues(const BufferPolicyContext& context, bool trims)
      : queues_(context.queues), trims_(trims) {}

  Admission admit(const AdmissionRequest& request, const Packet& packet,
                  Picoseconds /*now*/) override {
    if (packet.payload_bytes == 0 || queues_.cells(request.egress, request.egress_priority) < 64)
      return Admission::accept();
    return trims_ ? Admission::trim(7)
                  : Admission::evict(request.egress, request.egress_priority, QueueEnd::kHead);
  }

 private:
  const OutputQueues& queues_;
  bool trims_;
};

BufferPolicies::Factory capped(bool trims, BlockTiming timing = {}) {
  return [=](const Settings&) {
    return BufferPolicyScheme{[=](const BufferPolicyContext& context) {
                                return std::make_unique<CappedQueues>(context, trims);
                              },
                              timing};
  };
}

const BufferPolicies::Entry kTrimming("trimming", capped(true));
const BufferPolicies::Entry kDropFront("drop_front", capped(false), {/*evicts=*/true});
const BufferPolicies::Entry kSlowPolicy("slow", capped(true, {/*latency_cycles=*/7,
                                                              /*interval_cycles=*/100}));

class EveryTenth final : public Marker {
 public:
  bool should_mark(const MarkRequest& /*request*/) override { return ++packets_ % 10 == 0; }

 private:
  int packets_ = 0;
};

const Markers::Entry kEveryTenth("every_tenth", [](const Settings&) {
  return MarkerScheme{[](const MarkerContext&) { return std::make_unique<EveryTenth>(); },
                      {/*latency_cycles=*/11, /*interval_cycles=*/200}};
});

const IntegerParameter kNthPort = declare("switch.routing.nth", "0", "Which candidate.")
                                      .between("0", "3")
                                      .when("switch.routing.policy", {"nth"});

class NthPort final : public RoutingPolicy {
 public:
  explicit NthPort(const RouterContext& context)
      : nth_(std::any_cast<std::int64_t>(context.config.own_settings)) {}
  PortId choose(const RouteRequest& request) override {
    seen_ += request.candidates[nth_];
    return request.candidates[nth_];
  }
  void report(const BlockReport& report) const override { report.add(kSeen, seen_); }

 private:
  std::int64_t nth_;
  std::int64_t seen_ = 0;
};

const RoutingPolicies::Entry kNth(
    "nth", [](const RouterContext& context) { return std::make_unique<NthPort>(context); },
    {/*keeps_order=*/true,
     /*reads_loads=*/false,
     false,
     false,
     {/*latency_cycles=*/13},
     [](const Settings& settings) { return settings.get(kNthPort); }});

/// A user's entry under a name that Weft ships.
const RoutingPolicies::Entry kOwnSpray("spray", [](const RouterContext& context) {
  RoutingConfig config = context.config;
  config.own_settings = std::int64_t{1};
  return std::make_unique<NthPort>(
      RouterContext{context.table, config, context.loads, context.salt});
});

/// Grants one request per matching, and none in its first matching.
class OneAtATime final : public Arbiter {
 public:
  const std::vector<Request>& match(const std::vector<Request>& requests) override {
    grants_.assign(std::exchange(is_awake_, true) ? 1 : 0, requests[turn_++ % requests.size()]);
    return grants_;
  }

 private:
  std::vector<Request> grants_;
  std::size_t turn_ = 0;
  bool is_awake_ = false;
};

const Arbiters::Entry kOneAtATime("one_at_a_time", [](const Settings&) {
  return ArbiterScheme{[](const ArbiterContext&) { return std::make_unique<OneAtATime>(); },
                       {/*latency_cycles=*/20, /*interval_cycles=*/100}};
});

/// Takes a further 40 ns to queue a packet, and frees its memory as soon as it starts out.
class Deliberate final : public TrafficManager {
 public:
  explicit Deliberate(const TrafficManagerContext& context) : TrafficManager(context) {}

  void enqueue(Slot slot, Picoseconds now) override {
    shell().schedule(now + 40 * kNanosecond, shell().pool()[slot].ingress, kManagerDue, slot);
  }
  void on_timer(PortId /*port*/, std::uint32_t slot, Picoseconds /*now*/) override {
    push_to_output(slot);
  }
  void on_transmit(const BufferClaim& claim, Picoseconds /*tail_ps*/) override {
    release(claim, shell().scheduler().now());
  }
  void on_discard(const BufferClaim& claim, Picoseconds now) override { release(claim, now); }
};

const TrafficManagers::Entry kDeliberate("deliberate", TrafficManagerScheme::of<Deliberate>);

/// Captures every acknowledgement, and forwards it a microsecond later. Port n leads to host n.
class AckHolder final : public SwitchAgent {
 public:
  explicit AckHolder(const AgentContext& context) : owner_(context.owner) {}

  bool claims(const Packet& packet) const override { return packet.opcode == Opcode::kAck; }
  void receive(Packet packet, PortId /*port*/, Picoseconds now) override {
    owner_.set_agent_timer(now + kMicrosecond, static_cast<PortId>(packet.destination), 0);
    held_ = std::move(packet);
  }
  void on_timer(PortId port, std::uint32_t /*argument*/, Picoseconds /*now*/) override {
    owner_.on_agent_packet(due_port_ = port);
  }
  LaneMask waiting(PortId port) const override {
    return port == due_port_ ? lane_bit(held_.priority) : 0;
  }
  HeadPacket head(PortId /*port*/, Lane /*lane*/) const override {
    return {held_.frame_bytes, &held_};
  }
  Packet emit(PortId /*port*/, Lane /*lane*/, Picoseconds /*now*/) override {
    due_port_ = kNoPort;
    return std::move(held_);
  }

 private:
  AgentOwner& owner_;
  Packet held_;
  PortId due_port_ = kNoPort;
};

const SwitchAgents::Entry kAckHolder("ack_holder", AgentScheme::of<AckHolder>);

const std::string kLossyIncast = R"(
  fabric.hosts = 4
  switch = { pfc.enabled = false, ecn.enabled = false }
  hca = { congestion = "none", recovery = "selective", ack_timeout = "50us", retries = 1000 }
  traffic.t = { pattern = "incast", size = "400KiB", verify = true }
)";

const std::string kLongFlow = R"(
  fabric.hosts = 2
  hca.congestion = "none"
  traffic.t = { pattern = "flows", transport = "uc", flows = [{ src = 1, dst = 0, size = "4MiB" }] }
)";

}  // namespace

TEST(OwnBufferPolicy, MayTrim) {
  const Metrics metrics = run_here(kLossyIncast, {"switch.buffer.policy=trimming"}).metrics;
  EXPECT_GT(metrics.at("trims.packets"),
            100);  // three send 100 packets each, and the output takes a third
  EXPECT_EQ(metrics.at("drops.total"), 0);
  EXPECT_EQ(metrics.at("data.checked_bytes"), 3 * 400 * 1024);
}

TEST(OwnBufferPolicy, MayEvictFromTheHead) {
  const Metrics metrics = run_here(kLossyIncast, {"switch.buffer.policy=drop_front"}).metrics;
  EXPECT_GT(metrics.at("drops.evicted"), 100);
  EXPECT_EQ(metrics.at("drops.evicted"), metrics.at("drops.total"));
  EXPECT_EQ(metrics.at("data.checked_bytes"), 3 * 400 * 1024);
}

TEST(OwnBufferPolicy, AddsItsLatency) {
  EXPECT_DOUBLE_EQ(
      run_here(kOnePacket, {"switch.buffer.policy=slow"}).metrics.at("latency.mean_ns"),
      kOnePacketNs + 7);
}

TEST(OwnBufferPolicy, LimitsThePacketRate) {
  EXPECT_NEAR(run_here(kLongFlow, {"switch.buffer.policy=slow"}).metrics.at("goodput_gbps"),
              4096 * 8 / 100.0, 1.5);
}

TEST(OwnBufferPolicy, IsRefusedWithKeysOrACrossbarThatItCannotUse) {
  EXPECT_THAT(refusal_of_plan("switch.buffer = { policy = 'trimming', alpha = 1 }"),
              HasSubstr("switch.buffer.policy"));
  EXPECT_THAT(
      refusal_of_plan("switch = { buffer.policy = 'drop_front', architecture = 'input_voq' }"),
      HasSubstr("evicts from output queues"));
}

TEST(OwnMarker, MarksAtItsOwnPace) {
  const Metrics metrics = run_here(kLongFlow, {"switch.ecn.marker=every_tenth"}).metrics;
  EXPECT_EQ(metrics.at("ecn.marks"), 1024 / 10);
  EXPECT_NEAR(metrics.at("goodput_gbps"), 4096 * 8 / 200.0, 0.5);
}

TEST(OwnMarker, AddsItsLatency) {
  EXPECT_DOUBLE_EQ(
      run_here(kOnePacket, {"switch.ecn.marker=every_tenth"}).metrics.at("latency.mean_ns"),
      kOnePacketNs + 11);
}

TEST(OwnRouting, AddsItsLatency) {
  EXPECT_DOUBLE_EQ(
      run_here(kOnePacket, {"switch.routing.policy=nth"}).metrics.at("latency.mean_ns"),
      kOnePacketNs + 13);
}

TEST(OwnRouting, ReadsItsOwnKeysAndSetsDefaultsByItsTraits) {
  const std::string scenario = R"(
    fabric.topology = "leaf_spine"
    switch.routing = { policy = "nth", nth = 2 }
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 15, size = 1 }] })";
  EXPECT_EQ(Scenario::parse(scenario).settings.text("hca.recovery"), "go_back_n");
  EXPECT_EQ(run_here(scenario).metrics.at("test.seen"), 2 * 6);  // a leaf's uplinks start at port 4
}

TEST(OwnRouting, WinsOverAShippedEntryOfItsName) {
  const Result result = run_here(R"(
    fabric.topology = "leaf_spine"
    switch.routing.policy = "spray"
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 15, size = 1 }] })");
  EXPECT_EQ(result.metrics.at("test.seen"), 2 * 5);
}

TEST(OwnArbiter, AddsItsLatencyAndIsAskedAgainAfterItsInterval) {
  const Result result = run_here(
      kOnePacket, {"switch.architecture=input_voq", "switch.crossbar.arbiter=one_at_a_time"});
  EXPECT_DOUBLE_EQ(result.metrics.at("latency.mean_ns"), kOnePacketNs + 100 + 20);
}

TEST(OwnArbiter, LimitsTheWholeCrossbarByItsInterval) {
  const Result result = run_here(R"(
    fabric = { protocol = "infiniband", hosts = 4 }
    switch.crossbar.arbiter = "one_at_a_time"
    traffic.t = { pattern = "shift", transport = "uc", size = "2MiB" })");
  EXPECT_NEAR(result.metrics.at("goodput_gbps"), 4096 * 8 / 100.0, 1.5);
}

TEST(OwnTrafficManager, TakesItsOwnTime) {
  EXPECT_DOUBLE_EQ(
      run_here(kOnePacket, {"switch.architecture=deliberate"}).metrics.at("latency.mean_ns"),
      kOnePacketNs + 40);
}

TEST(OwnAgent, ConsumesAndMakesPackets) {
  // The acknowledgement's header has arrived by the clock edge at 638 ns. Then come 200 ns of
  // pipeline, the agent's 1 us, 50 ns of egress, a cable, and the time of 86 B.
  EXPECT_DOUBLE_EQ(run_here(kOnePacket, {"switch.agent=ack_holder"}).metrics.at("fct.max_ns"),
                   638 + 200 + 1000 + 50 + 100 + 1.72);
}

}  // namespace weft
