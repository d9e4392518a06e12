// Ultra Ethernet, HPCC and planes in a run's files, and in `weft headroom`.

#include <set>

#include <weft/base/detail/text.hpp>

#include "fabrics.hpp"
#include "support/same_files.hpp"

namespace weft {
namespace {

std::set<std::string> distinct(const std::vector<std::string>& values) {
  return {values.begin(), values.end()};
}

double headroom_figure(const std::string& options, const std::string& name) {
  const Workspace at;
  at.write("s.toml", "link = { rate = '400Gbps', length = '100m' }");
  const auto outcome = at.shell("weft headroom s.toml --json " + options);
  EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
  return std::stod(test::flatten_json(outcome.out).at("/links/0/" + name));
}

}  // namespace

TEST(UltraEthernetFiles, AreTheSameOnAnyThreads) {
  const Workspace at;
  at.write("s.toml", kFourSpines + R"(
    hca = { preset = "connectx7", congestion = "nscc_rccc" }
    switch.trim.threshold = "20KiB"
    fault.dead = { kind = "link_down", plane = 1, start = "9us", duration = "30us" }
    traffic.t = { pattern = "incast", size = "300KiB", verify = true }
  )");
  expect_same_however_run(at, "weft run s.toml --set fabric.planes=2",
                          {"--partitions 3", "--threads 2"});
  EXPECT_THAT(at.read("whole/report.html"), AllOf(HasSubstr("Trims"), HasSubstr("leaf0_plane1")));
}

TEST(UltraEthernetFiles, ACaptureHasEachFrameAtItsSizeAndATraceTheTrimmedQueue) {
  const Workspace at;
  at.write("s.toml", kSixteenToOne);
  ASSERT_EQ(at.shell("weft run s.toml --out out --capture switch0:host0 --trace switch0:host0")
                .exit_status,
            0);
  const auto result = at.results_in("out");
  const auto sizes = at.tshark(
      "udp.dstport == 4793 && eth.fcs.status == 1 && ip.checksum.status == 1", "-e frame.len");
  EXPECT_EQ(sizes.size(),
            result.port("host0", 0, "PortXmitPkts") + result.port("switch0", 0, "PortXmitPkts"));
  EXPECT_THAT(distinct(sizes), ElementsAre("4202", "64", "66", "82"));
  EXPECT_EQ(std::count(sizes.begin(), sizes.end(), "64"), result["trims.packets"]);
  EXPECT_GT(distinct(at.tshark("ip.src == 10.0.0.2", "-e udp.srcport")).size(), 20);
  EXPECT_THAT(at.read("out/trace.vcd"), HasSubstr("lane6"));
}

TEST(Hpcc, ItsTelemetryIsInEveryFrameOfACapture) {
  const Workspace at;
  at.write("s.toml", "hca.congestion = 'hpcc'\n" + one_flow(1, 0, "12KiB"));
  ASSERT_EQ(at.shell("weft run s.toml --out out --capture switch0:host0").exit_status, 0);
  EXPECT_THAT(distinct(at.tshark("infiniband.bth", "-e frame.len")),
              ElementsAre("108", "4200", "4216"));
}

TEST(UltraEthernetHeadroom, BuffersAreSizedForItsOwnFrames) {
  const std::string protocol = "--set fabric.protocol=ultra_ethernet ";
  // With traffic in one direction, a packet is acknowledged after the round trip, its own 4,222 B
  // and an 8 B ordered set.
  const std::string retry = protocol + "--set link.retry=true";
  const double loop_bytes = 50'505 + headroom_figure(retry, "replay.formula.phy_bytes") + 4222 + 8;
  EXPECT_EQ(headroom_figure(retry, "replay.simulated.one_way_bytes"),
            std::ceil(loop_bytes / 4222) * 4202);
  for (const std::string& options :
       {protocol + "--set switch.pfc.enabled=true", protocol + "--set link.flow_control=credits",
        std::string("--set hca.congestion=hpcc")}) {
    EXPECT_THAT(headroom_figure(options, "least_bytes") / headroom_figure(options, "formula_bytes"),
                AllOf(testing::Ge(0.85), testing::Le(1)))
        << options;
  }
}

}  // namespace weft
