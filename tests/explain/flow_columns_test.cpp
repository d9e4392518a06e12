// The columns of flows.csv that give a flow's marks, retransmissions and time throttled.

#include "explain/explaining.hpp"

namespace weft {
namespace {

double sum_of(const test::Run& result, const std::string& column) {
  double sum = 0;
  for (const test::CsvRow& row : result.flows) sum += std::stod(row.at(column));
  return sum;
}

const std::string kIncast = kPlainLinks + R"(
  traffic.incast = { pattern = "incast", senders = 4, size = "2MB" }
)";

}  // namespace

TEST(FlowColumns, ShareOutTheSwitchesMarks) {
  for (const char* more :
       {"",
        "traffic.reads = { pattern = 'flows', op = 'read', flows = [{ src = 0, dst = 5, size = "
        "'1MB' }] }",
        "traffic.job = { pattern = 'all_reduce', algorithm = 'ring', size = '1MB' }"}) {
    const test::Run marked = run(kIncast + more);
    EXPECT_GT(marked["ecn.marks"], 100);
    EXPECT_EQ(sum_of(marked, "marks"), marked["ecn.marks"]);
  }
}

TEST(FlowColumns, CountEveryMarkOfAFlowThatDoesNotFinish) {
  const test::Run marked = run(kPlainLinks + R"(
    stop = "100us"
    hca.congestion = "none"
    switch.ecn = { kmin = "1B", kmax = "1B" }
    traffic.incast = { pattern = "incast", senders = 2, size = "1GB" })");
  // Packets arrive for 98 us, after two cables of 1 us. All but the first few are marked.
  EXPECT_NEAR(sum_of(marked, "marks"), 98'000 / kPacketNs, 5);
}

TEST(FlowColumns, ShareOutTheRepeats) {
  for (const char* protocol : {"roce", "ultra_ethernet"}) {
    const test::Run lossy = run(R"(
      link.loss = 0.01
      hca.ack_timeout = "50us"
      traffic.incast = { pattern = "incast", senders = 4, size = "2MB" })",
                                {std::string("fabric.protocol=") + protocol});
    EXPECT_GT(lossy["retransmits.packets"], 10);
    EXPECT_EQ(sum_of(lossy, "repeats"), lossy["retransmits.packets"]);
  }
}

TEST(FlowColumns, GiveEachMessageOfAQueuePairItsOwnRepeats) {
  const std::string toml = R"(
    link.loss = 0.02
    hca.ack_timeout = "50us"
    traffic.test = { pattern = "bandwidth", size = "8KiB", iterations = 100, outstanding = 32 })";
  const test::Run lossy = run(toml);
  EXPECT_EQ(sum_of(lossy, "repeats"), lossy["retransmits.packets"]);
  for (std::size_t row = 0; row < lossy.flows.size(); row += 11) {
    EXPECT_EQ(explained(toml, "--flow " + lossy.flows[row].at("flow")).json["repeats"],
              std::stoi(lossy.flows[row].at("repeats")));
  }
}

/// A sender that is never paused and has its own port is either sending or throttled, until its
/// last packet.
TEST(FlowColumns, GiveTheTimeThatASenderCouldHaveUsed) {
  for (const char* scheme : {"dcqcn", "hpcc"}) {
    const test::Run slowed =
        run(kIncast + "switch.buffer.size = '64MiB'", {std::string("hca.congestion=") + scheme});
    ASSERT_EQ(slowed["pfc.pauses"], 0);
    for (const test::CsvRow& row : slowed.flows) {
      const double lost_ns = std::stod(row.at("fct_ns")) - std::stod(row.at("best_fct_ns"));
      EXPECT_NEAR(std::stod(row.at("throttled_ns")), lost_ns, 0.05 * lost_ns) << scheme;
    }
  }
}

TEST(FlowColumns, TakeNoOtherWaitForThrottling) {
  EXPECT_EQ(sum_of(run(kIncast, {"hca.congestion=none"}), "throttled_ns"), 0);
  const test::Run unready = run(kPlainFabric + R"(
    hca.receive_queue = 1
    hca.repost_delay = "300us"
    traffic.test = { pattern = "bandwidth", op = "send", size = "1000B", iterations = 2 })");
  EXPECT_GT(unready["retransmits.not_ready"], 0);
  EXPECT_EQ(sum_of(unready, "throttled_ns"), 0);
}

TEST(FlowColumns, AreEmptyWhereTheyAreNotKnown) {
  const auto cells_of = [](const std::string& toml) {
    const Workspace workspace;
    workspace.write("s.toml", toml);
    workspace.shell("weft run s.toml --out out");
    const test::CsvRow row = workspace.read_csv("out/flows.csv").at(0);
    return row.at("marks") + "," + row.at("repeats") + "," + row.at("throttled_ns");
  };
  const std::string traffic = "traffic.t = { pattern = 'incast', senders = 1, size = 100";
  EXPECT_EQ(cells_of(traffic + " }"), "0,0,0.000");
  EXPECT_EQ(cells_of(traffic + ", op = 'read' }"), "0,,");
  EXPECT_EQ(cells_of(traffic + ", transport = 'uc' }"), ",0,0.000");
  EXPECT_EQ(cells_of(traffic + " }\nfidelity = 'flow'"), ",,");
}

}  // namespace weft
