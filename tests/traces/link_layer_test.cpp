// Link-level retry and Ethernet's credits in a run's files, on any partitions and threads.

#include <algorithm>

#include <weft/base/detail/text.hpp>

#include "support/same_files.hpp"

namespace weft {
namespace {

const std::string kRetriedFabric = R"(
fabric = { topology = "leaf_spine", leaves = 4, spines = 2, hosts_per_leaf = 2 }
link = { length = "30m", loss = 0.02, check = true, retry = true, replay.max_replays = 1 }
switch.buffer.ingress_limit = "32KiB"
hca = { recovery = "selective", retries = 1000, ack_timeout = "100us" }
override.core = { match = "spine*", link.flow_control = "credits" }
fault.down = { kind = "link_down", link = ["leaf1", "spine0"], start = "9us", duration = "20us" }
traffic.t = { pattern = "incast", size = "1MiB", verify = true }
)";

}  // namespace

TEST(LinkLayerFiles, AreTheSameOnAnyThreads) {
  const Workspace at;
  at.write("s.toml", kRetriedFabric);
  const std::vector<std::string> ways{"--partitions 3", "--threads 2",
                                      "--threads 2 --partitions 4"};
  expect_same_however_run(at, "weft run s.toml", ways);
  const auto result = at.results_in("whole");
  for (const char* metric :
       {"link.replays", "drops.replay_flush", "credits.repaired", "pfc.pauses"})
    EXPECT_GT(result[metric], 0) << metric;
  EXPECT_THAT(at.read("whole/report.html"), HasSubstr("Link replays"));
  expect_same_however_run(at, "weft run s.toml --set link.check=false --capture leaf1:spine1",
                          ways);
}

TEST(LinkLayerFiles, ShowReplaysAndSyncFrames) {
  const Workspace at;
  at.write("s.toml", R"(
    fabric.topology = "direct"
    link = { delay = "1us", loss = 0.01, retry = true, flow_control = "credits" }
    traffic.t = { pattern = "incast", transport = "uc", size = "4MiB" })");
  const auto outcome = at.shell(
      "weft run s.toml --set link.credits.sync_interval=20us --out out --capture host1 "
      "--trace host1 --sample 100ns");
  ASSERT_EQ(outcome.exit_status, 0) << outcome.err;
  const auto result = at.results_in("out");
  EXPECT_THAT(outcome.out, HasSubstr(counted(std::llround(result["link.replays"]), "replay")));
  const auto count = [&](const std::string& filter) {
    return static_cast<double>(at.tshark(filter).size());
  };
  EXPECT_EQ(count("infiniband.bth"), 1024 + result["link.replays"]);
  EXPECT_EQ(count("_ws.malformed || _ws.expert.severity >= warning"), 0);
  // A sync frame that the link corrupts is not in the capture.
  EXPECT_NEAR(count("eth.type == 0x88b5 && frame.len == 64"), result["credits.syncs"], 1);
  EXPECT_GE(result["credits.syncs"], 4);  // the flow takes 86 us at the least

  double most_bytes = 0;
  for (const test::CsvRow& row : at.read_csv("out/series.csv"))
    most_bytes = std::max(most_bytes, std::stod(row.at("host1.port0.lane3.replay_bytes")));
  // A round trip and a packet's own time hold 25 packets.
  EXPECT_NEAR(most_bytes, 26 * 4158, 2 * 4158);
  EXPECT_THAT(at.read("out/trace.vcd"), AllOf(HasSubstr("replaying"), HasSubstr(" 20 ")));
}

}  // namespace weft
