// `library = "nccl"`, through the program. Expected times are sums of the [nccl] timing keys.

#include <map>
#include <set>

#include <fmt/format.h>

#include "traffic/jobs.hpp"

namespace weft {
namespace {

constexpr double kMebibyte = 1 << 20;

/// Four servers of four, each with an NVLink switch that reduces.
const std::string kNcclServers = R"(
  fabric = { topology = "rail", servers = 4, gpus_per_server = 4 }
  server.preset = "h100"
  [traffic.job]
  library = "nccl"
  pattern = "all_reduce"
  size = "3MiB"
)";

/// One server of four GPUs, whose NVLink takes almost no time. A channel copies 10 B per
/// nanosecond, and every other [nccl] time is zero unless a test sets it.
const std::string kRoundTerms = R"(
  fabric.hosts = 4
  server = { gpus = 4, nvlink = { rate = "1000Tbps", latency = "0ns" } }
  [nccl]
  launch = "0us"
  issue = "0us"
  peer = "0us"
  proxy_post = "0us"
  nvls_barrier = "0us"
  ll = { channel_rate = "80Gbps", nvlink_hop = "0us", network_hop = "0us" }
  simple = { channel_rate = "80Gbps", nvlink_fence = "0us", network_fence = "0us", nvlink_hop = "0us", network_hop = "0us" }
  [traffic.job]
  library = "nccl"
  pattern = "all_gather"
  algorithm = "ring"
  protocol = "simple"
  channels = 1
  size = 40000
)";

double time_ns_with(const std::string& keys, const std::vector<std::string>& others) {
  return run_job(kRoundTerms, keys, others)["traffic.job.time_ns"];
}

std::map<int, int> flows_by_size(const test::Run& result) {
  std::map<int, int> counts;
  for (const test::CsvRow& flow : result.flows) ++counts[std::stoi(flow.at("size_bytes"))];
  return counts;
}

bool keeps_to_rails(const test::Run& result) {
  return std::all_of(result.flows.begin(), result.flows.end(), [](const test::CsvRow& flow) {
    return std::stoi(flow.at("src")) % 4 == std::stoi(flow.at("dst")) % 4;
  });
}

}  // namespace

/// The counts are in multiples of the buffer's size, for N = 4 servers of g = 4 GPUs, so n = 16
/// ranks. N of a ring's n hops cross the network, as do N - 1 of a tree's n - 1 edges. For NVLS,
/// NVLink's count is the bytes that enter the NVLink switch.
TEST(Nccl, EachAlgorithmMovesItsClosedFormByteCount) {
  struct Case {
    const char* keys;
    double by_adapters;
    double by_nvlink;
  };
  for (const Case& each :
       {Case{"algorithm=ring protocol=simple", 30 * 4 / 16.0, 30 * 12 / 16.0},
        Case{"algorithm=tree protocol=simple", 2 * 3, 2 * 12},
        Case{"algorithm=collnet_chain", 4, 2 * 12}, Case{"algorithm=collnet_direct", 4, 2 * 12},
        Case{"algorithm=nvls", 4, 16 + 4}, Case{"algorithm=nvls_tree", 2 * 3, 16 + 4},
        Case{"pattern=all_gather protocol=simple", 15 * 4 / 16.0, 15 * 12 / 16.0},
        Case{"pattern=reduce_scatter protocol=simple", 15 * 4 / 16.0, 15 * 12 / 16.0},
        // Of a rank's 16 blocks, 3 go to GPUs in its own server and 12 go to other servers. 9 of
        // those 12 first cross NVLink to change rail.
        Case{"pattern=all_to_all", 12, 3 + 9}}) {
    const auto result = run_job(kNcclServers, each.keys);
    EXPECT_EQ(result["traffic.job.sent_bytes"], each.by_adapters * 3 * kMebibyte) << each.keys;
    EXPECT_EQ(result["nvlink.bytes"], each.by_nvlink * 3 * kMebibyte) << each.keys;
  }
  const auto chain = run_job(kNcclServers, "pattern=broadcast protocol=simple");
  EXPECT_GE(chain["traffic.job.sent_bytes"], 3 * 3 * kMebibyte);
  EXPECT_EQ(chain["traffic.job.sent_bytes"] + chain["nvlink.bytes"], 15 * 3 * kMebibyte);
}

/// Two ranks each send one block. The receiver first sends a 64 B clearance, which says where a
/// slice may go.
TEST(Nccl, PutsItsSlicesFlagsAndClearancesOnTheWire) {
  const auto sizes = [](const std::string& keys, std::vector<std::string> others = {}) {
    others.insert(others.end(), {"fabric.servers=2", "fabric.gpus_per_server=1"});
    return flows_by_size(run_job(kNcclServers, "pattern=all_gather channels=1 " + keys, others));
  };
  using Sizes = std::map<int, int>;
  EXPECT_EQ(sizes("protocol=simple size=8MiB"), (Sizes{{64, 8}, {1 << 20, 8}}));
  EXPECT_EQ(sizes("protocol=ll size=128KiB"), (Sizes{{64, 4}, {65'536, 4}}));
  EXPECT_EQ(sizes("protocol=ll128 size=2304000"), (Sizes{{64, 4}, {614'400, 4}}));
  EXPECT_EQ(sizes("protocol=simple size=8MiB", {"nccl.buffer=1MiB"}),
            (Sizes{{64, 32}, {1 << 18, 32}}));
  EXPECT_EQ(sizes("protocol=simple size=8MiB", {"nccl.queue_pairs=4"}),
            (Sizes{{64, 8}, {1 << 18, 32}}));
  EXPECT_EQ(sizes("protocol=simple size=8MiB", {"fabric.protocol=infiniband"}),
            (Sizes{{1, 8}, {64, 8}, {1 << 20, 8}}));
  EXPECT_EQ(sizes("protocol=ll size=4KiB", {"fabric.protocol=infiniband"}),
            (Sizes{{64, 2}, {4096, 2}}));
}

/// A block of 10,000 B takes 1 us. It is copied in three steps and read in a fourth.
TEST(Nccl, ARingTakesTheSumOfItsTerms) {
  EXPECT_NEAR(time_ns_with("", {}), 4000, 1);
  EXPECT_NEAR(time_ns_with("", {"nccl.launch=7us"}), 7000 + 4000, 1);
  EXPECT_NEAR(time_ns_with("", {"nccl.simple.nvlink_hop=2us"}), 4000 + 3 * 2000, 1);
  EXPECT_NEAR(time_ns_with("", {"nccl.simple.nvlink_fence=3us"}), 4000 + 3 * 3000, 1);
  EXPECT_NEAR(time_ns_with("pattern=all_reduce", {}), 7000, 1);
  EXPECT_NEAR(time_ns_with("", {"nccl.issue=5us", "nccl.gpus_per_thread=4"}), 20'000, 1);
}

/// In a chain of four GPUs, the Simple protocol stores the whole slice at each of three hops. The
/// flags of LL let the data stream through.
TEST(Nccl, FlagsLetDataStreamAlongNvlink) {
  const std::vector<std::string> hops{"nccl.simple.nvlink_hop=100ns", "nccl.ll.nvlink_hop=100ns"};
  EXPECT_NEAR(time_ns_with("pattern=broadcast size=30000", hops), 4 * 3000 + 300, 1);
  EXPECT_NEAR(time_ns_with("pattern=broadcast size=30000 protocol=ll", hops), 3000 + 300, 1);
}

TEST(Nccl, ANetworkHopAddsItsFenceItsPostAndItsOwnTime) {
  const std::string apart = "fabric.hosts = 4\n" + kRoundTerms.substr(kRoundTerms.find("[nccl]"));
  const auto time_ns = [&](const std::string& key) {
    return run_job(apart, "", {"nccl.launch=10us", key})["traffic.job.time_ns"];
  };
  const double base_ns = time_ns("nccl.peer=0us");
  EXPECT_NEAR(time_ns("nccl.simple.network_fence=4us") - base_ns, 3 * 4000, 10);
  EXPECT_NEAR(time_ns("nccl.simple.network_hop=5us") - base_ns, 3 * 5000, 10);
  // A step's second slice is empty, but is posted after the first.
  EXPECT_GE(time_ns("nccl.proxy_post=20us"), 10'000 + 6 * 20'000);
  EXPECT_LE(time_ns("nccl.proxy_post=20us"), base_ns + 6 * 20'000);
}

/// The eight 512 KiB slots limit the sender. A slot is free again after a copy, a hop of 1 ms and a
/// read.
TEST(Nccl, ASenderWaitsForAFreeSlot) {
  const auto time_ns = [](int slices) {
    return time_ns_with(fmt::format("pattern=broadcast ranks=2 size={}", slices << 19),
                        {"nccl.simple.nvlink_hop=1ms"});
  };
  EXPECT_NEAR(time_ns(24) - time_ns(8), 2 * (1e6 + 2 * 52'428.8), 10);
}

/// A channel makes one copy at a time. A ring's rank sends 2 (n - 1) / n of the buffer, and a rank
/// in the middle of a chain sends it twice.
TEST(Nccl, ChannelsAreSerialEngines) {
  const auto slope_ns = [](const std::string& keys) {
    const auto result = run_job(kRoundTerms, "pattern=all_reduce size=[128MiB,256MiB] " + keys);
    return 1000 *
           (result.tables.at("job")[1].at("time_us") - result.tables.at("job")[0].at("time_us"));
  };
  constexpr double kOnceNs = 128 * kMebibyte / 10;
  EXPECT_NEAR(slope_ns(""), (1.5 + 0.25) * kOnceNs, 0.01 * kOnceNs);  // the last step only reads
  EXPECT_NEAR(slope_ns("channels=4"), 1.75 * kOnceNs / 4, 0.01 * kOnceNs);
  EXPECT_NEAR(slope_ns("algorithm=tree"), 2 * kOnceNs, 0.01 * kOnceNs);
}

/// Each GPU's link carries the buffer, and its own share once more.
TEST(Nccl, NvlsPutsTheBufferOnEachLinkOnce) {
  for (const int gpus : {4, 8, 72}) {
    const auto result = run_job(
        kNcclServers, "algorithm=nvls channels=4 size=[4GiB,8GiB]",
        {"fabric.servers=1", "server.preset=gb200", fmt::format("fabric.gpus_per_server={}", gpus),
         "server.nvlink.reduction_rate=400Gbps"});
    const auto& rows = result.tables.at("job");
    const double expected_us = 4096 * kMebibyte * (1 + 1.0 / gpus) / 50'000;
    EXPECT_NEAR(rows[1].at("time_us") - rows[0].at("time_us"), expected_us, 0.02 * expected_us)
        << gpus;
    EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("server.nvlink.reduction_rate"));
  }
}

/// The sizes are on either side of the steps in the measured sweeps of
/// docs/reference/validation.md.
TEST(Nccl, ChoosesAsMeasuredSweepsShow) {
  const auto chosen = [](const std::string& keys, const std::vector<std::string>& others) {
    const auto result = run_job(kNcclServers, keys, others);
    std::vector<std::string> methods = result.words.at("job.algorithm");
    for (std::size_t row = 0; row < methods.size(); ++row)
      methods[row] += " " + result.words.at("job.protocol")[row];
    return methods;
  };
  EXPECT_THAT(chosen("size=[1MiB,2MiB]", {"fabric.servers=1", "fabric.gpus_per_server=8"}),
              ElementsAre("ring ll", "nvls simple"));
  EXPECT_THAT(chosen("size=[8,16MiB]", {"fabric.servers=2", "fabric.gpus_per_server=8"}),
              ElementsAre("tree ll", "nvls_tree simple"));
  EXPECT_THAT(chosen("size=[64MiB]",
                     {"fabric.servers=1", "fabric.gpus_per_server=8", "server.preset=a100"}),
              ElementsAre("ring simple"));
  EXPECT_THAT(chosen("pattern=all_to_all size=[256KiB,1MiB]", {}),
              ElementsAre("pairwise ll", "pairwise simple"));
}

TEST(Nccl, ChoosesSharpOnlyIfItMay) {
  EXPECT_EQ(run_job(kNcclServers, "size=16MiB")["reduction.trees"], 0);
  EXPECT_EQ(run_job(kNcclServers, "size=16MiB", {"nccl.collnet=true"})["reduction.trees"], 4);
}

TEST(Nccl, SmallCallsTakeFewerChannels) {
  const auto rows =
      run_job(kNcclServers, "algorithm=tree protocol=simple size=[8,96KiB,4MiB]").tables.at("job");
  EXPECT_EQ(rows[0].at("channels"), 1);
  EXPECT_EQ(rows[1].at("channels"), 3);
  EXPECT_EQ(rows[2].at("channels"), 16);
}

TEST(Nccl, PxnKeepsEveryMessageOnItsRail) {
  for (const char* keys : {"pattern=all_to_all", "algorithm=ring"}) {
    EXPECT_TRUE(keeps_to_rails(run_job(kNcclServers, keys, {"fabric.servers=3"}))) << keys;
    EXPECT_FALSE(
        keeps_to_rails(run_job(kNcclServers, keys, {"fabric.servers=3", "nccl.pxn=false"})))
        << keys;
  }
}

TEST(Nccl, RingsAndTreesLoadEveryAdapterAlike) {
  for (const char* keys : {"algorithm=ring", "algorithm=nvls_tree", "algorithm=sharp"}) {
    std::map<std::string, double> bytes_by_host;
    for (const test::CsvRow& flow : run_job(kNcclServers, keys, {"fabric.servers=2"}).flows)
      bytes_by_host[flow.at("src")] += std::stod(flow.at("size_bytes"));
    ASSERT_EQ(bytes_by_host.size(), 8U) << keys;
    for (const auto& [host, bytes] : bytes_by_host)
      EXPECT_NEAR(bytes, bytes_by_host.at("0"), 0.01 * bytes) << keys;
  }
}

TEST(Nccl, TheBottleneckNamesEachTerm) {
  const auto limit = [](const std::string& keys, const std::string& assignment) {
    return run_job(kNcclServers, "size=512KiB " + keys, {assignment}).findings_of("bottleneck");
  };
  const std::string ring = "algorithm=ring protocol=simple";
  for (const std::string key :
       {"launch", "issue", "proxy_post", "simple.nvlink_hop", "simple.network_hop",
        "simple.nvlink_fence", "simple.network_fence"})
    EXPECT_THAT(limit(ring, "nccl." + key + "=5ms"), HasSubstr("(see nccl." + key + ")"));
  EXPECT_THAT(limit("protocol=ll", "nccl.ll.channel_rate=1Gbps"),
              HasSubstr("nccl.ll.channel_rate"));
  EXPECT_THAT(limit("algorithm=nvls_tree", "nccl.nvls_barrier=5ms"),
              HasSubstr("nccl.nvls_barrier"));
  EXPECT_THAT(limit("pattern=all_to_all", "nccl.peer=5ms"), HasSubstr("nccl.peer"));
}

/// Each of two hosts has a queue pair for the data of each of four channels, and one for
/// clearances.
TEST(Nccl, AnAllToAllKeepsItsQueuePairsFromSliceToSliceAndCallToCall) {
  const auto result =
      run_job(kNcclServers, "pattern=all_to_all size=[16MiB,16MiB]",
              {"fabric.servers=2", "fabric.gpus_per_server=1", "hca.preset=connectx7"});
  EXPECT_EQ(result["hca.cache_misses"], 2 * 2 * 4 * 2);  // each misses once at either end
}

TEST(Nccl, ALargeAllToAllOpensItsQueuePairsAgainForEachCall) {
  const auto result =
      run_job(kNcclServers, "pattern=all_to_all size=[68KiB,68KiB]", {"fabric.servers=17"});
  EXPECT_EQ(result["traffic.job.sent_bytes"], 2 * 68 * 64 * 1024);
  EXPECT_EQ(result["flows.completed"], 2 * 2 * 68 * 64);
}

TEST(Nccl, RefusesAnAlgorithmThatAWorkloadsCallsWouldAllPassOver) {
  EXPECT_THAT(refusal_of(R"(
    fabric.hosts = 8
    server.preset = "a100"
    [traffic.job]
    library = "nccl"
    pattern = "llm"
    model = "llama3_8b"
    parallel = { tensor = 4, pipeline = 2 }
  )",
                         "algorithm = 'nvls'"),
              HasSubstr("nvls needs an all-reduce"));
}

TEST(Nccl, FallsBackWhenItsTreesAreRefusedOrBreak) {
  const auto refused = run_job(kNcclServers, "algorithm=sharp", {"switch.reduction.trees=0"});
  EXPECT_EQ(refused["traffic.job.fallbacks"], 1);
  EXPECT_THAT(refused.words.at("job.algorithm"), ElementsAre(testing::Not(HasSubstr("collnet"))));
  const std::string cut =
      "fault.cut = { kind = 'link_down', link = ['leaf0', 'spine0'] }\n" + kNcclServers;
  for (const int start_us : {5, 15, 25}) {
    const auto broken = run_job(cut, "algorithm=sharp fallback=ring",
                                {"fabric.servers_per_leaf=2", "fabric.spines=2",
                                 fmt::format("fault.cut.start={}us", start_us)});
    EXPECT_EQ(broken["traffic.job.fallbacks"], 1) << start_us;
    EXPECT_THAT(broken.words.at("job.algorithm"), ElementsAre("ring")) << start_us;
  }
}

TEST(Nccl, ATreeThatCannotStreamTakesASliceInSmallOperations) {
  const auto result =
      run_job(kNcclServers, "algorithm=sharp size=64KiB",
              {"switch.reduction.streaming=false", "switch.reduction.low_latency_payload=256B"});
  EXPECT_EQ(flows_by_size(result), (std::map<int, int>{{256, 4 * 256}}));
}

TEST(Nccl, GivesTheSameFilesOnSeveralThreads) {
  const Workspace space;
  space.write("s.toml", "server.gpus_per_adapter = 2\n" +
                            kNcclServers.substr(0, kNcclServers.find("server.preset")) +
                            "server.preset = 'h100'\n" + R"(
    traffic.a = { library = "nccl", pattern = "all_reduce", size = ["8B", "300KiB", "8MiB"] }
    traffic.b = { library = "nccl", pattern = "all_to_all", size = "2MiB", stragglers = [3] }
    traffic.c = { library = "nccl", pattern = "training", size = "2MiB", compute = "50us", algorithm = "sharp" })");
  ASSERT_EQ(space.shell("weft run s.toml --threads 1 --out one").exit_status, 0);
  ASSERT_EQ(space.shell("weft run s.toml --threads 2 --partitions 3 --out cut").exit_status, 0);
  EXPECT_EQ(space.read("one/flows.csv"), space.read("cut/flows.csv"));
  EXPECT_EQ(space.results_in("one").metrics, space.results_in("cut").metrics);
}

TEST(Nccl, RefusesWhatItCannotDoOrWouldIgnore) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"verify = true", "moves no real values"},
      {"op = 'send'", "NCCL only writes"},
      {"algorithm = 'halving_doubling'", "has no \"halving_doubling\""},
      {"algorithm = 'nvls_tree'\nranks = 4", "nvls_tree needs an all-reduce between servers"},
      {"algorithm = 'nvls'\nprotocol = 'll'", "protocol has no effect"},
      {"chunk = '1MiB'", "chunk has no effect"},
      {"hierarchical = true", "hierarchical has no effect"}};
  for (const auto& [keys, cause] : cases)
    EXPECT_THAT(refusal_of(kNcclServers, keys), HasSubstr(cause));
  EXPECT_THAT(refusal_of("traffic.job = { pattern = 'all_reduce', algorithm = 'auto' }", ""),
              HasSubstr("has no \"auto\""));
  EXPECT_THAT(refusal_of("nccl.launch = '1us'\ntraffic.job.pattern = 'all_reduce'", ""),
              HasSubstr("nccl.launch has no effect while traffic.job.library is none"));
  EXPECT_THAT(
      refusal_of("traffic.job = { pattern = 'all_gather', library = 'nccl', algorithm = 'tree' }",
                 ""),
      HasSubstr("there is no all_gather by tree"));
}

TEST(Nccl, ItsTermsApplyIfAnyJobHasIt) {
  const auto result = run("nccl.launch = '1ms'\ntraffic.a.pattern = 'all_reduce'\n" + kNcclServers);
  EXPECT_GT(result["traffic.job.time_ns"], 1e6);
  EXPECT_LT(result["traffic.a.time_ns"], 1e6);
}

}  // namespace weft
