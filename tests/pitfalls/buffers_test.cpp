// Pitfalls of lossless buffers and their sizing.

#include <cmath>

#include "support/testing.hpp"

namespace weft {
namespace {

/// The bytes in flight in a round trip, per metre of cable, at 400 Gb/s and 198,000 km/s.
constexpr double kRoundTripBytesPerMetre = 2 * 50e9 / 198e6;

/// The first link of a `weft headroom` study.
class Sized {
 public:
  explicit Sized(const std::string& options) {
    const Workspace workspace;
    workspace.write("s.toml", "");
    const auto outcome = workspace.shell("weft headroom s.toml --json " + options);
    EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
    fields_ = test::flatten_json(outcome.out);
  }

  double operator[](const std::string& key) const {
    return std::stod(fields_.at("/links/0/" + key));
  }

 private:
  std::map<std::string, std::string> fields_;
};

}  // namespace

TEST(AutoHeadroom, LosesNothingAtAnyCableLengthOrFanIn) {
  for (const int metres : {0, 3, 300, 2000}) {
    for (const int senders : {1, 5}) {
      // The receiver has stopped, so each sender's whole round trip of data ends up in headroom.
      const auto result = run(
          R"(
        stop = "60us"
        fabric.hosts = 6
        link.mtu = 452  # a frame of 514 B, just into its third cell
        switch.buffer.ingress_limit = "16KiB"
        hca.congestion = "none"
        fault.blocked = { kind = "pause_storm", host = 0 }
        traffic.in = { pattern = "incast", op = "send", size = "1GB", start = "12us" })",
          {fmt::format("link.length={}m", metres), fmt::format("traffic.in.senders={}", senders)});
      EXPECT_EQ(result["drops.total"], 0) << metres << " m, " << senders;
      EXPECT_GT(result["headroom.peak_bytes"], metres * kRoundTripBytesPerMetre * 768 / 534);
    }
  }
}

TEST(UnsafeBuffer, IsPointedOutByCheckAndRunWithTheLedgerInCells) {
  const Workspace workspace;
  workspace.write("s.toml", R"(
    stop = "1ps"
    switch = { buffer.size = "1MiB", pfc.headroom = "64KiB" }
    [traffic.a])");
  struct Case {
    const char* setting;
    int exit_status;
    const char* complaint;
    const char* ledger;
  };
  // 8 ports each reserve 16 cells and have 256 of headroom.
  for (const auto& [setting, exit_status, complaint, ledger] :
       {Case{"switch.buffer.egress_limit=20KB", 0, "drop at switch.buffer.egress_limit, before any",
             "4,096 cells of 256 B = 128 reserved + 2,048 headroom + 1,920 shared"},
        Case{"switch.pfc.headroom=0", 0, "can drop: switch.pfc.headroom is 0 B",
             "4,096 cells of 256 B = 128 reserved + 0 headroom + 3,968 shared"},
        Case{"switch.buffer.size=512KiB", 2, "too small", "128 reserved + 2,048 headroom"}}) {
    for (const std::string command : {"check", "run"}) {
      const auto outcome = workspace.shell("weft " + command + " s.toml --json --set " + setting);
      EXPECT_EQ(outcome.exit_status, exit_status) << command << " " << setting;
      EXPECT_THAT(outcome.err + outcome.out, AllOf(HasSubstr(complaint), HasSubstr(ledger)))
          << command;
    }
    // The run lasts one picosecond, so the message must come from the settings alone.
    EXPECT_THAT(workspace.shell(fmt::format("weft run s.toml --set {} >/dev/null", setting)).err,
                AllOf(HasSubstr(complaint), HasSubstr(ledger)));
  }
}

TEST(HeadroomSizing, NamesTheFrameSizeThatWastesMostOfItsCells) {
  // A frame is 62 B plus a payload that is padded to 4 B, and takes 20 B more on the wire. The
  // smallest frame has 66 B. With 96 B cells, the first frame that needs two cells has 98 B: it
  // takes 192 B of memory for 118 B of wire.
  for (const auto& [cell_bytes, frame_bytes] : {std::pair{96, 98}, {144, 146}, {256, 66}}) {
    const Sized sized(
        fmt::format("--length 100m --set link.mtu=512 --set switch.buffer.cell={}", cell_bytes));
    EXPECT_EQ(sized["worst_frame_bytes"], frame_bytes) << cell_bytes;
    const double waste =
        std::ceil(1.0 * frame_bytes / cell_bytes) * cell_bytes / (frame_bytes + 20);
    EXPECT_GT(sized["least_bytes"], 100 * kRoundTripBytesPerMetre * waste);
  }
}

TEST(HeadroomSizing, TriesTheLeastFrameAndOnePastEachCellFromAnEmptyBuffer) {
  const Workspace workspace;
  workspace.write("s.toml", "link.mtu = 512\nswitch.buffer.cell = 96");
  // The 7 sizes are the smallest frame (66 B), one just past each of 5 cell boundaries, and the
  // full frame (574 B).
  EXPECT_THAT(workspace.shell("weft headroom s.toml --out out").out,
              HasSubstr("the worst of 7 sizes"));
  const auto passing = workspace.results_in("out/passing");
  EXPECT_EQ(passing["buffer.peak_bytes"] - passing["headroom.peak_bytes"], 0)
      << "the first packet sets off the pause";
}

TEST(HeadroomSizing, EachDelayMovesItsOwnTermAndTheWatermarkFollows) {
  const std::string common = "--set link.mtu=128 ";
  const Sized before(common);
  // Each option adds 400 ns to the pause's round trip, which is 20,000 B. A frame of 66 B takes a
  // cell of 256 B for its 86 B of wire.
  const std::map<std::string, std::string> inputs{
      {"cable", "--length 44.6m"},
      {"phy", "--set link.phy_latency=200ns"},
      {"peer_response", "--set hca.pfc.response_delay=400ns"},
      {"pause_decision", "--set switch.pipeline.admit_cycles=420"}};
  for (const auto& [term, option] : inputs) {
    const Sized after(common + option);
    for (const auto& other : inputs) {
      const std::string key = "formula." + other.first + "_bytes";
      EXPECT_NEAR(after[key] - before[key], other.first == term ? 20'000 : 0, 1) << term << key;
    }
    const std::string watermark = "simulated.worst_timing_bytes";
    EXPECT_NEAR(after[watermark] - before[watermark], 20'000.0 * 256 / 86, 2 * 256) << term;
  }
}

TEST(SmallBuffer, EndsInAResultOrADiagnosis) {
  const Workspace workspace;
  workspace.write("s.toml", R"(
    fabric.hosts = 3
    hca.ack_timeout = "100us"
    traffic.in = { pattern = "incast", size = "40KB", verify = true }
    traffic.sum = { pattern = "all_reduce", algorithm = "sharp", size = "10KB" })");
  const std::string infiniband = "fabric.protocol=infiniband --set ";
  for (const std::string& key : std::vector<std::string>{
           "switch.buffer.size", "switch.pfc.enabled=false --set switch.buffer.size",
           "switch.buffer.ingress_limit", "switch.buffer.egress_limit", "switch.buffer.reserved",
           "switch.pfc.headroom", "switch.pfc.shared_headroom", "switch.reduction.memory",
           "hca.receive_buffer", "hca.preset=connectx7 --set hca.send_buffer",
           infiniband + "switch.credits.lane_buffer", infiniband + "switch.crossbar.output_buffer",
           infiniband + "hca.receive_buffer"}) {
    for (const int bytes : {0, 1, 4096, 4400, 9000, 100'000}) {
      const std::string setting = fmt::format("{}={}", key, bytes);
      const auto outcome = workspace.shell("weft run s.toml --json --set " + setting);
      if (outcome.exit_status == 2) {
        EXPECT_THAT(outcome.err, testing::MatchesRegex("[^\n]+; [^\n]+\n")) << setting;
        continue;
      }
      EXPECT_THAT(outcome.exit_status, testing::AnyOf(0, 1, 3)) << setting;
      EXPECT_THAT(outcome.out, AllOf(HasSubstr("\"flows.total\""), Not(HasSubstr("violation"))))
          << setting;
      if (outcome.exit_status == 0) continue;
      EXPECT_THAT(outcome.out, testing::ContainsRegex("\"kind\": \"(drops|stall)\"")) << setting;
    }
  }
}

}  // namespace weft
