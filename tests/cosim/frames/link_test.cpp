// RTL in a link, on AXI-Stream.

#include "frame_tests.hpp"

namespace weft {
namespace {

const std::string kOnePacket = R"(
  fabric = { topology = "single_switch", hosts = 2 }
  link.rate = "100G"
  traffic.one = { pattern = "incast", size = "4096B" }
  [rtl.mine]
  block = "link"
  link = ["switch0", "host0"]
  clock = "250MHz"
)";

TEST(RtlInALink, ADelayLineAddsExactlyItsCycles) {
  const double bare_ns = run(without_rtl(kOnePacket))["latency.mean_ns"];
  const double short_ns =
      ExampleDesigns().run(kOnePacket, {"rtl.mine.design=delay"})["latency.mean_ns"];
  const double long_ns =
      TestDesigns().run(kOnePacket, {"rtl.mine.design=long_delay"})["latency.mean_ns"];
  EXPECT_NEAR(long_ns - short_ns, 100 * 4, 1e-6);
  // The design takes 25 cycles of 4 ns. Before that, the first beat's 64 B take 5.12 ns to arrive,
  // and wait up to one cycle for a clock edge.
  EXPECT_GE(short_ns - bare_ns, 25 * 4 + 5.12 - 1e-6);
  EXPECT_LT(short_ns - bare_ns, 25 * 4 + 5.12 + 4);
}

TEST(RtlInALink, TheOtherDirectionTakesNoLongerUnlessItHasAnInstanceToo) {
  for (const std::string protocol : {"fabric.protocol=roce", "fabric.protocol=infiniband"}) {
    const std::vector<std::string> back{protocol, "rtl.mine.design=delay",
                                        "rtl.mine.link=[host0,switch0]"};
    const double bare_ns = run(without_rtl(kOnePacket), {protocol})["latency.mean_ns"];
    EXPECT_DOUBLE_EQ(ExampleDesigns().run(kOnePacket, back)["latency.mean_ns"], bare_ns);

    std::vector<std::string> both = back;
    both.emplace_back("rtl.mine.both_directions=true");
    const test::Run result = ExampleDesigns().run(kOnePacket, both);
    EXPECT_NEAR(result["latency.mean_ns"] - bare_ns, 25 * 4 + 5.12 + 2, 2.01);
    EXPECT_EQ(result["rtl.frames_out"], 2);  // the packet and its acknowledgement
  }
}

TEST(RtlInALink, CarriesTheLesserOfItsBusAndItsLink) {
  // A full packet is 4,154 B at the pins, which is 65 beats, and 4,178 B on the link.
  const ExampleDesigns program;
  const std::string incast = program.example("delay");
  for (const auto& [clock, gbps] :
       {std::pair("250MHz", 100.0 * 4096 / 4178), std::pair("150MHz", 0.15 * 8 * 4096 / 65)}) {
    const test::Run result =
        program.run(incast, {std::string("rtl.mine.clock=") + clock, "traffic.incast.size=4MB"});
    EXPECT_NEAR(result["goodput_gbps"], gbps, 0.01 * gbps) << clock;
    EXPECT_EQ(result["drops.total"], 0);
    EXPECT_EQ(result["data.checked_bytes"], 12e6);
    EXPECT_EQ(result.findings_of("warning"), "");
    EXPECT_EQ(result.findings_of("bottleneck").find("the RTL") != std::string::npos, gbps < 90);
  }
}

TEST(RtlInALink, TwoInstancesLeaveTheOutputClean) {
  const ExampleDesigns program;
  const test::Outcome outcome = program.call(
      "run", kOnePacket, {"rtl.mine.design=delay", "rtl.mine.both_directions=true"}, "--json");
  EXPECT_EQ(outcome.out.front(), '{');
  EXPECT_EQ(outcome.err, "");
}

TEST(RtlInALink, EachStreamHasItsOwnClock) {
  // The slower clock sets the rate, whichever side has it: 65 beats carry 4,096 B.
  const TestDesigns program;
  for (const std::string slow : {"wr_clk", "rd_clk"}) {
    const test::Run result =
        program.run(program.example("delay"),
                    {"rtl.mine.design=two_clocks", "rtl.mine.clocks." + slow + "=100MHz"});
    EXPECT_NEAR(result["goodput_gbps"], 0.1 * 8 * 4096 / 65, 0.5) << slow;
    EXPECT_EQ(result["data.checked_bytes"], 3e6);
  }
}

TEST(RtlInALink, TakesAnyWidth) {
  const TestDesigns program;
  const test::Run result = program.run(
      program.example("delay"),
      {"rtl.mine.design=narrow_delay", "rtl.mine.clock=1GHz", "traffic.incast.size=400KB"});
  EXPECT_NEAR(result["goodput_gbps"], 8.0 * 4096 / 1385, 0.3);  // 1,385 beats of 3 B
  EXPECT_EQ(result["data.checked_bytes"], 1.2e6);
}

TEST(RtlInALink, LosesNothingAndPassesEveryAuditUnderOtherSettings) {
  const ExampleDesigns program;
  const std::string scenario = R"(
    fabric = { topology = "fat_tree", radix = 4 }
    link.rate = "100G"
    traffic.all = { pattern = "all_to_all", size = "160KB", verify = true }
    [rtl.mine]
    block = "link"
    design = "delay"
    link = ["leaf0", "spine0"]
    clock = "120MHz"
  )";
  const std::vector<std::vector<std::string>> cases{
      {"rtl.mine.both_directions=true"},
      {"fabric.protocol=infiniband"},
      {"fabric.protocol=infiniband", "rtl.mine.both_directions=true", "link.length=200m"},
      {"link.flow_control=credits"},
      {"link.overhead=64B"},
      {"link.vlan=5", "link.mtu=256B"},
      {"link.delay=0ns", "rtl.mine.both_directions=true"},
      {"rtl.mine.store=both", "rtl.mine.queue=5KB", "link.length=100m"}};
  for (const std::vector<std::string>& assignments : cases) {
    const test::Run result = program.run(scenario, assignments);
    EXPECT_EQ(result.status, "completed") << assignments.front();
    EXPECT_EQ(result["drops.total"], 0) << assignments.front();
    EXPECT_GT(result["rtl.frames_out"], 10) << assignments.front();
  }
}

TEST(RtlInALink, ALossyCableAndALinkThatGoesDownAreNotItsFault) {
  const ExampleDesigns program;
  for (const std::string protocol : {"fabric.protocol=roce", "fabric.protocol=infiniband"}) {
    const test::Run result = program.run(program.example("delay") + R"(
          [fault.flap]
          kind = "link_down"
          host = 0
          start = "50us"
          duration = "5us")",
                                         {protocol, "link.loss=0.005", "hca.ack_timeout=100us"});
    EXPECT_GT(result["drops.link_loss"], 0);
    EXPECT_GT(result["drops.link_down"], 0);
    EXPECT_EQ(result["data.checked_bytes"], 3e6);
  }
}

TEST(RtlInALink, AMarkerMakesTheSendersSlowDown) {
  const ExampleDesigns program;
  const std::string scenario = program.example("marker");
  const test::Run marking = program.run(scenario);
  const test::Run silent = program.run(scenario, {"rtl.mine.inputs.mark_above=0"});
  EXPECT_EQ(silent["ecn.marks"], 0);
  EXPECT_GT(marking["ecn.notifications"], 0);
  EXPECT_EQ(marking.port("switch0", 0, "ecn_marks"), marking["ecn.marks"]);
  // When marks slow the senders to the FIFO's rate, there are few pauses and the queues are short.
  EXPECT_LT(marking["pfc.pauses"], silent["pfc.pauses"] / 2);
  EXPECT_LT(marking["latency.p50_ns"], silent["latency.p50_ns"] / 2);
}

TEST(RtlInALink, IdleCyclesAreRunUnlessTheDesignSaysThatTheyNeedNotBe) {
  const std::string late = "traffic.one.start=400us";  // 100,000 cycles
  const test::Run all = ExampleDesigns().run(kOnePacket, {"rtl.mine.design=delay", late});
  const test::Run few = TestDesigns().run(kOnePacket, {"rtl.mine.design=long_delay", late});
  EXPECT_NEAR(all["rtl.cycles"], all["time.end_ns"] / 4, 100);
  EXPECT_LT(few["rtl.cycles"], 1000);
  EXPECT_NEAR(few["latency.mean_ns"] - all["latency.mean_ns"], 100 * 4, 1e-6);
}

TEST(RtlInALink, RefusesWhatItCannotDo) {
  const ExampleDesigns program;
  const std::string scenario = program.example("delay");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"rtl.mine.mode=shadow"}, "has no model to shadow"},
      {{"rtl.mine.link=[host1,host0]"}, "host1 has no link to host0"},
      {{"rtl.mine.allow=[loss,flooding]"}, R"("flooding" is nothing that a link can be allowed)"},
      {{"rtl.mine.pfc=design"}, "has no port that both sends and receives"},
      {{"rtl.mine.pause_response=1us"}, "the transactor does PFC here"},
      {{"rtl.mine.inputs.s_axis_tvalid=1"}, "has 0 inputs for frames"},
      {{"rtl.mine.inputs.depth=1"}, R"(delay_line has no input "depth")"},
      {{"fabric.protocol=infiniband", "rtl.mine.queue=1MB"}, "under credits"},
      {{"fabric.protocol=infiniband", "fabric.subnets=2"}, "knows of only one subnet"},
      {{"element.e.model=checker", "element.e.link=[host0,switch0]"}, "element.e is already in"},
      {{"fault.f.kind=link_degrade", "fault.f.host=0", "fault.f.rate=10G"},
       "cannot follow the fault"}};
  for (const auto& [assignments, message] : cases)
    EXPECT_THAT(program.refusal(scenario, assignments), HasSubstr(message));
  EXPECT_THAT(program.refusal(scenario, {}, "headroom"), HasSubstr("search with `weft size`"));
}

}  // namespace
}  // namespace weft
