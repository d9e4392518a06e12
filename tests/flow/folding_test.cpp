// Collectives and training steps at flow level, without NCCL. The flow level folds all the messages
// of a collective into one stream.

#include "levels.hpp"

namespace weft {
namespace {

using test::flows_over_packets;
using test::run_at;
using test::run_flows;

const std::string kAdaptiveLeaves = R"(
  fabric = { protocol = "infiniband", topology = "leaf_spine", leaves = 4, spines = 4, hosts_per_leaf = 4 }
  switch.routing.policy = "adaptive"
)";
const std::string kFourServers = R"(
  fabric = { protocol = "infiniband", topology = "rail", servers = 4, gpus_per_server = 4 }
  switch.routing.policy = "adaptive"
)";

std::string collective_of(const std::string& pattern, const std::string& algorithm,
                          const std::string& size) {
  return fmt::format("traffic.t = {{ pattern = '{}', algorithm = '{}', size = '{}' }}\n", pattern,
                     algorithm, size);
}

TEST(Folding, MakesOneFlowOfTheSameBytesInNearlyTheSameTime) {
  const std::vector<std::pair<std::string, std::string>> calls{
      {"all_reduce", "ring"}, {"all_reduce", "tree"},     {"all_reduce", "sharp"},
      {"all_gather", "ring"}, {"reduce_scatter", "ring"}, {"broadcast", "ring"},
      {"broadcast", "tree"}};
  for (const std::string& fabric : {kAdaptiveLeaves, kFourServers}) {
    for (const auto& [pattern, algorithm] : calls) {
      // With this size, the last slice is short and the ranks' blocks are unequal.
      const std::string toml = fabric + collective_of(pattern, algorithm, "40000004B");
      const auto flows = run_flows(toml);
      const auto packets = run_at("packet", toml);
      EXPECT_EQ(flows["flows.total"], 1) << toml;
      EXPECT_EQ(flows["traffic.t.sent_bytes"], packets["traffic.t.sent_bytes"]) << toml;
      EXPECT_EQ(flows["nvlink.bytes"], packets["nvlink.bytes"]) << toml;
      EXPECT_NEAR(flows["traffic.t.time_ns"] / packets["traffic.t.time_ns"], 1, 0.08) << toml;
      EXPECT_GE(flows["slowdown.min"], 1);
    }
  }
}

TEST(Folding, KeepsARingsWaitForItself) {
  // The ring has 2 x 63 steps. Each crosses two cables of 5 us, and its 1 KiB takes almost no time.
  const auto run = run_flows("fabric.hosts = 64\nlink.delay = '5us'\n" +
                             collective_of("all_reduce", "ring", "64KiB"));
  EXPECT_EQ(run["flows.total"], 1);
  EXPECT_NEAR(run["traffic.t.time_ns"] / (126 * 10'000), 1.02, 0.02);
  // With shorter cables, most of the wait overlaps with the sending of two slices.
  for (const char* length : {"2m", "100m"}) {
    EXPECT_NEAR(flows_over_packets("fabric = { protocol = 'infiniband', hosts = 32 }\n" +
                                       collective_of("all_reduce", "ring", "8MiB"),
                                   {std::string("link.length=") + length}),
                1, 0.05);
  }
}

TEST(Folding, LeavesAShortCallToItsMessages) {
  for (const char* algorithm : {"ring", "tree", "sharp", "recursive_doubling"}) {
    const std::string toml = kFourServers + collective_of("all_reduce", algorithm, "256KiB");
    EXPECT_EQ(flows_over_packets(toml, {}, "flows.total"), 1) << algorithm;
    EXPECT_NEAR(flows_over_packets(toml), 1, 0.1) << algorithm;
  }
}

TEST(Folding, SharesLinksWithOtherTrafficByTheConnection) {
  // The ring's two channels share host 0's link with one bulk flow, and get two thirds of 50 B/ns.
  // They carry 2 x 7/8 x 50 MB = 87.5 MB.
  const auto run = run_flows(
      "link.overhead = '1B'\n" + collective_of("all_reduce", "ring", "50MB") +
      "traffic.bulk = { pattern = 'flows', flows = [{ src = 0, dst = 5, size = '1GB' }] }");
  EXPECT_NEAR(run["traffic.t.time_ns"] / (87.5e6 / 50 * 1.5), 1, 0.01);
}

TEST(Folding, WaitsForAStraggler) {
  const std::string toml = kAdaptiveLeaves + collective_of("all_reduce", "ring", "16MiB");
  const auto late = run_flows(toml, {"traffic.t.stragglers=[3]", "traffic.t.straggler_delay=1ms"});
  EXPECT_NEAR(late["traffic.t.time_ns"] - run_flows(toml)["traffic.t.time_ns"], 1e6, 1);
}

TEST(Folding, ATreeIsCappedByItsEnginesWidthAndMemory) {
  const std::string toml = kAdaptiveLeaves + collective_of("all_reduce", "sharp", "16MiB");
  const auto narrow = run_flows(toml, {"switch.clock=1GHz", "switch.reduction.width=16B"});
  EXPECT_NEAR(narrow["traffic.t.algbw_gbytes_per_s"], 16, 0.1);
  EXPECT_THAT(narrow.findings_of("bottleneck"), HasSubstr("switch.reduction.width"));
  for (const char* key : {"switch.reduction.memory=64KiB", "switch.reduction.operations=1"}) {
    const std::vector<std::string> keys{key, "link.length=200m"};
    EXPECT_LT(run_flows(toml, keys)["traffic.t.algbw_gbytes_per_s"], 25) << key;
    EXPECT_NEAR(flows_over_packets(toml, keys), 1, 0.08) << key;
  }
}

TEST(Folding, ATreeMayHaveAllItsMembersInOneServer) {
  for (const char* size : {"16MiB", "500B"}) {
    const std::string toml =
        kAdaptiveLeaves + "server.gpus = 4\n" + collective_of("all_reduce", "sharp", size);
    EXPECT_NEAR(flows_over_packets(toml, {"traffic.t.ranks=3"}), 1, 0.08) << size;
  }
}

TEST(Folding, AJobThatLosesItsTreeFallsBack) {
  for (const char* size : {"16MiB", "4MiB"}) {  // as a stream, and as operands
    const std::string toml = kAdaptiveLeaves + collective_of("all_reduce", "sharp", size) +
                             "fault.f = { kind = 'link_down', link = ['leaf0', 'spine0'], start = "
                             "'50us', reroute_delay = '10us' }";
    const auto run = run_flows(toml);
    EXPECT_EQ(run["traffic.t.fallbacks"], 1);
    EXPECT_EQ(run["flows.completed"], run["flows.total"]);
    EXPECT_NEAR(flows_over_packets(toml), 1, 0.05);
  }
}

TEST(Folding, AJobWhoseStreamIsCutOffStops) {
  const auto run =
      run_at("flow",
             kAdaptiveLeaves + collective_of("all_reduce", "ring", "16MiB") +
                 "fault.f = { kind = 'link_down', link = ['leaf0', 'host1'], start = '50us' }",
             {}, Ending::kFails);
  EXPECT_EQ(run["flows.failed"], 1);
  EXPECT_THAT(run.findings_of("warning"), HasSubstr("ran out of retries"));
}

TEST(Folding, AnAllToAllsSlowRanksDoNotPileUpTheirSends) {
  // With full bisection, each host's 127 blocks of 256 KiB take 666 us, or 677 us with headers.
  const auto run =
      run_flows(kAdaptiveLeaves + "traffic.t = { pattern = 'all_to_all', size = '32MiB' }",
                {"fabric.leaves=8", "fabric.spines=16", "fabric.hosts_per_leaf=16"});
  EXPECT_EQ(run["flows.total"], 2 * 128 * 127);
  EXPECT_NEAR(run["traffic.t.time_ns"] / 677e3, 1.1, 0.1);
}

TEST(Rehearsal, GivesACallInAServerThePacketLevelsTime) {
  for (const char* library : {"none", "nccl"}) {
    for (const char* pattern : {"all_reduce", "all_to_all", "broadcast"}) {
      const std::string toml = fmt::format(
          "server.preset = 'h100'\ntraffic.t = {{ pattern = '{}', library = '{}', size = ['64KiB', "
          "'8MiB'] }}",
          pattern, library);
      EXPECT_NEAR(flows_over_packets(toml), 1, 1e-6) << toml;
      EXPECT_EQ(flows_over_packets(toml, {}, "nvlink.bytes"), 1) << toml;
    }
  }
}

TEST(Rehearsal, StandsForAnAllToAllThatIsMadeAgain) {
  const auto run = run_flows(
      kAdaptiveLeaves + "traffic.t = { pattern = 'all_to_all', size = ['2MiB', '2MiB', '2MiB'] }");
  EXPECT_EQ(run["flows.total"], 16 * 15 + 2);
  EXPECT_EQ(run["traffic.t.sent_bytes"], 3 * 15 * (2 << 20));
  const auto& rows = run.tables.at("t");
  EXPECT_NEAR(rows[2].at("time_us") / rows[0].at("time_us"), 1, 0.01);
}

TEST(FlowSteps, HaveThePacketLevelsTimeAndBytes) {
  const std::string toml = kFourServers + R"(
    traffic.t = { pattern = "llm", model = "mixtral_8x7b", layers = 2, width = 1024, heads = 8, feed_forward = 2048, vocabulary = 4096, sequence = 2048, batch = 16 })";
  for (const std::vector<std::string>& plan : std::vector<std::vector<std::string>>{
           {"traffic.t.parallel.tensor=4", "traffic.t.parallel.pipeline=2"},
           {"traffic.t.parallel.expert=8", "traffic.t.parallel.sharding=zero1"},
           {"traffic.t.parallel.context=8", "traffic.t.parallel.sharding=fsdp"}}) {
    const auto flows = run_flows(toml, plan);
    const auto packets = run_at("packet", toml, plan);
    EXPECT_NEAR(flows["traffic.t.step_ns"] / packets["traffic.t.step_ns"], 1, 0.05) << plan[0];
    for (const char* kind : {"tensor", "context", "expert", "data", "pipeline"}) {
      const std::string metric = fmt::format("traffic.t.moved.{}_bytes", kind);
      EXPECT_EQ(flows[metric], packets[metric]) << metric;
    }
  }
}

}  // namespace
}  // namespace weft
