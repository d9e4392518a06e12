// NCCL's calls as streams at flow level, against the packet level.

#include <set>

#include "levels.hpp"
#include "traffic/jobs.hpp"

namespace weft {
namespace {

/// With three servers, a tree has an inner server, and the link that closes a ring needs PXN
/// (sending through another GPU's adapter).
const std::string kFoldedServers = R"(
  fabric = { protocol = "infiniband", topology = "rail", servers = 3, gpus_per_server = 4 }
  link.rate = "NDR"
  server = { preset = "h100" }
  [traffic.job]
  library = "nccl"
)";

struct FoldCase {
  std::string keys;
  std::vector<std::string> others{};
  double tolerance = 0.05;
};

test::Run run_folded(const FoldCase& each) {
  std::vector<std::string> keys = each.others;
  for (const std::string& key : split_words(each.keys)) keys.push_back("traffic.job." + key);
  return test::run_flows(kFoldedServers, keys);
}

/// Runs a case at both levels, checks that their times and byte counts agree, and returns the flow
/// level's run.
test::Run folded_like_packets(const FoldCase& each) {
  SCOPED_TRACE(each.keys + " " + testing::PrintToString(each.others));
  const test::Run packets = run_job(kFoldedServers, each.keys, each.others);
  test::Run flows = run_folded(each);
  EXPECT_NEAR(flows["time.end_ns"] / packets["time.end_ns"], 1, each.tolerance);
  EXPECT_GT(packets["traffic.job.sent_bytes"], 0);
  for (const auto& [name, value] : packets.metrics) {
    if (name == "traffic.job.sent_bytes" || name.rfind("traffic.job.moved.", 0) == 0) {
      EXPECT_EQ(flows[name], value) << name;
    }
  }
  EXPECT_NEAR(flows["nvlink.bytes"], packets["nvlink.bytes"], 0.002 * packets["nvlink.bytes"]);
  return flows;
}

void expect_one_stream_like_packets(const std::vector<FoldCase>& cases) {
  for (const FoldCase& each : cases)
    EXPECT_EQ(folded_like_packets(each)["flows.total"], 1) << each.keys;
}

/// This size is not a multiple of any number of ranks, channels or slices.
const std::string kUnevenAllReduce = "pattern=all_reduce size=20000012 ";

}  // namespace

TEST(NcclFold, RingsAndTreesUnderEachProtocol) {
  for (const char* algorithm : {"ring", "tree"}) {
    const std::string keys = fmt::format("pattern=all_reduce algorithm={} ", algorithm);
    expect_one_stream_like_packets({{keys + "protocol=ll size=4000012"},
                                    {keys + "protocol=ll128 size=20000012"},
                                    {keys + "protocol=simple size=40000012"}});
  }
  expect_one_stream_like_packets(
      {{"pattern=all_gather size=20000016"}, {"pattern=broadcast size=8000012 protocol=ll"}});
}

TEST(NcclFold, ReductionsInSwitches) {
  expect_one_stream_like_packets({{kUnevenAllReduce + "algorithm=collnet_chain"},
                                  {kUnevenAllReduce + "algorithm=collnet_direct", {}, 0.1},
                                  {kUnevenAllReduce + "algorithm=nvls", {}, 0.1},
                                  {kUnevenAllReduce + "algorithm=nvls_tree", {}, 0.1},
                                  {"pattern=all_reduce size=256KiB algorithm=collnet_chain",
                                   {"switch.reduction.streaming=false"}}});
}

TEST(NcclFold, QueuePairsSharedAdaptersAndASlowProxy) {
  for (const char* other :
       {"nccl.queue_pairs=3", "server.gpus_per_adapter=2", "nccl.proxy_post=20us"}) {
    expect_one_stream_like_packets({{kUnevenAllReduce + "algorithm=ring", {other}},
                                    {"pattern=all_to_all size=48MiB", {other}}});
  }
}

/// The channels' slices start together on one link, and then drift apart.
TEST(NcclFold, TheChannelsOfOneRankAServer) {
  expect_one_stream_like_packets({{"pattern=all_reduce algorithm=ring protocol=ll128 size=32MiB",
                                   {"fabric.servers=8", "fabric.gpus_per_server=1"},
                                   0.1}});
}

/// Two connections leave each leaf, and the seed says whether they take the same spine.
TEST(NcclFold, ConnectionsCollideWhereThePacketLevelsDo) {
  std::set<bool> outcomes;
  for (int seed = 1; seed <= 24 && outcomes.size() < 2; ++seed) {
    const test::Run result = folded_like_packets(
        {"pattern=all_reduce algorithm=ring protocol=simple channels=1 size=16MiB ranks=[0,2,1,3]",
         {"fabric.protocol=roce", "fabric.servers=4", "fabric.servers_per_leaf=2",
          "fabric.gpus_per_server=1", "fabric.spines=2", "link.rate=50Gbps", "nccl.buffer=1MiB",
          fmt::format("seed={}", seed)},
         0.1});
    EXPECT_EQ(result["flows.total"], 1);
    // A rank sends 24 MiB, which takes 4 ms on a link of its own.
    outcomes.insert(result["time.end_ns"] > 6e6);
  }
  EXPECT_EQ(outcomes.size(), 2U);
}

TEST(NcclFold, AStepWithSendsAndUnevenAllToAlls) {
  const std::string step = "pattern=llm vocabulary=0 sequence=512 ";
  folded_like_packets(
      {step + "model=gpt3_175b layers=3 batch=4 parallel.tensor=4 parallel.pipeline=3"});
  folded_like_packets({step + "model=mixtral_8x7b layers=1 expert_skew=0.5 parallel.expert=8",
                       {"fabric.servers=2"}});
}

/// All three calls must be counted, or the term would appear to take only a third of the time.
TEST(NcclFold, TheBottleneckNamesTheTermThatSetsThePace) {
  for (const auto& [key, value] : {std::pair{"nccl.launch", "5ms"},
                                   {"nccl.proxy_post", "200us"},
                                   {"nccl.ll128.channel_rate", "1Gbps"},
                                   {"nccl.ll128.network_fence", "2ms"}}) {
    const test::Run result =
        run_folded({"pattern=all_reduce algorithm=ring protocol=ll128 size=[16MiB,16MiB,16MiB]",
                    {fmt::format("{}={}", key, value)}});
    EXPECT_EQ(result["flows.total"], 3);
    EXPECT_THAT(result.findings_of("bottleneck"),
                AllOf(HasSubstr(key), testing::Not(HasSubstr("offered load"))));
  }
}

}  // namespace weft
