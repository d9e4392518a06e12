#include "chip/chip.hpp"

namespace weft {
namespace {

struct Characterized {
  explicit Characterized(const std::string& toml, const std::string& options) {
    space.write("s.toml", toml);
    const auto outcome = space.shell("weft characterize s.toml --json " + options);
    EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
    json = test::flatten_json(outcome.out);
  }

  double operator[](const std::string& path) const { return std::stod(json.at(path)); }

  Workspace space;
  std::map<std::string, std::string> json;
};

/// Two pipelines of 1.6 Tb/s, each of which looks up 1 G packets per second.
const std::string kTesterChip = R"(
  fabric.hosts = 8
  switch.pipeline = { ports = 4, packets_per_cycle = 1, fifo = "16KiB" }
  switch.pfc.enabled = false
  switch.buffer = { size = "2560KB", alpha = "none" }
)";

}  // namespace

TEST(Characterize, FindsTheSmallestLineRateFrameThatArithmeticGives) {
  // The expected size is a pipeline's bit rate / (8 x its packet rate) - 20 B, rounded up.
  for (const auto& [toml, bytes] : std::vector<std::pair<std::string, double>>{
           {kTesterChip, 180},
           {"fabric.hosts = 8\nlink.rate = '800Gbps'\nswitch.preset = 'tomahawk5'", 282},
           {"fabric.hosts = 16\nlink.rate = '800Gbps'\nswitch = { clock = '1.7GHz', pipeline = { "
            "ports = 8, packets_per_cycle = 1 } }",
            451},
           {"fabric.hosts = 6\nswitch.pipeline.packets_per_cycle = 1.75", 152}})
    EXPECT_EQ(Characterized(toml, "--frames 1518")["/smallest_line_rate_frame_bytes"], bytes);
}

TEST(Characterize, GivesThroughputLatencyAndBursts) {
  for (const std::string pattern : {"pairs", "mesh"}) {
    const Characterized found(kTesterChip, "--frames 64,1024,imix --out out --pattern " + pattern);
    EXPECT_NEAR(found["/frames/0/throughput/packets_per_second"], 2e9, 2e6);
    EXPECT_NEAR(found["/frames/0/throughput/wire_gbps"], 2 * 84 * 8, 1.4);
    EXPECT_EQ(found["/frames/1/throughput/wire_gbps"], 3200);
    EXPECT_NEAR(found["/frames/2/frame_bytes"], (7 * 64 + 4 * 594 + 1518) / 12.0, 1e-9);
    // The first 64 B at 400 Gb/s, half a cycle on average to a clock edge, and 250 ns of pipeline.
    EXPECT_NEAR(found["/frames/1/latency/0/mean_ns"], 1.28 + 0.5 + 250, 0.5);
    EXPECT_LE(found["/frames/1/latency/0/p999_ns"], found["/frames/1/latency/0/max_ns"]);
    // The pipeline serves 0.42 of the arriving frames, and the rest fill a FIFO of 256 frames.
    EXPECT_NEAR(found["/frames/0/back_to_back_burst/frames"], 256 / (1 - 0.42), 3);
    EXPECT_EQ(found.json.at("/frames/1/back_to_back_burst"), "null");
    // The queue may take half of the pool, less the 10 frames per port that are in the pipeline.
    EXPECT_NEAR(found["/frames/1/two_into_one_burst/frames"], 1250 - 10, 3);
    EXPECT_THAT(found.space.read("out/report.html"),
                HasSubstr("The smallest frame at line rate is 180 B"));
  }
}

TEST(Characterize, SeesThroughALargeBufferAndNamesFramesThatFallShortAgain) {
  // A port's datapath moves 64 B per cycle, and its link brings 50 B. A 65 B frame therefore needs
  // two cycles, but arrives, with its 20 B gap, in 1.7.
  const Characterized found("fabric.hosts = 2\nswitch.pipeline.width = '64B'", "--frames 65");
  EXPECT_NEAR(found["/frames/0/throughput/load"], 1.7 / 2, 0.001);
  EXPECT_EQ(found["/smallest_line_rate_frame_bytes"], 64);
  EXPECT_EQ(found["/short_again_frame_bytes/0"], 65);
}

TEST(Characterize, TimesAStoringSwitchFromTheLastBit) {
  const Characterized found("fabric.hosts = 2\nswitch.forwarding = 'store_and_forward'",
                            "--frames 9216");
  EXPECT_NEAR(found["/frames/0/latency/0/mean_ns"], 250.5, 0.5);
}

TEST(Characterize, SeesPastAShapersBurst) {
  const Characterized found("fabric.hosts = 2\nswitch.class.3.max_rate = '100Gbps'",
                            "--frames 256");
  EXPECT_NEAR(found["/frames/0/throughput/frame_gbps"], 200, 1.4);
  EXPECT_EQ(found.json.at("/smallest_line_rate_frame_bytes"), "null");
}

TEST(Characterize, RefusesWhatItCannotMeasure) {
  const Workspace space;
  space.write("s.toml", "");
  for (const auto& [options, cause] : {std::pair("--frames 12", "--frames: \"12\" is out of range"),
                                       {"--device host0", "is a host"},
                                       {"--priority 9", "no priority 9"},
                                       {"--set fabric.topology=direct", "has no switch"}}) {
    const auto outcome = space.shell(std::string("weft characterize s.toml ") + options);
    EXPECT_EQ(outcome.exit_status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

}  // namespace weft
