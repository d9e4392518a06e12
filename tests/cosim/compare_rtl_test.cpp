// `weft compare-rtl`. The preset `rtl` is the correct model of the shipped switch. The tests spoil
// that model with --model, and the fit must find the correct keys again.

#include <weft/base/detail/text.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

constexpr const char* kComparedSwitch = R"(
  fabric = { protocol = "infiniband", topology = "single_switch", hosts = 4 }
  link = { delay = "10ns", qos.lanes = 2 }
  switch.preset = "rtl"
  rtl.whole = { block = "switch", device = "switch0", window = 0 }
)";
constexpr const char* kFewRuns = " --sizes 1024 --loads 0.5 --packets 300 ";

struct Compared : test::Outcome {
  Compared(const std::string& scenario, const std::string& flags,
           const std::string& program = "weft") {
    work.write("s.toml", scenario);
    static_cast<test::Outcome&>(*this) =
        work.shell(program + " compare-rtl s.toml --out out " + flags);
    if (exit_status != 2) json = test::flatten_json(work.read("out/compare_rtl.json"));
  }

  double operator[](const std::string& path) const { return parse_real(json.at(path)); }

  /// The lines that the command printed under "Fitted keys".
  std::vector<std::string> keys() const {
    std::vector<std::string> lines;
    for (const std::string& line : split(out, '\n')) {
      if (line.find(" = ") != std::string::npos) lines.emplace_back(trim(line));
    }
    return lines;
  }

  Workspace work;
  std::map<std::string, std::string> json;
};

TEST(CompareRtl, TheFiguresAreThoseOfArithmetic) {
  const Compared result(kComparedSwitch, "--sizes 1024 --loads 0.5 --json");
  ASSERT_EQ(result.exit_status, 0) << result.out << result.err;
  EXPECT_EQ(result.out, result.work.read("out/compare_rtl.json"));
  EXPECT_EQ(result.work.read("out/fitted.toml").find("[rtl"), std::string::npos);
  EXPECT_THAT(result.work.read("out/report.html"), HasSubstr("The model agrees with the RTL"));
  const auto rows = result.work.read_csv("out/compare_rtl.csv");
  ASSERT_EQ(rows.size(), 5U);
  for (const std::string side : {"rtl", "model"}) {
    const auto figure = [&](std::size_t row, const char* name) {
      return parse_real(rows[row].at(side + name));
    };
    // Two cables, the first 64 B, half a cycle to the next edge, 6 cycles, and a frame of 1,066 B.
    EXPECT_NEAR(figure(0, ".mean_latency_ns"), 20 + 1.28 + 0.5 + 6 + 21.32, 0.15);
    // For each packet, a link also carries a 30 B acknowledgement. Credits take at most 1% more.
    const double port_gbps = 400.0 * 1024 / (1066 + 30);
    EXPECT_NEAR(figure(1, ".goodput_gbps") / (2 * port_gbps), 0.994, 0.007);
    EXPECT_NEAR(figure(2, ".goodput_gbps") / (4 * port_gbps), 0.994, 0.007);
    // A count of 4,000 Poisson arrivals has a standard deviation of 1.6%.
    EXPECT_NEAR(figure(3, ".goodput_gbps") / (4 * port_gbps), 0.5, 0.025);
    EXPECT_NEAR(figure(3, ".goodput_gbps") / parse_real(rows[3].at("offered_gbps")), 1, 0.005);
  }
  EXPECT_EQ(rows[3].at("is_saturated"), "false");
  EXPECT_EQ(rows[4].at("is_saturated"), "true");
}

TEST(CompareRtl, FindsTheLatency) {
  const std::string flags = kFewRuns + std::string("--model switch.pipeline.route_cycles=21");
  const Compared result(kComparedSwitch, flags);
  EXPECT_EQ(result.exit_status, 0) << result.out << result.err;
  EXPECT_THAT(result.keys(), ElementsAre("switch.pipeline.route_cycles = 1"));
  EXPECT_NEAR(result["/largest_errors/model/idle_latency_error_ns"], 20, 1e-6);
  EXPECT_NEAR(result["/largest_errors/fitted/idle_latency_error_ns"], 0, 1e-6);
  EXPECT_THAT(result.work.read("out/fitted.toml"), HasSubstr("route_cycles = 1\n"));
  EXPECT_EQ(result.work.shell("weft check out/fitted.toml").exit_status, 0);

  const test::Outcome unfitted =
      result.work.shell("weft compare-rtl s.toml --out out --no-fit" + flags);
  EXPECT_EQ(unfitted.exit_status, 1);
  EXPECT_THAT(unfitted.out, AllOf(HasSubstr("does not agree"), HasSubstr("+20.00 ns")));
  EXPECT_THAT(result.work.list("out"), testing::Not(testing::Contains("fitted.toml")));
}

TEST(CompareRtl, FindsTheWidthAndTheForwarding) {
  const Compared result(
      kComparedSwitch,
      "--sizes 64,1024 --loads 0.5 --packets 200 --model switch.pipeline.width=16B "
      "--model switch.forwarding=store_and_forward");
  EXPECT_EQ(result.exit_status, 0) << result.out << result.err;
  EXPECT_THAT(result.keys(), ElementsAre(R"(switch.forwarding = "cut_through")",
                                         R"(switch.pipeline.width = "64B")"));
  // In the spoilt model, a port reads 67 beats for each packet and 2 for its acknowledgement.
  EXPECT_NEAR(result["/rows/3/model/goodput_gbps"] / (2 * 8 * 1024 / 69.0), 1, 0.015);
}

TEST(CompareRtl, FindsTheClockAndTheBlockingOfASwitchOfFrames) {
  // The example crossbar takes each input's frames in order, and forwards a beat after one cycle.
  const Compared result(R"(
    fabric = { protocol = "infiniband", topology = "single_switch", hosts = 4 }
    link.rate = "100G"
    rtl.mine = { block = "switch", device = "switch0", clock = "250MHz", window = 0 })",
                        "--sizes 4096 --loads 0.2 --packets 300 "
                        "--model switch.credits.lane_buffer=32KiB",
                        "frame_rtl");
  EXPECT_EQ(result.exit_status, 0) << result.out << result.err;
  EXPECT_THAT(result.keys(),
              testing::IsSupersetOf(
                  {R"(switch.architecture = "input_fifo")", R"(switch.clock = "250MHz")",
                   "switch.pipeline.route_cycles = 0", "switch.pipeline.egress_cycles = 1"}));
}

TEST(CompareRtl, PointsOutThatOnlyTheModelMarks) {
  const test::Outcome outcome = Workspace().shell(
      "frame_rtl compare-rtl --as-given '" WEFT_SOURCE_DIR "/examples/frame_rtl/crossbar.toml'");
  EXPECT_EQ(outcome.exit_status, 1) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("switch.ecn.enabled=false"));
}

TEST(CompareRtl, SaysSoWhenNoSettingFits) {
  // Credits for only one packet per round trip halve the rate, and no fitted key can correct that.
  const Compared result(kComparedSwitch,
                        "--sizes 4096 --loads 0.2 --packets 100 "
                        "--model switch.credits.lane_buffer=4160B");
  EXPECT_EQ(result.exit_status, 1) << result.err;
  EXPECT_THAT(result.out, AllOf(HasSubstr("No setting was found"), HasSubstr("--model")));
  EXPECT_EQ(result.json.at("/agrees"), "false");
}

TEST(CompareRtl, InALargerFabricTheKeysAreForSwitchesLikeTheTestedOne) {
  const std::string scenario = R"(
    fabric = { protocol = "infiniband", topology = "fat_tree", radix = 4 }
    link.qos.lanes = 2
    switch = { preset = "rtl", routing.policy = "static" }
    traffic.far = { pattern = "flows", flows = [{ src = 0, dst = 15, size = "100KB" }] }
    override.slow = { match = "leaf[12]", switch.clock = "1GHz" }
    rtl.a = { block = "switch", device = "spine0" }
    rtl.b = { block = "switch", device = "leaf1" }
    rtl.c = { block = "switch", device = "leaf2" })";
  const Compared result(
      scenario, kFewRuns + std::string("--model override.slow.switch.pipeline.route_cycles=9"));
  EXPECT_EQ(result.exit_status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("crosses leaf1, among 2 hosts"));
  EXPECT_THAT(result.keys(),
              ElementsAre(R"(override.slow_fitted_b.match = "leaf1")",
                          "override.slow_fitted_b.switch.pipeline.route_cycles = 1",
                          R"(override.slow_fitted_c.match = "leaf2")",
                          "override.slow_fitted_c.switch.pipeline.route_cycles = 1"));
  EXPECT_THAT(Compared(scenario, "--device spine0").err, HasSubstr("spine0 has no two hosts"));
}

TEST(CompareRtl, AsGivenItRunsOnlyTheScenariosTraffic) {
  // The sums are those of RtlSwitch.IdleLatencyIsThatOfItsStages. With store and forward, the whole
  // frame has arrived at 31.32 ns.
  const Compared result(
      kComparedSwitch +
          std::string(R"(traffic.one = { pattern = "incast", senders = 1, size = 1024 }
                                       expect.status = "stalled")"),
      "--as-given --model switch.forwarding=store_and_forward");
  EXPECT_EQ(result.exit_status, 1) << result.err;
  EXPECT_DOUBLE_EQ(result["/rows/0/rtl/mean_latency_ns"], 12 + 6 + 10 + 21.32);
  EXPECT_DOUBLE_EQ(result["/rows/0/model/mean_latency_ns"], 32 + 6 + 10 + 21.32);
  EXPECT_EQ(result.json.count("/rows/1/traffic"), 0U);
}

TEST(CompareRtl, RtlThatFailsGivesNoFiguresAndARunThatRepeatsIt) {
  const Compared result(kComparedSwitch, kFewRuns, "weft_other_rtl");
  EXPECT_EQ(result.exit_status, 1) << result.err;
  EXPECT_THAT(result.out, AllOf(HasSubstr("The RTL failed under lone packets of 1,024 B"),
                                HasSubstr("corrupting_switch"), testing::Not(HasSubstr("Gb/s"))));
  const test::Outcome again = result.work.shell("weft_other_rtl run out/failing.toml");
  EXPECT_EQ(again.exit_status, 1) << again.err;
  EXPECT_THAT(again.out, HasSubstr("corrupting_switch"));
}

TEST(CompareRtl, RefusesWhatItCannotDo) {
  for (const auto& [flags, message] : std::vector<std::pair<const char*, const char*>>{
           {"--loads 80", "from 0.01 to 1"},
           {"--sizes 5000", "link.mtu, which is 4096B"},
           {"--packets 5", "use 100 to"},
           {"--device host0", "host0 is no RTL switch"},
           {"--model link.rate=EDR", "give it with --set"},
           {"--model switch.clock=fast", "--model: switch.clock"},
           {"--as-given", "it has no traffic"},
           {"--as-given --loads 0.5", "excludes"},
           {"--set switch.pipeline.route_cycles=9", "the RTL switch"}}) {
    const Compared result(kComparedSwitch, flags);
    EXPECT_EQ(result.exit_status, 2) << flags;
    EXPECT_THAT(result.err, HasSubstr(message)) << flags;
  }
  EXPECT_THAT(Compared("", "").err, HasSubstr("no RTL to compare"));
}

}  // namespace
}  // namespace weft
