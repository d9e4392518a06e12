// Collectives on the hosts, and training, through the program.

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/number_format.hpp>
#include <weft/base/random.hpp>

#include "traffic/jobs.hpp"

namespace weft {
namespace {

/// A link carries 100 B per nanosecond. Headers are negligible, and only the cables add delay.
const std::string kIdealSwitch = R"(
  fabric = { topology = "single_switch", hosts = 16 }
  link = { rate = "800Gbps", delay = "500ns", overhead = "1B" }
  switch.preset = "ideal"
  hca.congestion = "none"
  [traffic.job]
  pattern = "all_reduce"
)";

const std::string kServers = R"(
  fabric = { protocol = "infiniband", topology = "rail", servers = 4, gpus_per_server = 4 }
  [traffic.job]
  pattern = "all_reduce"
  size = "1MiB"
)";

}  // namespace

TEST(Collectives, EachAlgorithmMovesItsClosedFormByteCount) {
  constexpr double kSize = 240'000;
  for (const int n : {2, 5, 8, 12}) {
    const int rounds = static_cast<int>(std::log2(n));
    const int core = 1 << rounds;
    const int extra = n - core;
    const std::vector<std::pair<std::string, double>> buffers_moved{
        {"algorithm=ring", 2 * (n - 1)},
        {"algorithm=tree", 2 * (n - 1)},
        {"algorithm=halving_doubling", 2 * (core - 1) + 2 * extra},
        {"algorithm=recursive_doubling", core * rounds + 2 * extra},
        {"algorithm=sharp", n},
        {"pattern=all_gather", n - 1},
        {"pattern=reduce_scatter", n - 1},
        {"pattern=all_gather algorithm=halving_doubling", core - 1 + extra + 1.0 * extra / n},
        {"pattern=reduce_scatter algorithm=halving_doubling", core - 1 + extra + 1.0 * extra / n},
        {"pattern=all_to_all", n - 1},
        {"pattern=broadcast", n - 1},
        {"pattern=broadcast algorithm=tree", n - 1}};
    for (const auto& [keys, buffers] : buffers_moved) {
      const auto result = run_job(
          kIdealSwitch, fmt::format("{} ranks={} size={} chunk=8KiB verify=true", keys, n, kSize));
      double in_flows = 0;
      for (const auto& flow : result.flows) in_flows += std::stod(flow.at("size_bytes"));
      EXPECT_NEAR(in_flows, buffers * kSize, 0.5) << keys << " on " << n;
      EXPECT_EQ(result["traffic.job.sent_bytes"], in_flows);
      EXPECT_EQ(result["data.checked_bytes"],
                kSize * (keys.find("scatter") == std::string::npos ? n : 1));
      EXPECT_EQ(result.exit_status, 0) << keys << " on " << n;
    }
  }
}

TEST(Collectives, LargeBuffersReachWhatTheLinksAllow) {
  const std::vector<std::pair<std::string, double>> ceilings{
      {"algorithm=ring", 100.0 * 16 / 30},
      {"algorithm=halving_doubling", 100.0 * 16 / 30},
      {"algorithm=tree", 50},
      {"algorithm=sharp", 100},
      {"pattern=all_gather", 100.0 * 16 / 15},
      {"pattern=all_to_all", 100.0 * 16 / 15},
      {"pattern=broadcast", 100}};
  for (const auto& [keys, ceiling] : ceilings) {
    const auto result = run_job(kIdealSwitch, keys + " size=32MiB");
    EXPECT_LE(result["traffic.job.algbw_gbytes_per_s"], ceiling) << keys;
    EXPECT_GE(result["traffic.job.algbw_gbytes_per_s"], 0.85 * ceiling) << keys;
    EXPECT_LE(result["traffic.job.wirebw_gbytes_per_s"], 100) << keys;
  }
}

TEST(Collectives, SmallMessagesTakeOneFlightForEachStep) {
  for (const int n : {2, 4, 16}) {
    const auto steps = [&](const std::string& keys) {
      return run_job(kIdealSwitch, fmt::format("{} ranks={}", keys, n))["traffic.job.time_ns"] /
             1000;
    };
    EXPECT_NEAR(steps("size=4"), 2 * (n - 1), 0.01);
    EXPECT_NEAR(steps("size=4 algorithm=halving_doubling"), 2 * std::log2(n), 0.01);
    EXPECT_NEAR(steps("pattern=barrier"), std::log2(n), 0.01);
    EXPECT_NEAR(steps("pattern=barrier algorithm=sharp"), 1, 0.01);
  }
}

TEST(Collectives, ABarrierWaitsForItsLastRank) {
  for (const char* algorithm :
       {"ring", "tree", "halving_doubling", "recursive_doubling", "sharp"}) {
    const auto result = run_job(
        kIdealSwitch,
        fmt::format("pattern=barrier ranks=7 stragglers=[4] straggler_delay=1ms algorithm={}",
                    algorithm));
    EXPECT_NEAR(result["traffic.job.time_ns"], 1'007'000, 6'100) << algorithm;
  }
}

TEST(Collectives, AnyShapeTypeAndOperatorGivesEveryRankItsResult) {
  const std::vector<std::string> calls{"algorithm=sharp",
                                       "algorithm=sharp",
                                       "algorithm=ring",
                                       "algorithm=tree",
                                       "algorithm=halving_doubling",
                                       "algorithm=recursive_doubling",
                                       "pattern=reduce_scatter",
                                       "pattern=reduce_scatter algorithm=halving_doubling"};
  const std::vector<std::string> fabrics{
      R"("fat_tree", radix = 4)",
      R"("rail", servers = 4, gpus_per_server = 3, servers_per_leaf = 2)",
      R"("leaf_spine", leaves = 3, hosts_per_leaf = 5)",
      R"("dragonfly", switches_per_group = 2, global_links = 1)"};
  for (std::uint64_t seed = 1; seed <= 120; ++seed) {
    Random random(seed, "case");
    const auto pick = [&](const auto& choices) { return choices[random.below(choices.size())]; };
    std::vector<std::uint64_t> hosts{11, random.below(5), 5 + random.below(3)};
    for (std::uint64_t host = 8; host < 11; ++host) {
      if (random.chance(0.5)) hosts.push_back(host);
    }
    const NumberFormat format = pick(kNumberFormats);
    const std::uint64_t elements = 12 + random.below(std::uint64_t{1} << random.below(15));
    std::string keys = pick(calls);
    const bool scatters = keys.find("scatter") != std::string::npos;
    const bool takes_all = random.chance(0.5);
    const std::uint64_t ranks = takes_all ? 12 : hosts.size();
    keys += fmt::format(
        " type={} operator={} size={} chunk={} stragglers=[{}] straggler_delay={}ns ranks={}",
        format.name, kOperatorNames[random.below(format.is_float() ? 3 : 6)],
        elements * format.bytes, 500 + random.below(9000), random.below(ranks), random.below(5000),
        takes_all ? "12" : fmt::format("[{}]", fmt::join(hosts, ",")));
    const auto result = run_job(
        fmt::format(R"(
      seed = {}
      fabric = {{ protocol = "infiniband", topology = {} }}
      link = {{ mtu = 1024, loss = {} }}
      hca = {{ ack_timeout = "50us", retries = 50 }}
      switch.reduction.memory = {}
      traffic.job = {{ pattern = "all_reduce", verify = true }})",
                    seed, pick(fabrics), random.chance(0.5) ? 0.02 : 0, 1024 << random.below(8)),
        keys);
    EXPECT_EQ(result.exit_status, 0) << "seed " << seed << ": " << keys;
    const std::uint64_t block_bytes = format.bytes * (elements / ranks);
    EXPECT_EQ(result["data.checked_bytes"],
              ranks * (scatters ? block_bytes - (block_bytes < 16 ? 0 : block_bytes % 16)
                                : format.bytes * elements))
        << keys;
    EXPECT_EQ(result["traffic.job.fallbacks"], 0);
  }
}

TEST(Collectives, AListOfSizesPrintsNcclTestsTable) {
  const Workspace space;
  space.write("s.toml", kIdealSwitch + R"(size = ["1KiB", "1MiB"])");
  EXPECT_THAT(
      space.shell("weft run s.toml").out,
      testing::ContainsRegex(
          "size\\(B\\) +count +type +redop +root +time\\(us\\) +algbw\\(GB/s\\) +busbw\\(GB/s\\) "
          "+wirebw\\(GB/s\\)\n +1024 +256 +float32 +sum +-1 .*\n +1048576 +262144 "));
  const auto row = run(kIdealSwitch).tables.at("job").at(0);
  EXPECT_DOUBLE_EQ(row.at("algbw_gbytes_per_s"), 1048.576 / row.at("time_us"));
  EXPECT_DOUBLE_EQ(row.at("busbw_gbytes_per_s"), row.at("algbw_gbytes_per_s") * 30 / 16);
}

TEST(Collectives, WhatCannotBeDoneIsRefused) {
  EXPECT_THAT(refusal_of(kIdealSwitch, "operator = 'xor'"), HasSubstr("integer type"));
  EXPECT_THAT(refusal_of(kIdealSwitch, "ranks = [1, 2, 1]"), HasSubstr("listed twice"));
  EXPECT_THAT(refusal_of(kIdealSwitch, "ranks = 17"), HasSubstr("host 16 does not exist"));
  EXPECT_THAT(refusal_of(kIdealSwitch, "hierarchical = true"), HasSubstr("server.gpus"));
  EXPECT_THAT(refusal_of(kIdealSwitch, "transport = 'uc'"), HasSubstr("reliable"));
  EXPECT_THAT(refusal_of("", "traffic.a = { pattern = 'all_to_all', algorithm = 'tree' }"),
              HasSubstr("no all_to_all by tree"));
  EXPECT_THAT(refusal_of("fabric.topology = 'direct'\n",
                         "traffic.a = { pattern = 'barrier', algorithm = 'sharp' }"),
              HasSubstr("needs a switch"));
  EXPECT_THAT(refusal_of("server.nvlink.rate = '1Tbps'", ""), HasSubstr("no NVLink"));
}

TEST(Servers, AHierarchicalAllReduceKeepsToNvlinkAndTheRails) {
  constexpr double kSize = 1 << 20;
  const auto result = run_job(kServers, "verify=true");
  EXPECT_EQ(result["nvlink.bytes"], 4 * 2 * 3 * kSize);
  EXPECT_EQ(result["traffic.job.sent_bytes"], 2 * 3 * kSize);
  EXPECT_EQ(result.port("spine0", 0, "PortRcvPkts"), 0);
  EXPECT_EQ(result.exit_status, 0);
  EXPECT_EQ(run_job(kServers, "algorithm=sharp")["reduction.trees"], 4);
}

TEST(Servers, AFlatRingUsesEveryAdapter) {
  const auto result = run_job(kServers, "hierarchical=false size=64MiB");
  EXPECT_NEAR(result["traffic.job.busbw_gbytes_per_s"], 4 * 49, 4 * 2);
  // The last server has three adapters for four channels, so one of them carries two.
  EXPECT_NEAR(run_job(kServers, "ranks=15 size=32MiB")["traffic.job.busbw_gbytes_per_s"], 2 * 49,
              4);
}

TEST(Collectives, BlocksAreRoundedDownTo16Bytes) {
  for (const std::string pattern : {"all_gather", "reduce_scatter", "all_to_all"}) {
    EXPECT_EQ(run_job(kIdealSwitch, "ranks=3 size=1000 pattern=" + pattern)
                  .tables.at("job")
                  .at(0)
                  .at("size_bytes"),
              3 * 320);
  }
}

TEST(Collectives, AnAllToAllMissesOnceForEachPeer) {
  const auto result = run_job(kIdealSwitch, "pattern=all_to_all size=[64KiB,64KiB,64KiB]",
                              {"hca.cache.queue_pairs=15"});
  EXPECT_EQ(result["hca.cache_misses"], 16 * 15);
}

TEST(Servers, AnAllToAllUsesNvlinkAndTheAdaptersTogether) {
  // A block of 2 MB goes to 3 peers at 12.5 GB/s by NVLink, and to 12 at 49.7 GB/s by the adapter.
  for (const std::string ranks : {"all", "[0,4,8,12,1,5,9,13,2,6,10,14,3,7,11,15]"}) {
    const auto result = run_job(kServers, "pattern=all_to_all size=32MB ranks=" + ranks,
                                {"server.nvlink.rate=100Gbps", "fabric.spines=16"});
    EXPECT_NEAR(result["traffic.job.time_ns"], 12 * 2e6 / 49.68 + 15e3, 15e3) << ranks;
  }
  for (const std::string ranks : {"13", "[9,0,5,1,2,15]", "3"}) {
    const auto result =
        run_job(kServers, "pattern=all_to_all size=1248KiB verify=true ranks=" + ranks);
    EXPECT_EQ(result["data.checked_bytes"],
              1248 * 1024 * (ranks.size() > 2 ? 6 : std::stoi(ranks)));
  }
}

TEST(Training, AJobThatLosesALinkSaysThatItFailed) {
  const auto result = run_failing(
      kIdealSwitch, {"traffic.job.pattern=training", "fault.f={kind=\"link_down\",host=3}"});
  EXPECT_THAT(split(result.out, '\n').front(), HasSubstr(": failed at"));
}

TEST(Servers, NvlinkHasItsRateAndLatency) {
  // One block each way, twice: 2 x (512 KiB at 100 GB/s + 3 us).
  const auto result = run_job(kServers, "ranks=2 channels=1 chunk=1MiB",
                              {"server.nvlink.rate=800Gbps", "server.nvlink.latency=3us"});
  EXPECT_NEAR(result["traffic.job.time_ns"], 2 * (5242.88 + 3000), 0.01);
  EXPECT_EQ(result["flows.total"], 0);
}

TEST(Training, OnlyTheLastBucketIsExposedWhileTheOthersHide) {
  // A bucket of 1 MB takes 10 us to send and 1 us in flight. The next bucket is ready 100 us later,
  // so only the last bucket's 11 us are exposed.
  const auto result = run_job(kIdealSwitch,
                              "pattern=training algorithm=sharp compute=800us backward_share=0.5 "
                              "size=4MB buckets=4 steps=3 cost_per_hour=2");
  EXPECT_NEAR(result["traffic.job.exposed_ns"], 11'000, 60);
  EXPECT_NEAR(result["traffic.job.step_ns"], 811'000, 60);
  EXPECT_NEAR(result["traffic.job.gpu_utilisation"], 800.0 / 811, 1e-4);
  EXPECT_NEAR(result["traffic.job.idle_cost_per_hour"], 16 * 2 * 11.0 / 811, 0.003);
  EXPECT_NEAR(result["traffic.job.latency.p99_ns"], 541, 1);
}

TEST(Training, SlowCollectivesQueueBehindEachOther) {
  const auto result = run_job(
      kIdealSwitch, "pattern=training algorithm=sharp compute=4us backward_share=1 size=4MB");
  EXPECT_NEAR(result["traffic.job.step_ns"], 1'000 + 4 * 11'000, 240);
}

TEST(Training, EveryoneWaitsForAStraggler) {
  const std::string keys = "pattern=training algorithm=sharp compute=1ms size=16 steps=2 ";
  const auto result = run_job(kIdealSwitch, keys + "stragglers=[3] straggler_delay=160us");
  EXPECT_NEAR(result["traffic.job.step_ns"], 1'161'000, 5);
  EXPECT_NEAR(result["traffic.job.exposed_ns"], 1'000 + 160'000 * 15 / 16.0, 5);
  // A step waits for its slowest rank. The maximum of 16 uniform values from 0 to 1 has a mean of
  // 16/17.
  EXPECT_NEAR(run_job(kIdealSwitch, keys + "jitter=0.1 steps=200")["traffic.job.step_ns"],
              1'001'000 + 100'000 * 16 / 17.0, 1'500);
}

}  // namespace weft
