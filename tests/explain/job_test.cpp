// `weft explain` along a job's critical path.

#include "explain/explaining.hpp"

namespace weft {
namespace {

const std::string kRing = kPlainFabric + R"(
  fabric = { topology = "leaf_spine", leaves = 2, spines = 1, hosts_per_leaf = 3 }
  traffic.job = { pattern = "all_reduce", algorithm = "ring", ranks = [0, 1, 3, 4], size = "4MB" }
)";

}  // namespace

TEST(ExplainJob, FindsLittleLostByARingThatIsAlone) {
  const Explained alone = explained(kRing);
  EXPECT_TRUE(alone.json["flow"].is_null());
  EXPECT_GT(alone.best_ns(), 6000 * kPacketNs);  // each rank sends 2 (n - 1) / n of the buffer
  EXPECT_LT(alone.lost_ns(), 0.05 * alone.best_ns());
}

TEST(ExplainJob, GivesAChainOfMessagesFromStartToEnd) {
  const Explained ring = explained(kRing, "--set traffic.job.size=4000B");
  const auto& legs = ring.json["critical_path"];
  ASSERT_EQ(legs.size(), 6);  // 2 (n - 1) steps
  EXPECT_EQ(legs.front()["start_ns"], 0);
  EXPECT_EQ(legs.back()["end_ns"], ring.fct_ns());
  for (std::size_t next = 1; next < legs.size(); ++next) {
    const auto& leg = legs[next - 1];
    EXPECT_EQ(legs[next]["start_ns"], leg["end_ns"]);
    EXPECT_EQ(legs[next]["src"], leg["until"] == "received" ? leg["dst"] : leg["src"]);
  }
}

TEST(ExplainJob, BlamesTheOneLinkThatItShares) {
  const double alone_ns = explained(kRing).fct_ns();
  const Explained shared = explained(kRing + R"(
    traffic.other = { pattern = "flows", flows = [{ src = 2, dst = 5, size = "3MB" }] })",
                                     "--traffic job");
  EXPECT_NEAR(shared.fct_ns() - alone_ns, 3000 * kPacketNs, 150 * kPacketNs);
  EXPECT_NEAR(shared.ns("queueing", "leaf0 port 3"), 3000 * kPacketNs, 300 * kPacketNs);
  EXPECT_EQ(shared.json["causes"][0]["behind"][0]["traffic"], "other");
}

TEST(ExplainJob, ExcusesItsOwnDataOnlyAtTheRateThatWasPlanned) {
  for (const char* pattern : {"all_reduce", "all_to_all"}) {
    const std::string job =
        kPlainFabric + fmt::format("traffic.job = {{ pattern = '{}', size = '4MB' }}\n", pattern);
    const Explained slow =
        explained(job + "fault.slow = { kind = 'link_degrade', host = 3, rate = '25Gbps' }");
    const double cost_ns = slow.fct_ns() - explained(job).fct_ns();
    EXPECT_NEAR(slow.ns("path", "host3") + slow.ns("path", "switch0 port 3"), cost_ns,
                0.1 * cost_ns)
        << pattern;
  }
}

TEST(ExplainJob, LeavesItTheTimeThatItsDataNeeds) {
  const Explained slow =
      explained(kRing + "fault.slow = { kind = 'slow_host', host = 3, rate = '25Gbps' }");
  EXPECT_GT(slow.lost_ns(), slow.best_ns());
  EXPECT_GT(slow.best_ns(), 0.95 * 6000 * kPacketNs);
}

TEST(ExplainJob, GoesThroughAStraggler) {
  const Explained late =
      explained(kRing, "--set 'traffic.job.stragglers=[2]' --set traffic.job.straggler_delay=5ms");
  EXPECT_EQ(late.json["critical_path"][0]["src"], 3);
  EXPECT_EQ(late.json["critical_path"][0]["start_ns"], 5e6);
  EXPECT_LT(late.lost_ns(), 50'000);
}

TEST(ExplainJob, GoesThroughTheSlowMemberOfATree) {
  const Explained tree = explained(R"(
    fabric = { protocol = "infiniband", topology = "leaf_spine" }
    traffic.job = { pattern = "all_reduce", algorithm = "sharp", size = "4MiB", ranks = [0, 1, 4, 5] }
    traffic.other = { pattern = "flows", flows = [{ src = 1, dst = 9, size = "4MiB" }] })",
                                   "--traffic job");
  EXPECT_GT(tree.ns("queueing", "host1 port 0"), 0.8 * tree.lost_ns());
  EXPECT_GT(tree.lost_ns(), 0.4 * tree.fct_ns());
}

/// Rank 0 is computing while a message to it is delayed, so that delay costs the job nothing.
TEST(ExplainJob, LeavesOutWhatComputingHides) {
  const Workspace workspace;
  workspace.write("job.goal", R"(
    num_ranks 2
    rank 0 {
      recv 1000000b from 1
      work: calc 1000000
      out: send 1000b to 1
      out requires work
    }
    rank 1 {
      send 1000000b to 0
      recv 1000b from 0
    })");
  workspace.write("s.toml", kPlainFabric + R"(
    traffic.job = { pattern = "file", file = "job.goal" }
    traffic.other = { pattern = "flows", flows = [{ src = 2, dst = 0, size = "1MB" }] })");
  const Explained hidden = explain_in(workspace, "s.toml --traffic job");
  ASSERT_EQ(hidden.json["critical_path"].size(), 1);
  EXPECT_EQ(hidden.json["critical_path"][0]["start_ns"], 1e6);
  EXPECT_LT(hidden.lost_ns(), 1);
}

TEST(ExplainJob, LaysALostPacketOfAnEarlierMessageWhereItWasDropped) {
  const Explained lossy = explained(kRing + R"(
    hca.ack_timeout = "30us"
    fault.errors = { kind = "link_errors", host = 1, bit_error_rate = 1e-6 })");
  EXPECT_GT(lossy.ns("repeats", "host1 port 0") + lossy.ns("repeats", "leaf0 port 1"),
            0.9 * lossy.ns("repeats"));
  EXPECT_EQ(lossy.json["causes"][0]["why"], "a link corrupted them");
  EXPECT_NEAR(lossy.best_ns(), 6000 * kPacketNs, 120 * kPacketNs);
}

TEST(ExplainJob, FollowsAJobThatStaysInItsServer) {
  const Explained inside = explained(R"(
    fabric = { topology = "rail", servers = 2 }
    traffic.job = { pattern = "all_reduce", ranks = [0, 1, 2, 3], size = "1MiB" })");
  EXPECT_EQ(inside.lost_ns(), 0);
  EXPECT_TRUE(inside.json["critical_path"].at(0).at("flows").empty());
}

}  // namespace weft
