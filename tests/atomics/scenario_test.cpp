// Atomics in scenarios, through the program.

#include <weft/base/detail/text.hpp>
#include <weft/hca/pcie.hpp>

#include "support/same_files.hpp"

namespace weft {
namespace {

const std::string kCounter = R"(
  fabric.hosts = 5
  traffic.t = { pattern = "incast", op = "fetch_add", atomics = 50 }
)";

const std::string kSprayedAndLossy = R"(
  fabric = { topology = "leaf_spine", leaves = 2, spines = 3, hosts_per_leaf = 3 }
  link.loss = 0.02
  switch.routing.policy = "spray"
  hca = { ack_timeout = "60us", retries = 100 }
  traffic.t = { pattern = "incast", op = "fetch_add", atomics = 60 }
  traffic.other = { pattern = "shift", offset = 3, size = "40KiB" }
)";

void expect_each_once(const test::Run& result, int atomics) {
  EXPECT_EQ(result["traffic.t.flows.completed"], atomics);
  EXPECT_EQ(result["atomics.executed"], atomics);
  EXPECT_EQ(result["atomics.counter_sum"] + result["atomics.failed_compares"], atomics);
  EXPECT_EQ(result["data.checked_bytes"], 8 * atomics);
  EXPECT_EQ(result["atomics.wrong_values"], 0);
  EXPECT_GE(result["slowdown.min"], 1);
}

TEST(Atomics, AreInTheSummary) {
  EXPECT_THAT(run(kCounter).out, HasSubstr("200 executed, 0 failed compares, 0 repeated requests"));
}

TEST(Atomics, ReturnEachValueOnceUnderLossAndRepeats) {
  for (const std::string recovery : {"go_back_n", "selective"}) {
    for (const std::string preset : {"ideal", "connectx7"}) {
      for (const std::string operation : {"fetch_add", "compare_swap"}) {
        SCOPED_TRACE(fmt::format("{} {} {}", recovery, preset, operation));
        const test::Run result =
            run(kSprayedAndLossy,
                {"hca.recovery=" + recovery, "hca.preset=" + preset, "traffic.t.op=" + operation});
        expect_each_once(result, 300);
        EXPECT_GT(result["atomics.repeated"], 0);
        EXPECT_EQ(result["atomics.failed_compares"] > 0, operation == "compare_swap");
      }
    }
  }
}

TEST(Atomics, AreNotExecutedAgainByTimeoutsThatComeTooSoon) {
  for (const std::string recovery : {"go_back_n", "selective"}) {
    const test::Run result =
        run(kCounter, {"hca.recovery=" + recovery, "hca.pcie.read_latency=1us",
                       "hca.ack_timeout=2us", "hca.retries=1000", "traffic.t.atomics_posted=2"});
    expect_each_once(result, 200);
    EXPECT_EQ(result["drops.total"], 0);
    // Each atomic waits 8 us. Its sender hears nothing for 4 us of that, and so times out.
    EXPECT_GE(result["atomics.repeated"], 150);
  }
}

TEST(Atomics, ThatFailMayHaveBeenExecutedAndAreNoFault) {
  Workspace space;
  space.write("s.toml", kCounter);
  space.shell("weft run s.toml --out out --set link.loss=0.1 --set hca.retries=0");
  const test::Run result = space.results_in("out");
  EXPECT_GT(result["flows.failed"], 0);
  EXPECT_GT(result["atomics.counter_sum"], result["flows.completed"]);
  EXPECT_EQ(result["atomics.wrong_values"], 0);
}

/// The time that one more atomic adds. The difference of two runs cancels their start and end.
double ns_per_atomic(std::vector<std::string> keys) {
  const double short_ns = run(kCounter, keys)["time.end_ns"];
  keys.emplace_back("traffic.t.atomics=100");
  return (run(kCounter, keys)["time.end_ns"] - short_ns) / (4 * 50);
}

TEST(AtomicRate, OnOneAddressFollowsFromThePcieRoundTrip) {
  struct Pcie {
    int generation, lanes, read_ns, request_ns;
  };
  for (const Pcie& pcie :
       {Pcie{3, 1, 200, 0}, Pcie{3, 8, 350, 0}, Pcie{5, 16, 900, 40}, Pcie{6, 2, 100, 0}}) {
    // An atomic has three PCIe packets: a read request of 16 B, a completion of 12 + 8 B and a
    // write of 16 + 8 B. Before generation 6, which uses flits, the link layer adds 8 B to each.
    const double bits = 8 * (16 + 20 + 24 + (pcie.generation < 6 ? 3 * 8 : 0));
    const double tlps_ns = 1e9 * bits / PcieConfig{pcie.generation, pcie.lanes}.usable_rate();
    EXPECT_NEAR(ns_per_atomic({fmt::format("hca.pcie.generation={}", pcie.generation),
                               fmt::format("hca.pcie.lanes={}", pcie.lanes),
                               fmt::format("hca.pcie.read_latency={}ns", pcie.read_ns),
                               fmt::format("hca.pcie.request_latency={}ns", pcie.request_ns)}),
                pcie.request_ns + pcie.read_ns + tlps_ns, 0.01)
        << pcie.generation << " x" << pcie.lanes;
  }
}

TEST(AtomicRate, GrowsWithTheAddressesUntilTheTagsRunOut) {
  const std::string slow = "hca.pcie.read_latency=1us";
  EXPECT_NEAR(ns_per_atomic({slow, "traffic.t.addresses=2"}), 1000.0 / 2, 5);
  EXPECT_NEAR(ns_per_atomic({slow, "traffic.t.addresses=5"}), 1000.0 / 5, 10);
  EXPECT_NEAR(ns_per_atomic({slow, "traffic.t.addresses=5", "hca.pcie.tags=2"}), 1000.0 / 2, 5);
  EXPECT_NEAR(ns_per_atomic({"hca.memory=gpu_direct", "hca.gpu.read_latency=2us"}), 2000, 0.01);
}

TEST(AtomicRate, NamesTheLockAsTheBottleneck) {
  EXPECT_THAT(run(kCounter, {"hca.preset=connectx7"}).findings_of("bottleneck"),
              HasSubstr("host0: the lock on an address"));
}

const std::string kCable = R"(
  fabric.topology = "direct"
  link = { rate = "100Gbps", delay = "1us" }
  traffic.t = { pattern = "latency", op = "fetch_add", iterations = 20 }
)";

TEST(Atomics, TakeTheTimeOfTheirHeaders) {
  // The base transport header and the ICRC are 16 B. InfiniBand adds 10 B, and RoCEv2 46 B.
  for (const auto& [protocol, lower_bytes] : {std::pair("infiniband", 10), std::pair("roce", 46)}) {
    const test::Run result = run(kCable, {fmt::format("fabric.protocol={}", protocol)});
    const double wire_ns = 0.08 * (2 * (lower_bytes + 16) + 28 + 4 + 8);
    // Ethernet adds 20 B of preamble and gap to each frame. On InfiniBand the reply waits behind a
    // 6 B credit update, which the best time does not include.
    const double best_ns = 2000 + wire_ns + (lower_bytes == 46 ? 0.08 * 2 * 20 : 0);
    EXPECT_NEAR(result["fct.min_ns"], best_ns + (lower_bytes == 46 ? 0 : 0.08 * 6), 0.01);
    EXPECT_NEAR(result["fct.min_ns"] / result["slowdown.min"], best_ns, 0.01);
  }
}

TEST(Atomics, KeepToTheLimitOnOutstandingReads) {
  const test::Run result = run(kCable, {"traffic.t.pattern=bandwidth", "traffic.t.iterations=200",
                                        "hca.outstanding_reads=4", "traffic.t.op=compare_swap"});
  EXPECT_NEAR(result.tables.at("t").front().at("message_rate_mpps"), 4 / 2.016, 0.01);
  // With only one host, every compare finds the value that it expects.
  EXPECT_EQ(result["atomics.counter_sum"], 200);
}

TEST(Atomics, RunInEveryPatternOfMessagesAndShareTheirCounters) {
  const test::Run result = run(R"(
    fabric.hosts = 4
    stop = "20us"
    [traffic]
    a = { pattern = "incast", op = "compare_swap" }
    b = { pattern = "flows", op = "fetch_add", atomics = 3, flows = [{ src = 1, dst = 0 }, { src = 1, dst = 0, start = "5us" }] }
    c = { pattern = "permutation", op = "fetch_add", size = "8B" }
    d = { pattern = "uniform", op = "fetch_add", load = 0.001, addresses = 3 }
  )");
  EXPECT_EQ(result["traffic.a.flows.completed"], 3);
  EXPECT_EQ(result["traffic.b.flows.completed"], 6);
  EXPECT_EQ(result["traffic.c.flows.completed"], 4);
  EXPECT_GT(result["traffic.d.flows.completed"], 10);
  EXPECT_EQ(result["data.checked_bytes"], 8 * result["flows.completed"]);
}

TEST(Atomics, GiveTheSameFilesInPartitions) {
  const Workspace space;
  space.write("s.toml", kSprayedAndLossy);
  expect_same_however_run(
      space, "weft run s.toml --set hca.preset=connectx7 --set traffic.t.op=compare_swap",
      {"--partitions 2", "--threads 2"});
}

TEST(Atomics, AreExplainedByTheirWaitForTheLock) {
  const Workspace space;
  space.write("s.toml", kCounter);
  const auto outcome =
      space.shell("weft explain s.toml --set hca.pcie.read_latency=1us --flow 150");
  EXPECT_THAT(outcome.out, HasSubstr("executing the atomic")) << outcome.err;
}

TEST(Atomics, AreRefusedWithTheReason) {
  const Workspace space;
  space.write("s.toml", kCounter);
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"traffic.t.size=16B", "acts on 8 B"},
      {"traffic.t.transport=uc", "only a reliable connection"},
      {"traffic.t.transport=ud", "only a reliable connection"},
      {"traffic.t.segments=2", "cannot be scattered"},
      {"traffic.t.inline=8B", "has no effect"},
      {"traffic.t.op=read --set traffic.t.addresses=2", "has no effect"},
      {"traffic.t.pattern=all_reduce", "collectives write or send"},
      {"link.mtu=8", "do not fit"},
      {"fabric.protocol=ultra_ethernet", "Ultra Ethernet has no atomics"},
      {"fidelity=flow", "atomics need packets"}};
  for (const auto& [assignment, reason] : refusals) {
    const auto outcome = space.shell("weft check s.toml --set " + assignment);
    EXPECT_EQ(outcome.exit_status, 2) << assignment;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
}

TEST(Atomics, AreDecodedByTshark) {
  const Workspace space;
  space.write("s.toml", kCable + R"(
    traffic.u = { pattern = "latency", op = "compare_swap", iterations = 3, start = "1ms" })");
  const auto outcome =
      space.shell("weft run s.toml --set traffic.t.iterations=2 --out out --capture host0");
  ASSERT_EQ(outcome.exit_status, 0) << outcome.err;
  EXPECT_THAT(space.tshark("_ws.malformed"), testing::IsEmpty());
  // The first compare-and-swap expects 0 but finds 2. The next two succeed.
  EXPECT_THAT(
      space.tshark("infiniband.atomiceth",
                   "-e infiniband.bth.opcode -e infiniband.atomiceth.swapdt "
                   "-e infiniband.atomiceth.cmpdt"),
      ElementsAre("20", "1", "0", "20", "1", "0", "19", "1", "0", "19", "3", "2", "19", "4", "3"));
  EXPECT_THAT(space.tshark("infiniband.bth.opcode == 18", "-e infiniband.atomicacketh.origremdt"),
              ElementsAre("0", "1", "2", "2", "3"));
}

}  // namespace
}  // namespace weft
