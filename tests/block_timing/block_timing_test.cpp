// The fabric waits for an RTL block's clock, latency and back-pressure, and the model has keys that
// give the same timing.

#include <sstream>
#include <tuple>

#include "cosim/bare_scenario.hpp"

namespace weft {
namespace {

constexpr double kPacketBits = 4096 * 8;

/// 512 full packets from host1 to host0, with no acknowledgements, at 400 Gb/s.
const std::string kStream = R"(
  fabric = { protocol = "infiniband", topology = "single_switch", hosts = 2 }
  link = { rate = "400Gbps", mtu = "4096B" }
  hca.congestion = "none"
  traffic.stream = { pattern = "incast", senders = 1, size = "2MiB", transport = "uc" }
)";
const std::string kOnEthernet = " fabric.protocol=roce";
/// The buffer holds three packets. Their credits return after two cable delays of 1 us, the
/// switch's 250 ns and a packet time of 83 ns.
const std::string kShortOfCredits =
    " link.qos.lanes=2 link.delay=1us switch.credits.lane_buffer=16KiB";
constexpr double kCreditLoopNs = 2333;

/// Runs one scenario with the model alone, or with RTL in `replace` mode. Assignments are separated
/// by spaces.
class Study {
 public:
  explicit Study(std::string scenario, std::string assignments = "")
      : scenario_(std::move(scenario)), assignments_(std::move(assignments)) {}
  static Study shipped(const std::string& block, const std::string& assignments = "") {
    const std::string text = Workspace().shell("cat '" + scenario_path(block) + "'").out;
    return Study(text.substr(0, text.find("[rtl.")), assignments);
  }

  test::Run model(const std::string& assignments = "") const { return run("weft", assignments); }

  test::Run rtl(const std::string& block, const std::string& design,
                const std::string& assignments = "") const {
    return run(design == "auto" ? "weft" : "weft_slow_rtl", table(block, design) + assignments);
  }
  /// Like rtl(), for a design that tests/cosim builds.
  test::Run other_rtl(const std::string& block, const std::string& design,
                      const std::string& assignments = "") const {
    return run("weft_other_rtl", table(block, design) + assignments);
  }

 private:
  static std::string table(const std::string& block, const std::string& design) {
    return fmt::format(
        "rtl.it.block={} rtl.it.design={} rtl.it.device=switch0 rtl.it.mode=replace ", block,
        design);
  }

  test::Run run(const std::string& program, const std::string& assignments) const {
    const Workspace work;
    work.write("scenario.toml", scenario_);
    std::string command = program + " run scenario.toml --out out";
    std::istringstream words(assignments_ + " " + assignments);
    for (std::string word; words >> word;) command += " --set '" + word + "'";
    const test::Outcome outcome = work.shell(command);
    test::Run result = outcome.exit_status == 2 ? test::Run() : work.results_in("out");
    static_cast<test::Outcome&>(result) = outcome;
    return result;
  }

  std::string scenario_;
  std::string assignments_;
};

double passing(const test::Run& run, const std::string& metric) {
  EXPECT_EQ(run.exit_status, 0) << run.out << run.err;
  return run[metric];
}

double goodput(const test::Run& run) { return passing(run, "goodput_gbps"); }

auto within_2_percent_of(double value) { return testing::DoubleNear(value, 0.02 * value); }

void expect_stall(const test::Run& run, const std::string& message) {
  EXPECT_EQ(run.exit_status, 3) << run.out << run.err;
  EXPECT_THAT(run.findings_of("stall"), testing::ContainsRegex(message));
}

TEST(BlockTiming, AnArbiterThatIs200CyclesSlowerChangesThroughputAsTheModelDoes) {
  const Study saturated = Study::shipped("arbiter");
  const double slow = goodput(saturated.rtl("arbiter", "slow_arbiter"));
  EXPECT_THAT(slow,
              within_2_percent_of(goodput(saturated.model("switch.crossbar.latency_cycles=200"))));
  EXPECT_LT(slow, 0.5 * goodput(saturated.model()));

  // A match holds its ports for the 200 ns latency, and then for the 41 ns in which a packet
  // crosses at 800 Gb/s.
  EXPECT_THAT(goodput(Study(kStream).rtl("arbiter", "slow_arbiter")),
              within_2_percent_of(kPacketBits / (200 + 41)));
}

TEST(BlockTiming, AnArbiterThatRefusesMatchesOnceAnInterval) {
  const Study stream(kStream);
  const auto expected = within_2_percent_of(kPacketBits / 400);
  EXPECT_THAT(goodput(stream.rtl("arbiter", "slow_arbiter", "rtl.it.inputs.rest_i=399")), expected);
  EXPECT_THAT(goodput(stream.model("switch.crossbar.interval_cycles=400")), expected);
  EXPECT_THAT(goodput(stream.rtl("arbiter", "auto", "rtl.it.clock=2.5MHz")), expected);

  const Study saturated = Study::shipped("arbiter");
  EXPECT_THAT(goodput(saturated.rtl("arbiter", "slow_arbiter", "rtl.it.inputs.rest_i=99")),
              within_2_percent_of(goodput(saturated.model(
                  "switch.crossbar.latency_cycles=200 switch.crossbar.interval_cycles=100"))));
}

TEST(BlockTiming, LatencyDelaysNothingInShadowAndOnlyItsOwnSwitchInReplace) {
  const Study stream(kStream);
  EXPECT_EQ(goodput(stream.rtl("arbiter", "slow_arbiter", "rtl.it.mode=shadow")),
            goodput(stream.model()));

  const Study three_hops(R"(
    fabric = { protocol = "infiniband", topology = "leaf_spine", leaves = 2, spines = 1, hosts_per_leaf = 1 }
    traffic.one = { pattern = "incast", senders = 1, size = "1KiB", transport = "uc" })");
  EXPECT_NEAR(
      passing(three_hops.rtl("arbiter", "slow_arbiter", "rtl.it.device=spine0"), "latency.mean_ns"),
      three_hops.model()["latency.mean_ns"] + 200, 1e-6);
}

TEST(BlockTiming, ATimerInRtlFiresOnTime) {
  // 512 packets of 334 ns at 100 Gb/s take 171 us. The timer's period is 10 us at 1 GHz, so it
  // fires 17 times.
  const Study stream(kStream, kOnEthernet + " link.rate=100Gbps");
  const std::string period = "rtl.it.inputs.period_i=10000 ";
  const test::Run run = stream.rtl("ecn_marker", "timed_marker", period);
  EXPECT_EQ(passing(run, "ecn.marks"), 17);
  EXPECT_NEAR(run["rtl.cycles"], run["time.end_ns"], 10);
  EXPECT_EQ(run.findings_of("warning"), "");
  const auto marks = [&](const std::string& assignments) {
    return passing(stream.rtl("ecn_marker", "timed_marker", period + assignments), "ecn.marks");
  };
  EXPECT_EQ(marks("rtl.it.clock=500MHz"), 8);
  EXPECT_EQ(marks("switch.clock=2GHz"), 34);
  EXPECT_EQ(marks("switch.preset=ideal switch.ecn.enabled=true switch.buffer.size=8MiB"), 17);
  // The timer fires at 10 us even if no traffic has come. A packet leaves the switch 0.3 us after
  // its start, so only the second of these leaves late enough to be marked.
  EXPECT_EQ(marks("traffic.stream.size=1B traffic.stream.start=9.5us"), 0);
  EXPECT_EQ(marks("traffic.stream.size=1B traffic.stream.start=9.9us"), 1);
}

TEST(BlockTiming, AMarkerThatRefusesHoldsItsPortsBack) {
  const Study stream(kStream, kOnEthernet);
  const auto expected = within_2_percent_of(kPacketBits / 500);
  EXPECT_THAT(goodput(stream.rtl("ecn_marker", "timed_marker", "rtl.it.inputs.rest_i=499")),
              expected);
  EXPECT_THAT(goodput(stream.model("switch.pipeline.egress_packets_per_cycle=0.002")), expected);

  // Two ports share the marker's rate equally.
  const test::Run both = Study(R"(
    fabric = { protocol = "roce", topology = "single_switch", hosts = 2 }
    hca.congestion = "none"
    traffic.both = { pattern = "shift", offset = 1, size = "2MiB", transport = "uc" })")
                             .rtl("ecn_marker", "timed_marker", "rtl.it.inputs.rest_i=499");
  EXPECT_THAT(goodput(both), expected);
  EXPECT_THAT(both["fct.min_ns"], within_2_percent_of(both["fct.max_ns"]));
}

TEST(BlockTiming, ASlowClockGivesAPipelinesBlockLatencyAndAnInterval) {
  const std::string one_packet = " traffic.stream.size=1KiB";
  const Study stream(kStream, kOnEthernet);
  const Study routed(R"(
    fabric = { protocol = "roce", topology = "leaf_spine", leaves = 2, spines = 2, hosts_per_leaf = 1 }
    switch.routing.policy = "adaptive"
    hca.congestion = "none"
    traffic.stream = { pattern = "incast", senders = 1, size = "2MiB", transport = "uc" })");
  // The RTL's cycle takes 200 ns, where the model's takes 1 ns. The buffer takes a second cycle to
  // release a packet.
  for (const auto& [block, study, device, packet_ns] :
       {std::tuple{"router", &routed, "leaf1", 200},
        {"ecn_marker", &stream, "switch0", 200},
        {"ingress_buffer", &stream, "switch0", 400}}) {
    SCOPED_TRACE(block);
    const std::string slow = fmt::format("rtl.it.clock=5MHz rtl.it.device={}", device);
    EXPECT_NEAR(passing(study->rtl(block, "auto", slow + one_packet), "latency.mean_ns"),
                study->model(one_packet)["latency.mean_ns"] + 199, 1e-6);
    const std::string steady = " traffic.stream.size=16MiB switch.buffer.size=1MiB";
    EXPECT_THAT(goodput(study->rtl(block, "auto", slow + steady)),
                within_2_percent_of(kPacketBits / packet_ns));
    EXPECT_THAT(goodput(study->model(fmt::format("switch.pipeline.packets_per_cycle={}{}",
                                                 1.0 / packet_ns, steady))),
                within_2_percent_of(kPacketBits / packet_ns));
  }
}

TEST(BlockTiming, AnAluThatIsReadyEveryOtherCycleRunsAtHalfRate) {
  // 16 B per cycle is 128 Gb/s, so the engine limits the rate, and the link does not.
  const Study sum(R"(
    fabric = { protocol = "infiniband", topology = "single_switch", hosts = 2 }
    switch.reduction.width = "16B"
    traffic.sum = { pattern = "all_reduce", algorithm = "sharp", size = "1MiB", type = "int32" })");
  const auto half_rate = within_2_percent_of(2.0 * (1 << 20) / 16);
  const std::string every_other = "rtl.it.inputs.period_i=2 ";
  const test::Run verified =
      sum.rtl("reduction_alu", "slow_alu", every_other + "traffic.sum.verify=true");
  EXPECT_THAT(passing(verified, "time.end_ns"), half_rate);
  EXPECT_EQ(verified["data.checked_bytes"], 2 << 20);
  EXPECT_EQ(verified["data.wrong_bytes"], 0);
  EXPECT_THAT(verified.findings_of("warning"), HasSubstr("any timer in it ran up to"));

  const test::Run timed = sum.rtl("reduction_alu", "slow_alu", every_other);
  EXPECT_THAT(passing(timed, "time.end_ns"), half_rate);
  EXPECT_THAT(timed.findings_of("warning"), HasSubstr("no sum was checked"));
  EXPECT_EQ(
      timed["time.end_ns"],
      sum.model("switch.reduction.interval_cycles=2 switch.reduction.depth=100")["time.end_ns"]);
  EXPECT_THAT(passing(sum.rtl("reduction_alu", "auto", "rtl.it.clock=500MHz"), "time.end_ns"),
              half_rate);
}

TEST(BlockTiming, ADmaEngineThatRestsReadsOnceAnInterval) {
  const Study stream(kStream, "hca.pcie.tags=32 hca.pcie.read_latency=500ns");
  const auto expected = within_2_percent_of(512.0 * 8 / 50);
  const std::string host = "rtl.it.device=host1 ";
  EXPECT_THAT(goodput(stream.rtl("dma_engine", "slow_dma", host + "rtl.it.inputs.rest_i=49")),
              expected);
  EXPECT_THAT(goodput(stream.rtl("dma_engine", "auto", host + "rtl.it.clock=20MHz")), expected);
  const test::Run model = stream.model("hca.pcie.request_interval=50ns");
  EXPECT_THAT(goodput(model), expected);
  EXPECT_THAT(model.findings_of("bottleneck"), HasSubstr("hca.pcie.request_interval"));
  // With the added latency, each of the 32 tags is in use for 1 us per read of 512 B.
  EXPECT_THAT(goodput(stream.model("hca.pcie.request_latency=500ns")),
              within_2_percent_of(32 * 512.0 * 8 / 1000));
}

TEST(BlockTiming, ACreditManagersLatencyLengthensTheLoopAtEachEnd) {
  const Study stream(kStream, kShortOfCredits + " link.check=true");
  const auto expected = within_2_percent_of(3 * kPacketBits / (kCreditLoopNs + 1000));
  EXPECT_THAT(goodput(stream.rtl("credit_manager", "late_credits", "rtl.it.port=1")), expected);
  EXPECT_THAT(goodput(stream.rtl("credit_manager", "late_credits", "rtl.it.device=host1")),
              expected);
  EXPECT_THAT(goodput(stream.model("switch.flow_control.latency=1us")), expected);
  EXPECT_THAT(goodput(stream.model("hca.flow_control.latency=1us")), expected);
}

TEST(BlockTiming, ACreditManagerThatRefusesTakesARequestAnInterval) {
  // The sender makes two requests per packet: one to send it, and one for its returning credits.
  const Study stream(kStream, "link.qos.lanes=2 link.check=true");
  const auto expected = within_2_percent_of(kPacketBits / (2 * 100));
  EXPECT_THAT(goodput(stream.rtl("credit_manager", "paced_credits",
                                 "rtl.it.device=host1 rtl.it.inputs.rest_i=99")),
              expected);
  EXPECT_THAT(goodput(stream.model(
                  "override.one.match=host1 override.one.hca.flow_control.interval=100ns")),
              expected);
}

TEST(BlockTiming, ACreditManagersTimerSendsUpdatesUnasked) {
  const Study stream(kStream, kShortOfCredits + " traffic.stream.size=1MiB");
  const std::string port = "rtl.it.port=1 rtl.it.inputs.period_i=";
  EXPECT_THAT(goodput(stream.rtl("credit_manager", "paced_credits", port + "4000")),
              within_2_percent_of(3 * kPacketBits / 4000));
  expect_stall(stream.rtl("credit_manager", "paced_credits", port + "4000000000"),
               "paced_credits in switch0 port 1, .*has_news_o does not offer");
}

TEST(BlockTiming, PfcThatCountsCyclesLosesNothing) {
  // The switch is paused for 40 us, during which it must refresh its own pauses of 10 us. Sending
  // the 2 MB with headers takes another 41 us.
  const Study storm =
      Study::shipped("pfc",
                     "traffic.incast.size=500KB switch.buffer.size=1MiB switch.pfc.quanta=8000 "
                     "fault.storm.start=10us fault.storm.duration=40us");
  for (const char* assignments : {"rtl.it.mode=shadow", "", "rtl.it.clock=390.625MHz",
                                  "rtl.it.device=host1", "rtl.it.design=late_pfc"}) {
    SCOPED_TRACE(assignments);
    const test::Run run = storm.rtl("pfc", "tied_pfc", assignments);
    EXPECT_EQ(passing(run, "drops.total"), 0);
    EXPECT_GT(run["pfc.pauses"], 5 * 4);
    // The run must not continue until a sender's 67 ms timer fires.
    EXPECT_LT(run["rtl.cycles"], 5 * 100'000);
    EXPECT_THAT(run["fct.max_ns"], within_2_percent_of(40'000 + 41'000));
  }
  // A quantum of 1.28 cycles is 83,887 / 65,536, so adding 839 makes it 1% too long.
  const test::Run wrong =
      storm.rtl("pfc", "tied_pfc", "rtl.it.mode=shadow rtl.it.inputs.stretch_i=839");
  EXPECT_THAT(wrong.findings_of("violation"), HasSubstr("pause_left_o"));
}

TEST(BlockTiming, PfcsLatencyTakesHeadroom) {
  const Study stopped(kStream, kOnEthernet +
                                   " switch.buffer.size=1MiB switch.buffer.cell=64B link.check=true"
                                   " fault.stop.kind=pause_storm fault.stop.host=0"
                                   " fault.stop.duration=50us");
  const auto headroom = [](const test::Run& run) {
    EXPECT_EQ(run["drops.total"], 0);
    return passing(run, "headroom.peak_bytes");
  };
  // 500 ns at 400 Gb/s is 25,000 B. The tolerance is one packet.
  const auto expected = testing::DoubleNear(headroom(stopped.model()) + 25'000, 4200);
  for (const char* device : {"switch0", "host1"}) {
    EXPECT_THAT(headroom(stopped.rtl("pfc", "late_pfc", std::string("rtl.it.device=") + device)),
                expected);
  }
  EXPECT_THAT(headroom(stopped.model("switch.flow_control.latency=500ns")), expected);
  EXPECT_THAT(headroom(stopped.model("hca.flow_control.latency=500ns")), expected);
}

TEST(BlockTiming, ADesignThatNeverAnswersIsAStallWithItsName) {
  const Study ethernet(kStream, kOnEthernet);
  expect_stall(ethernet.rtl("ecn_marker", "timed_marker", "rtl.it.inputs.rest_i=1000000"),
               "timed_marker in switch0, .*ready_o has not been active");
  expect_stall(ethernet.rtl("ecn_marker", "timed_marker", "rtl.it.inputs.late_i=1000000"),
               "timed_marker in switch0, .*valid_o has not answered");
  expect_stall(Study(kStream).rtl("arbiter", "slow_arbiter", "rtl.it.inputs.mute_i=1"),
               "slow_arbiter in switch0, .*grant_o grants none");
  expect_stall(Study::shipped("reduction_alu").rtl("reduction_alu", "slow_alu"),
               "slow_alu in switch0, .*operands_ready_o has not been active");
  expect_stall(
      Study::shipped("dma_engine")
          .rtl("dma_engine", "slow_dma", "rtl.it.device=host1 rtl.it.inputs.rest_i=1000000"),
      "slow_dma in host1, .*request_valid_o has not been active");

  const test::Run late = ethernet.rtl("ecn_marker", "timed_marker", "rtl.it.inputs.late_i=7");
  EXPECT_EQ(late.exit_status, 1);
  EXPECT_THAT(late.findings_of("violation"), HasSubstr("give the design LATENCY 7"));
}

TEST(BlockTiming, AWholeSwitchWithoutSkipIdleIsClockedWhileItIsEmpty) {
  const test::Run run =
      Study::shipped("switch", "traffic.incast.start=5us traffic.across.start=5us")
          .other_rtl("switch", "corrupting_switch");
  EXPECT_THAT(run.findings_of("violation"), HasSubstr("tx_data_o"));
  EXPECT_NEAR(run["rtl.cycles"], 5000, 300);  // the first packet, at 5 us, is already wrong
}

TEST(BlockTiming, AClockThatCannotCountIsRefused) {
  const Study ethernet(kStream, kOnEthernet);
  EXPECT_THAT(ethernet.rtl("ecn_marker", "timed_marker", "rtl.it.clock=1000GHz").err,
              HasSubstr("use at most 10GHz"));
  EXPECT_THAT(ethernet.rtl("ecn_marker", "auto", "rtl.it.clock=1MHz rtl.it.mode=shadow").err,
              HasSubstr("its clock has no effect"));
  EXPECT_THAT(Study::shipped("switch").rtl("switch", "auto", "rtl.it.clock=2GHz").err,
              HasSubstr("runs on switch.clock"));
  EXPECT_THAT(ethernet.model("switch.pfc.enabled=false switch.flow_control.latency=1ns").err,
              HasSubstr("no effect"));
}

}  // namespace
}  // namespace weft
