// A run on several threads, against the same run on one.

#include <weft/base/thread_pool.hpp>
#include <weft/regression/random_scenario.hpp>

#include "support/interrupted_run.hpp"
#include "support/same_files.hpp"

namespace weft {
namespace {

const std::vector<std::string> kThreadCounts{"--threads 2", "--threads 3", "--threads 8"};

/// Returns how many threads the last run had.
int expect_same_on_threads(const std::string& toml, const std::string& options = "",
                           const Workspace& workspace = {}) {
  SCOPED_TRACE(toml);
  workspace.write("s.toml", toml);
  expect_same_however_run(workspace, "weft run s.toml " + options, kThreadCounts);
  return threads_used_for(workspace, "cut");
}

int threads_by_default(const std::string& toml, const std::string& pattern = "shift") {
  const Workspace workspace;
  workspace.write("s.toml", toml + "\ntraffic.t = { size = 100, pattern = '" + pattern + "' }");
  workspace.shell("weft run s.toml --out out");
  return threads_used_for(workspace, "out");
}

const std::string kBusyFatTree = R"(
  fabric = { topology = "fat_tree", radix = 4 }
  hca.preset = "connectx7"
  traffic.busy = { pattern = "poisson", cdf = "sizes.txt", load = 0.9, count = 400 }
)";
const std::string kSizes = "1000 0\n100000 1\n";

}  // namespace

/// The environment variable RANDOM_SCENARIOS sets the number of scenarios.
TEST(Threads, WriteTheSameFilesOnRandomScenarios) {
  const char* count = std::getenv("RANDOM_SCENARIOS");
  for (std::uint64_t seed = 1; seed <= (count != nullptr ? std::stoul(count) : 150); ++seed) {
    const Workspace workspace;
    const RandomScenario scenario(1000 + seed);
    scenario.write_into(workspace.path());
    expect_same_on_threads(scenario.toml, "", workspace);
  }
}

TEST(Threads, WriteTheSameCaptureAndTraces) {
  for (const char* link : {"leaf2:3", "host5"}) {
    const Workspace workspace;
    workspace.write("sizes.txt", kSizes);
    EXPECT_EQ(expect_same_on_threads(kBusyFatTree + "stop = '12us'",
                                     fmt::format("--capture {} --trace leaf7 --sample 500ns", link),
                                     workspace),
              8);
    EXPECT_GT(workspace.read("cut/capture.pcap").size(), 100'000);
  }
}

/// A window is then as long as the delay of the cables to the cores, so the cables inside a pod may
/// have zero length.
TEST(Threads, WriteTheSameFilesWhereOnlyLongCablesAreCut) {
  for (const char* length : {"3m", "0m"}) {
    const Workspace workspace;
    workspace.write("sizes.txt", kSizes);
    EXPECT_EQ(
        expect_same_on_threads(kBusyFatTree + fmt::format(R"(
      link = {{ length = "{}", loss = 0.01 }}
      switch.preset = "ideal"
      override.far = {{ match = "core*", link.length = "400m" }})",
                                                          length),
                               "--set hca.preset=ideal --set hca.ack_timeout=30us", workspace),
        8);
  }
}

/// Most random jobs verify their data, which makes one thread run all the hosts. These jobs do not.
TEST(Threads, WriteTheSameFilesForJobs) {
  const std::string fabric = R"(
    fabric = { protocol = "infiniband", topology = "fat_tree", radix = 4 }
    hca = { preset = "connectx7", ack_timeout = "20us", retries = 2 }
    switch = { preset = "quantum2", reduction.trees = 1 }
    traffic.other = { pattern = "permutation", size = "300KB" }
  )";
  const std::string sharp =
      "traffic.a = { pattern = 'all_reduce', algorithm = 'sharp', size = '2MiB' }\n";
  const std::vector<std::pair<std::string, std::string>> jobs_and_outcomes{
      {"traffic.a = { pattern = 'all_reduce', algorithm = 'ring', size = [64, '8KiB', '1MiB'] }",
       "traffic.a.time_ns"},
      {"traffic.a = { pattern = 'training', size = '1MiB', compute = '5us', steps = 2, jitter = 1 "
       "}\n"
       "server.gpus = 2",
       "traffic.a.step_ns"},
      {sharp + "traffic.b = { pattern = 'all_reduce', algorithm = 'sharp', size = '1MiB', "
               "when_full = 'wait' }",
       "traffic.b.tree_wait_ns"},
      {sharp + "link.loss = 0.2", "traffic.a.fallbacks"},
      {sharp + "fault.cut = { kind = 'link_down', host = 9, start = '10us' }", "flows.failed"}};
  for (const auto& [jobs, outcome] : jobs_and_outcomes) {
    const Workspace workspace;
    EXPECT_EQ(expect_same_on_threads(fabric + jobs, "", workspace), 8);
    EXPECT_GT(workspace.results_in("cut")[outcome], 0) << outcome;
  }
}

/// The data arrives, and then the link fails before the acknowledgement. The flow therefore fails
/// while the ranks update their weights, but the ranks still reach the end of the job.
TEST(Threads, LetAJobEndAfterAFlowHasFailed) {
  const Workspace workspace;
  workspace.write("step.txt",
                  "HYBRID_TRANSFORMER model_parallel_NPU_group: 1 all_gpus: 2\n1\n"
                  "l -1 1000 NONE 0 1000 NONE 0 1000 ALLREDUCE 8 100000\n");
  expect_same_on_threads(R"(
    fabric = { protocol = "infiniband", topology = "leaf_spine", leaves = 2, spines = 1, hosts_per_leaf = 1 }
    hca = { ack_timeout = "10us", retries = 1 }
    fault.cut = { kind = "link_down", host = 1, start = "5450ns" }
    traffic.t = { pattern = "file", file = "step.txt" })",
                         "", workspace);
  EXPECT_GT(workspace.results_in("cut")["flows.failed"], 0);
  EXPECT_GT(workspace.results_in("cut")["traffic.t.step_ns"], 100'000);
}

TEST(Threads, FindTheSameStall) {
  const Workspace workspace;
  std::string ring = "10 5 10\n5 6 7 8 9\n";
  for (int host = 0; host < 5; ++host)
    ring += fmt::format("{0} {1} 100Gbps 100ns 0\n{1} {2} 100Gbps 100ns 0\n", host, 5 + host,
                        5 + (host + 1) % 5);
  workspace.write("ring.txt", ring);
  expect_same_on_threads(R"(
    fabric = { protocol = "infiniband", topology = "file", file = "ring.txt" }
    switch = { routing.policy = "ecmp", credits.lane_buffer = "5KB" }
    hca.ack_timeout = "1000s"
    traffic.t = { pattern = "shift", offset = 2, size = "64MiB" })",
                         "", workspace);
  EXPECT_EQ(workspace.results_in("cut").status, "stalled");
}

TEST(Threads, LeavePartialResultsWhenInterrupted) {
  const Workspace workspace;
  const auto result = interrupted_run(workspace, R"(
    stop = "100s"
    fabric.topology = "leaf_spine"
    traffic.t = { pattern = "uniform", size = "4KiB" })",
                                      "--threads 3");
  EXPECT_EQ(result.findings_of("violation"), "");
  EXPECT_EQ(threads_used_for(workspace, "out"), 3);
}

TEST(Threads, AreByDefaultOneForASmallFabricAndTheCoresThatHelpForALargeOne) {
  EXPECT_EQ(threads_by_default("fabric.topology = 'leaf_spine'"), 1);
  // 3,072 links are enough work for 16 threads.
  const std::string large = "fabric = { topology = 'fat_tree', radix = 16 }";
  EXPECT_EQ(threads_by_default(large), std::min(usable_cores(), 16));
  EXPECT_EQ(threads_by_default(large, "broadcast"), std::min(usable_cores(), 16));
  EXPECT_EQ(threads_by_default(large, "latency"), 1);
}

TEST(Threads, SayWhyARunHasOnlyOne) {
  const Workspace workspace;
  workspace.write("s.toml", "link.length = '0m'\ntraffic.t = { pattern = 'incast', size = 100 }");
  const auto outcome = workspace.shell("weft run s.toml --threads 2");
  EXPECT_EQ(outcome.exit_status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("one thread, because a link has no latency"));
}

}  // namespace weft
