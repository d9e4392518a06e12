#include <weft/base/detail/text_file.hpp>

#include "chip/chip.hpp"

namespace weft {
namespace {

/// With no ingress threshold, a lone lossy queue takes half of the memory that it may use.
const Keys kFourMegabytes{"switch.buffer={ size = '4MB', alpha = 'none' }"};

}  // namespace

TEST(Slices, AnInputReachesOnlyItsOwn) {
  const Keys keys =
      and_keys(kFourMegabytes, {"switch.buffer.slices=2", "switch.pipeline.ports=3", stopped("0")});
  const auto held_from = [&](int other) {
    return run(kLossySwitch,
               and_keys(keys, {streams("t", {{1, 0}, {other, 0}})}))["buffer.peak_bytes"];
  };
  EXPECT_NEAR(held_from(6), 1e6, kPacketMemoryBytes);  // pipeline 2 writes to slice 0 too
  EXPECT_NEAR(held_from(3), 2e6, 2 * kPacketMemoryBytes);
}

TEST(Slices, TheirBandwidthLimitsTheCellsThatPass) {
  for (const std::string side : {"write", "read"}) {
    // Each slice moves 0.05 cells per nanosecond. At 17 cells per full frame, that is 97.7 Gb/s.
    const auto result = run(
        kLossySwitch, {"switch.buffer.slices=2", "switch.pipeline.ports=2",
                       "switch.buffer.size=1MB", "switch.buffer." + side + "_cells_per_cycle=0.05",
                       streams("t", {{0, 8}, {4, 9}, {2, 10}}, "load = 0.9")});
    EXPECT_NEAR(gbps_sent(result, 8) + gbps_sent(result, 9), 0.05 / 17 * 8 * kFrameBytes, 0.4)
        << side;
    EXPECT_NEAR(gbps_sent(result, 10), 90 * kFrameBytes / (kFrameBytes + 20), 0.1) << side;
    EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("the " + side + " bandwidth"));
  }
}

TEST(Pools, EachHasItsOwnCellsAndThresholds) {
  const auto result =
      run(kLossySwitch,
          and_keys(kFourMegabytes,
                   {"switch.pool.a={ size = '1MB', priorities = [0], egress_alpha = 4 }",
                    "switch.pool.b={ size = '2MB', priorities = [1] }", stopped("0, 1, 2"),
                    streams("a", {{4, 0}}, "priority = 0"), streams("b", {{5, 1}}, "priority = 1"),
                    streams("c", {{6, 2}}, "priority = 2")}));
  EXPECT_NEAR(peak_queue(result, 0), 0.8e6, kPacketMemoryBytes);
  EXPECT_NEAR(peak_queue(result, 1), 1e6, kPacketMemoryBytes);
  EXPECT_NEAR(peak_queue(result, 2), 0.5e6, kPacketMemoryBytes);  // half of what is in no pool
  EXPECT_THAT(
      result.findings_of("ledger"),
      HasSubstr(
          R"(15,625 shared = 3,906 in "a" (priority 0) + 7,812 in "b" (priority 1) + 3,907 in no pool)"));
}

TEST(Pools, AnEgressPoolCountsTheSameCellsAgain) {
  const auto result =
      run(kLossySwitch,
          and_keys(kFourMegabytes,
                   {"switch.pool.out={ size = '1.5MB', priorities = [3], side = 'egress' }",
                    stopped("0, 1"), streams("t", {{4, 0}, {5, 1}})}));
  EXPECT_NEAR(result["buffer.peak_bytes"], 1.5e6 * 2 / 3, 2 * kPacketMemoryBytes);
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("the pool out"));
}

TEST(Reserves, AQueuesComesOnTopOfItsThreshold) {
  const double reserve = 20 * kPacketMemoryBytes;
  const auto result =
      run(kLossySwitch,
          and_keys(kFourMegabytes, {fmt::format("switch.class.3.queue_reserved={}", reserve),
                                    stopped("0"), streams("t", {{1, 0}})}));
  EXPECT_NEAR(peak_queue(result, 0), reserve + (4e6 - 12 * reserve) / 2, kPacketMemoryBytes);
}

TEST(Reserves, APortOrAQueueThatHasOneSendsWhenThePoolIsFull) {
  const Keys keys = and_keys(
      kFourMegabytes, {"switch.buffer.egress_alpha=none", stopped("0"), streams("hog", {{1, 0}}),
                       streams("late", {{2, 3}}, "start = '1ms'")});
  EXPECT_EQ(gbps_sent(run(kLossySwitch, keys), 3), 0);
  for (const std::string key : {"port_reserved", "queue_reserved"})
    EXPECT_NEAR(
        gbps_sent(run(kLossySwitch, and_keys(keys, {"switch.buffer." + key + "=16KiB"})), 3), 49.7,
        0.1)
        << key;
}

TEST(Reserves, APresetsGiveWayToASmallMemory) {
  const auto result = run(kLossySwitch, {"switch.preset=tomahawk5", "switch.buffer.size=64KiB",
                                         "switch.buffer.alpha=1", streams("t", {{1, 0}})});
  EXPECT_THAT(result.findings_of("ledger"), HasSubstr("258 cells of 254 B = 24 reserved"));
}

TEST(Slices, APresetWithTooSmallAMemoryNamesWhatDividesIt) {
  const Keys small{"switch.preset=tomahawk5", "switch.buffer.size=1MiB"};
  EXPECT_THAT(refusal_of_chip(kBareSwitch, small),
              HasSubstr("lower switch.buffer.slices, switch.pipeline.fifo, "
                        "switch.buffer.port_reserved, switch.pfc.headroom"));
  // As docs/upgrading.md says, these keys make it one memory again.
  const Keys one_memory{"switch.buffer.slices=1", "switch.buffer.port_reserved=0",
                        "switch.pipeline.count=1", "switch.pipeline.packets_per_cycle=16",
                        streams("t", {{1, 0}})};
  EXPECT_THAT(run(kBareSwitch, and_keys(small, one_memory)).findings_of("ledger"),
              HasSubstr("4,128 cells of 254 B = 204 reserved"));  // 17 for each of 12 ports
}

TEST(Descriptors, LimitThePacketsAndAreNamed) {
  const auto result = run(kLossySwitch, {"link.mtu=64B", "stop=100us",
                                         "switch.buffer.descriptors=10", streams("t", {{1, 0}})});
  EXPECT_EQ(result["buffer.peak_bytes"], 10 * 256);
  EXPECT_EQ(result["drops.descriptors"], result["drops.total"]);
  // By Little's law, from 10 descriptors in 100 us. A packet holds its descriptor for the 200 ns of
  // the pipeline, and then for one or two frame times of 11.36 ns.
  EXPECT_NEAR(result.port("switch0", 0, "PortXmitPkts"), 10 * 100'000 / (200 + 1.5 * 11.36), 130);
  EXPECT_THAT(result.findings_of("bottleneck"),
              testing::StartsWith("switch0: the packet descriptors"));
}

TEST(Descriptors, PauseALosslessPriorityAndLoseNothing) {
  // Each of the 12 ports keeps descriptors for its 16 reserved cells and its 400 cells of headroom.
  // That leaves 500 to share.
  const auto result = run(kBareSwitch, {"link.mtu=64B", "stop=100us", "switch.pfc.headroom=100KiB",
                                        fmt::format("switch.buffer.descriptors={}", 12 * 416 + 500),
                                        streams("t", {{1, 0}, {2, 0}})});
  EXPECT_EQ(result["drops.total"], 0);
  EXPECT_GT(result["pfc.pauses"], 0);
  EXPECT_NEAR(result["buffer.peak_bytes"], 530 * 256, 30 * 256);
}

TEST(ImpossibleChips, AreRefusedWithTheSumThatFails) {
  const Keys chip{"switch.buffer={ size = '2560KB', reserved = '2560B' }",
                  "switch.pfc.headroom=25600B"};
  for (
      const auto& [keys, sum] : std::vector<std::pair<Keys, std::string>>{
          {{"switch.pool.a={ size = '2304KB', priorities = [3] }"},
           R"(10,000 cells of 256 B = 120 reserved + 1,200 headroom + 8,680 shared, and 8,680 shared = 9,000 in "a" (priority 3) - 320 lacking; raise switch.buffer.size above 2641920B)"},
          {{"switch.pool.a={ size = '256KB', priorities = [0] }"},
           "no pool of switch0 lists the lossless priority 3: 10,000 cells"},
          {{"switch.pool.a={ size = '5120KB', priorities = [0], side = 'egress' }"},
           "20,000 cells > 10,000"},
          {{"switch.pool.a.priorities=[3]", "switch.pool.b.priorities=[3]"},
           R"(priority 3 is in the pool "a" too)"},
          {{"switch.buffer.slices=10"},
           "slice 0 of switch0 is too small: 1,000 cells of 256 B = 120 reserved + 1,200 headroom "
           "- 320 lacking"},
          {{"switch.buffer.queue_reserved=25600B"},
           "9,720 reserved + 1,200 headroom - 920 lacking"},
          {{"switch.buffer.descriptors=1000"},
           "1,000 descriptors = 1,320 for reserves and headroom - 320 lacking"},
          {{"switch.class.0.min_rate=60Gbps", "switch.class.1.min_rate=50Gbps"},
           "60 Gb/s + 50 Gb/s > 100 Gb/s"},
          {{"switch.pool.a={ size = '2222080B', priorities = [3] }",
            streams("t", {{1, 0}}, "priority = 0")},
           "admits only 0 B of priority 0"}})
    EXPECT_THAT(refusal_of_chip(kBareSwitch, and_keys(chip, keys)), HasSubstr(sum));
}

TEST(RealSwitches, AreWithinTheirLimitsAndThePageIsUpToDate) {
  const auto outcome = Workspace().shell(
      "'" WEFT_SOURCE_DIR "/scripts/compare-switches' \"$(dirname \"$(command -v weft)\")\"");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("| E | Lossy drop | 210190 |"));
  EXPECT_NE(read_text_file(WEFT_SOURCE_DIR "/docs/reference/validation.md").find(outcome.out),
            std::string::npos)
      << outcome.out;
}

}  // namespace weft
