#include <weft/formats/detail/pg_profile.hpp>

#include "chip/chip.hpp"

namespace weft {
namespace {

/// Each port receives 88 million frames of 122 B per second, and a pipeline of four ports can look
/// up only 100 million.
const Keys kSlowPipelines{"stop=200us", "link.mtu=64B",
                          "switch.pipeline={ ports = 4, packets_per_cycle = 0.1, fifo = '8KiB' }"};
constexpr double kPipelinePackets = 0.1 * 200'000;

double packets_sent(const test::Run& result, const std::vector<int>& ports) {
  double packets = 0;
  for (const int port : ports) packets += result.port("switch0", port, "PortXmitPkts");
  return packets;
}

}  // namespace

TEST(Pipelines, EachHasItsOwnRateAndWhatWaitsTakesNoMemory) {
  const auto result =
      run(kLossySwitch,
          and_keys(kSlowPipelines, {streams("t", {{0, 4}, {1, 8}, {2, 9}, {4, 0}, {5, 1}})}));
  EXPECT_NEAR(packets_sent(result, {4, 8, 9}), kPipelinePackets, 40);
  EXPECT_NEAR(packets_sent(result, {0, 1}), kPipelinePackets, 40);
  EXPECT_NEAR(packets_sent(result, {4}), kPipelinePackets / 3, 40);
  EXPECT_GT(result["drops.lookup"], 0);
  EXPECT_EQ(result["drops.lookup"], result["drops.total"]);
  // The buffer holds only the packets that are within the switch's 250 ns: 25 per pipeline.
  EXPECT_LT(result["buffer.peak_bytes"], 60 * 256);
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("the lookup pipeline"));
}

TEST(Pipelines, ALightPortLosesNothingBesideHeavyOnes) {
  const auto result =
      run(kLossySwitch, and_keys(kSlowPipelines, {streams("heavy", {{0, 4}, {1, 8}}),
                                                  streams("light", {{2, 5}}, "load = 0.2")}));
  EXPECT_EQ(result.port("switch0", 2, "drops_lookup"), 0);
  EXPECT_GT(result.port("switch0", 0, "drops_lookup"), 0);
}

TEST(Pipelines, AFullQueuePausesALosslessPriorityIfItHasHeadroom) {
  const Keys keys = and_keys(kSlowPipelines, {"link.length=100m", "switch.pipeline.fifo=32KiB",
                                              streams("t", {{0, 4}, {1, 8}, {2, 9}})});
  const auto result = run(kBareSwitch, keys);
  EXPECT_EQ(result["drops.total"], 0);
  EXPECT_GT(result["pfc.pauses"], 0);
  EXPECT_NEAR(packets_sent(result, {4, 8, 9}), kPipelinePackets, 120);

  const auto cramped = run(kBareSwitch, and_keys(keys, {"switch.pipeline.fifo_headroom=1KiB"}));
  EXPECT_GT(cramped["drops.lookup"], 0);
  EXPECT_THAT(cramped.findings_of("warning"), HasSubstr("fifo_headroom"));
}

TEST(Pipelines, AutomaticHeadroomHoldsWhatWaitsBeforeTheLookup) {
  const auto result =
      run(kBareSwitch,
          and_keys(kSlowPipelines, {"switch.pipeline.fifo=64KiB", "switch.buffer.ingress_limit=1MB",
                                    stopped("4"), streams("t", {{0, 4}, {1, 4}, {2, 4}})}));
  EXPECT_EQ(result["drops.total"], 0);
  // At least three quarters of the lookup FIFO ends up in headroom. Each 122 B frame takes a cell.
  EXPECT_GT(result["headroom.peak_bytes"], 0.7 * 65'536 / 122 * 256);
}

TEST(Pipelines, TheHeadroomStudyCountsTheQueueInItsFormula) {
  const Workspace space;
  space.write("s.toml", kBareSwitch + "link.mtu = '256B'");
  const auto written_xoff = [&](const std::string& fifo) {
    EXPECT_EQ(space.shell("weft headroom s.toml --out out --set switch.pipeline.fifo=" + fifo)
                  .exit_status,
              0);
    return read_pg_profiles(space.path() + "/out/pg_profile_lookup.ini").at(0).xoff_bytes;
  };
  EXPECT_EQ(written_xoff("6600B") - written_xoff("none"), 100 * 256);  // a cell for each 66 B
}

TEST(Pipelines, PacketsWithCreditsWaitAndAreNeverDropped) {
  const auto result = run(
      kBareSwitch, and_keys(kSlowPipelines,
                            {"link.flow_control=credits", streams("t", {{0, 4}, {1, 8}, {2, 9}})}));
  EXPECT_EQ(result["drops.total"], 0);
  EXPECT_NEAR(packets_sent(result, {4, 8, 9}), kPipelinePackets, 40);
}

TEST(Pipelines, AnEgressPipelineIsSharedByItsPorts) {
  const Keys keys = and_keys(kSlowPipelines, {streams("t", {{4, 0}, {8, 1}})});
  const auto result = run(kLossySwitch, keys);
  EXPECT_NEAR(packets_sent(result, {0}), kPipelinePackets / 2, 40);
  EXPECT_NEAR(packets_sent(result, {1}), kPipelinePackets / 2, 40);
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("the egress pipeline"));
  EXPECT_NEAR(packets_sent(run(kLossySwitch,
                               and_keys(keys, {"switch.pipeline.egress_packets_per_cycle=0.05"})),
                           {0, 1}),
              kPipelinePackets / 2, 40);
}

TEST(Pipelines, ARateWithoutPortsIsTheWholeSwitchs) {
  const std::string chip =
      "fabric.hosts = 64\nlink.rate = '800Gbps'\nswitch.preset = 'tomahawk5'\n";
  const auto pipeline_of = [](const std::string& toml) {
    return RunPlan(Scenario::parse(Scenario::parse(toml).resolved_toml()))
        .fabric.switch_configs[0]
        .pipeline;
  };
  EXPECT_EQ(pipeline_of(chip).packets_per_cycle, 1);
  EXPECT_EQ(pipeline_of(chip + "switch.pipeline.packets_per_cycle = 4").packets_per_cycle, 0.25);
  EXPECT_EQ(pipeline_of(chip + "switch.pipeline = { packets_per_cycle = 4, ports = 8 }")
                .packets_per_cycle,
            4);
  // Each pipeline carries 3.2 Tb/s, which is 16 ports of 200 Gb/s or 4 of 800 Gb/s.
  EXPECT_EQ(pipeline_of(chip).pipelines_of(std::vector(256, 200 * kGbps))[16], 1);
  EXPECT_EQ(pipeline_of(chip).pipelines_of(std::vector(64, 800 * kGbps))[16], 4);
}

}  // namespace weft
