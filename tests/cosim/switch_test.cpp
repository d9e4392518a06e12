// The RTL InfiniBand switches, each as a whole switch in a fabric.

#include "bare_scenario.hpp"

namespace weft {
namespace {

using testing::ContainsRegex;

struct SwitchDesign {
  std::string name;
  std::string preset;
  int forwarding_cycles;

  std::vector<std::string> settings() const {
    return {"switch.preset=" + preset, "rtl.it.design=" + name};
  }
  std::string model_flags() const { return " --set switch.preset=" + preset; }
  std::string rtl_flags() const { return model_flags() + " --set rtl.it.design=" + name; }
};

const std::vector<SwitchDesign> kSwitchDesigns{{"packet_switch", "rtl", 4},
                                               {"pipelined_switch", "rtl_pipelined", 15}};

std::string table_of_errors(const std::string& options) {
  const test::Outcome outcome = Workspace().shell("'" WEFT_SOURCE_DIR "/scripts/compare-rtl' " +
                                                  options + " \"$(command -v weft)\"");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("| incast | 80% |"));
  return outcome.out;
}

void expect_in_manual(const std::string& table) {
  const std::string page =
      Workspace().shell("cat '" WEFT_SOURCE_DIR "/docs/reference/validation.md'").out;
  EXPECT_NE(page.find(table), std::string::npos)
      << "put this output of scripts/compare-rtl in docs/reference/validation.md:\n"
      << table;
}

TEST(RtlSwitch, TheModelIsWithinItsStatedErrorOfIt) { expect_in_manual(table_of_errors("")); }

TEST(RtlSwitch, TheModelIsWithinItsStatedErrorOfThePipelinedOne) {
  expect_in_manual(table_of_errors("--pipelined"));
}

TEST(RtlSwitch, IdleLatencyIsThatOfItsStages) {
  // A 1,066 B frame takes 21.32 ns to send. After a 10 ns cable, its first 64 B have arrived at
  // 11.28 ns, and the next clock edge is at 12 ns. The frame enters the second cable 2 cycles after
  // the forwarding stages.
  for (const SwitchDesign& design : kSwitchDesigns) {
    const test::Run result = run(R"(
      fabric = { protocol = "infiniband", topology = "single_switch", hosts = 2 }
      link = { delay = "10ns", qos.lanes = 2 }
      traffic.one = { pattern = "incast", size = "1024B" }
      rtl.it = { block = "switch", device = "switch0" })",
                                 design.settings());
    EXPECT_DOUBLE_EQ(result["latency.mean_ns"], 12 + design.forwarding_cycles + 2 + 10 + 21.32);
    // The RTL is not clocked while the packet and its acknowledgement are on the cables.
    EXPECT_LT(result["rtl.cycles"], 60 + 4 * (design.forwarding_cycles - 4)) << design.name;
  }
}

TEST(RtlSwitch, LosesNoCycleBetweenPackets) {
  // The links are as fast as the datapath, and a packet leaves part of its last beat empty. So each
  // further packet adds one cycle of 1.28 ns per beat, whether it comes from one input or from
  // three.
  for (const SwitchDesign& design : kSwitchDesigns) {
    for (const auto& [mtu, beats] : {std::pair{16, 1}, {64, 2}, {256, 5}}) {
      for (const int senders : {1, 3}) {
        const auto time_ns = [&, mtu = mtu](int packets) {
          return run(fmt::format(R"(
            fabric = {{ protocol = "infiniband", topology = "single_switch", hosts = {} }}
            link = {{ mtu = "{}B", qos.lanes = 2 }}
            switch = {{ clock = "781.25MHz", crossbar.speedup = 1 }}
            traffic.all = {{ pattern = "incast", size = "{}B" }}
            rtl.it = {{ block = "switch", device = "switch0" }})",
                                 senders + 1, mtu, packets / senders * mtu),
                     design.settings())["traffic.all.fct.max_ns"];
        };
        EXPECT_NEAR((time_ns(2'400) - time_ns(1'200)) / 1.28, 1'200 * beats, 3)
            << design.name << ", " << senders << " senders, " << mtu << " B";
      }
    }
  }
}

TEST(RtlSwitch, CarriesTheSameDataUnderOtherSettings) {
  const Bare bare("switch");
  for (const SwitchDesign& design : kSwitchDesigns) {
    for (const std::string flags :
         {"--set link.mtu=100B", "--set link.length=300m", "--set link.delay=0ns",
          "--set link.rate=EDR --set switch.crossbar.speedup=5.12",
          "--set switch.clock=781.25MHz --set switch.crossbar.speedup=1",
          "--set switch.clock=1.3GHz --set switch.crossbar.speedup=1.664",
          "--set link.rate=60Gbps --set switch.clock=150MHz",
          "--set hca.preset=connectx7 --set traffic.incast.op=read"}) {
      SCOPED_TRACE(design.name + " " + flags);
      const test::Run rtl = bare.with("auto", "replace", flags + design.rtl_flags());
      ASSERT_EQ(rtl.exit_status, 0) << rtl.out << rtl.err;
      EXPECT_EQ(rtl["data.checked_bytes"], 1'600'000);
      EXPECT_NEAR(bare.alone(flags + design.model_flags())["time.end_ns"] / rtl["time.end_ns"], 1,
                  0.02);
    }
  }
}

TEST(RtlSwitch, MarksAsManyPacketsAsTheModel) {
  // The credits of three inputs let up to 48 KiB wait, which is between this kmin and kmax.
  const Bare bare("switch");
  const std::string flags =
      "--set link.mtu=256B --set switch.ecn.enabled=true --set switch.ecn.kmin=10KB "
      "--set switch.ecn.kmax=60KB --set switch.ecn.pmax=1";
  for (const SwitchDesign& design : kSwitchDesigns) {
    const double marks = bare.with("auto", "replace", flags + design.rtl_flags())["ecn.marks"];
    EXPECT_NEAR(bare.alone(flags + design.model_flags())["ecn.marks"] / marks, 1, 0.05)
        << design.name;
  }
}

/// The requests queue behind the incast, where the RTL marks them.
TEST(RtlSwitch, CarriesAtomicsThatItMarks) {
  for (const SwitchDesign& design : kSwitchDesigns) {
    const test::Run result = Bare("switch").with(
        "auto", "replace",
        "--set hca.congestion=infiniband --set switch.ecn.kmin=4KiB --set switch.ecn.kmax=8KiB "
        "--set traffic.incast.size=40KB --set traffic.across.flows.0.size=1KB "
        "--set traffic.add.pattern=incast --set traffic.add.op=fetch_add "
        "--set traffic.add.atomics=20" +
            design.rtl_flags());
    ASSERT_EQ(result.exit_status, 0) << result.out << result.err;
    EXPECT_EQ(result["atomics.counter_sum"], 3 * 20);
  }
}

TEST(RtlSwitch, TellsApartEqualPacketsThatComeInByDifferentPorts) {
  for (const SwitchDesign& design : kSwitchDesigns) {
    for (const char* recovery : {"hca.recovery=selective", "hca.recovery=go_back_n"}) {
      std::vector<std::string> settings = design.settings();
      settings.insert(settings.end(), {recovery, "stop=100us"});
      const test::Run result = run(R"(
        fabric = { protocol = "infiniband", topology = "fat_tree", radix = 4 }
        link.qos.lanes = 2
        switch.routing.policy = "adaptive"
        traffic.all = { pattern = "permutation", size = "1MB", verify = true }
        rtl.it = { block = "switch", device = "leaf0" })",
                                   settings);
      EXPECT_GT(result["reorder.packets"], 0) << design.name;
      EXPECT_EQ(result["rtl.mismatches"], 0) << result.out;
    }
  }
}

TEST(RtlSwitch, AndAnIngressBufferRefuseMulticast) {
  for (const std::string block : {"switch", "ingress_buffer"}) {
    const test::Run result =
        Bare(block).with("auto", "replace", "--set traffic.group.pattern=multicast");
    EXPECT_EQ(result.exit_status, 2);
    EXPECT_THAT(result.err, HasSubstr(block + " cannot be in a fabric that multicasts"));
  }
}

TEST(RtlSwitch, AWrongByteIsCaughtAtItsPins) {
  const Bare bare("switch");
  const test::Run result = bare.with("corrupting_switch", "replace");
  EXPECT_EQ(result.exit_status, 1);
  EXPECT_EQ(result["rtl.mismatches"], 1);
  EXPECT_THAT(result.findings_of("violation"),
              ContainsRegex("cycle [0-9]+ .*tx_data_o\\[.* in the RTL and .* in the model"));
  EXPECT_THAT(bare.work.list("out"), testing::Contains("rtl.it.fst"));
}

TEST(RtlSwitch, RefusesSettingsThatDescribeAnotherSwitch) {
  const Bare bare("switch");
  EXPECT_THAT(bare.with("auto", "shadow").err, HasSubstr(R"(set mode = "replace")"));
  const std::vector<std::pair<const char*, const char*>> cases{
      {"fabric.hosts=5", "Ports = 4"},
      {"fabric.subnets=2", "the LIDs of one subnet"},
      {"pkey.a.full=all --set switch.enforces_pkeys=true", "checks no P_Key"},
      {"link.qos.lanes=4", "Lanes = 2"},
      {"link.qos.high_limit=255", "serves its lanes in turn"},
      {"link.mtu=8KiB", "PacketCells = 65"},
      {"link.overhead=40B", "real headers"},
      {"link.loss=0.01", "lose nothing"},
      {"link.rate=XDR", "lower link.rate"},
      {"link.rate=HDR", "speedup = 2.56"},
      {"switch.architecture=input_fifo", "virtual output queues"},
      {"switch.forwarding=store_and_forward", "cuts through"},
      {"switch.pipeline.route_cycles=2", "cycles and 2 of egress"},
      {"switch.credits.block=128B", "credits of 64 B"},
      {"switch.credits.lane_buffer=32KiB", "LaneCells = 256"},
      {"switch.crossbar.cell=1B", "crosses in beats"},
      {"switch.crossbar.iterations=4", "Iterations = 2"},
      {"switch.crossbar.output_buffer=8KiB", "OutputCells = 64"},
      {"switch.reduction.trees=1", "no reduction engine"}};
  for (const SwitchDesign& design : kSwitchDesigns) {
    for (const auto& [assignment, complaint] : cases) {
      const test::Run result =
          bare.with("auto", "replace", design.rtl_flags() + " --set " + assignment);
      EXPECT_EQ(result.exit_status, 2) << assignment;
      EXPECT_THAT(result.err, HasSubstr(complaint));
    }
  }
}

TEST(RtlSwitch, RefusesTheOtherSwitchsPreset) {
  const Bare bare("switch");
  EXPECT_THAT(bare.with("auto", "replace", "--set switch.preset=rtl_pipelined").err,
              ContainsRegex(R"(in 4 cycles .*preset = "rtl", .*design = "pipelined_switch")"));
  EXPECT_THAT(bare.with("auto", "replace", "--set rtl.it.design=pipelined_switch").err,
              ContainsRegex(R"(in 15 cycles .*"rtl_pipelined", .*design = "packet_switch")"));
}

}  // namespace
}  // namespace weft
