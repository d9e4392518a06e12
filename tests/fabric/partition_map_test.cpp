// How a fabric is divided into partitions.

#include <weft/fabric/partition_map.hpp>
#include <weft/harness/run_plan.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// Eight pods of 16 hosts, 4 leaves and 4 aggregation switches, under 16 cores.
RunPlan eight_pods(const std::string& more = "") {
  return RunPlan(
      Scenario::parse("fabric = { topology = 'fat_tree', radix = 8 }\n"
                      "link.delay = '10ns'\nswitch.preset = 'ideal'\n" +
                      more));
}

/// Counts the links between partitions, by the kind of device at their upper end.
std::map<std::string, int> cuts_by_tier(const Topology& topology, const PartitionMap& map) {
  std::map<std::string, int> cuts;
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const std::string& name = topology.node(node).name;
    for (const Topology::Link& link : topology.node(node).ports) {
      if (link.peer < node && map.of(link.peer) != map.of(node))
        ++cuts[name.substr(0, name.find_first_of("0123456789"))];
    }
  }
  return cuts;
}

}  // namespace

/// Each of the 16 cores shares a partition with two pods, so its links to the six others are cut.
TEST(PartitionMap, KeepsPodsWholeAndSharesOutTheCores) {
  const RunPlan plan = eight_pods();
  const PartitionMap map(plan.fabric, {/*count=*/4, /*threads=*/4, /*may_spread_hosts=*/true});
  EXPECT_THAT(cuts_by_tier(plan.fabric.topology, map), ElementsAre(testing::Pair("core", 16 * 6)));
  std::vector<int> nodes(4);
  for (NodeId node = 0; node < plan.fabric.topology.node_count(); ++node) ++nodes[map.of(node)];
  EXPECT_THAT(nodes, testing::Each(2 * (16 + 8) + 4));
}

TEST(PartitionMap, SharesOutTheHostsThatHaveTraffic) {
  CutRequest request{2, 2, true};
  request.host_loads.resize(128);
  std::fill_n(request.host_loads.begin(), 32, 1e6);
  const PartitionMap map(eight_pods().fabric, request);
  EXPECT_EQ(map.hosts_in(0).size(), 16);
}

TEST(PartitionMap, CutsLongCablesIfThatBalances) {
  const RunPlan plan = eight_pods("override.far = { match = 'core*', link.delay = '500ns' }");
  const PartitionMap by_pods(plan.fabric, {4, 4, true});
  EXPECT_EQ(by_pods.lookahead_ps(), 10 * kNanosecond);
  EXPECT_EQ(by_pods.window_ps(), 500 * kNanosecond);
  EXPECT_EQ(by_pods.notice_latency_ps(0, 15), 10 * kNanosecond);
  EXPECT_EQ(by_pods.notice_latency_ps(0, 16), 500 * kNanosecond);
  // Eight pods cannot keep 16 threads busy, so the pods are divided and their 10 ns links are cut.
  EXPECT_EQ(PartitionMap(plan.fabric, {16, 16, true}).window_ps(), 10 * kNanosecond);
  EXPECT_EQ(PartitionMap(plan.fabric, {4, 4, true, /*has_signals=*/true}).window_ps(),
            10 * kNanosecond);
}

TEST(PartitionMap, PutsWhatNeedsTheKernelsThreadInTheFirstPartition) {
  RunPlan plan = eight_pods("server.gpus = 8");
  plan.fabric.keep_in_order(100);
  const PartitionMap map(plan.fabric, {4, 4, true});
  for (HostId host = 96; host < 104; ++host) EXPECT_EQ(map.of(host), 0) << "its server stays whole";
  EXPECT_NE(map.of(95), 0);
  EXPECT_EQ(PartitionMap(plan.fabric, {4, 4, false}).hosts_in(0).size(), 128);
}

}  // namespace weft
