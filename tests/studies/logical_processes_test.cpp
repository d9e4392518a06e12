// Temporally decoupled switches, against the same fabric in strict time order.

#include <weft/harness/result_folder.hpp>
#include <weft/regression/random_scenario.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// Tracing a port with sc_trace forces strict time order.
[[noreturn]] void write_files_in_strict_order(const std::string& folder) {
  Testbench bench("bench", Scenario::load(folder + "/fabric.toml"));
  bench.mute_reports();
  bench.trace_ports(sc_core::sc_create_vcd_trace_file((folder + "/ports").c_str()), "host0");
  ResultFolder files(folder + "/strict", bench);
  files.finish(run_alone(bench), {});
  std::_Exit(EXIT_SUCCESS);
}

void expect_same_in_strict_order(const std::string& toml, const Workspace& workspace = {}) {
  SCOPED_TRACE(toml);
  workspace.write("fabric.toml", toml);
  const auto outcome = workspace.shell("weft run fabric.toml --out apart --threads 1");
  ASSERT_EQ(outcome.exit_status, 0) << outcome.err;
  // This runs in a child process, since a process can elaborate SystemC only once.
  ASSERT_EXIT(write_files_in_strict_order(workspace.path()), testing::ExitedWithCode(0), "");
  EXPECT_EQ(workspace.results_in("apart").metrics, workspace.results_in("strict").metrics);
  for (const std::string file : {"/flows.csv", "/ports.csv"})
    EXPECT_EQ(workspace.read("apart" + file), workspace.read("strict" + file));
}

}  // namespace

TEST(LogicalProcesses, GiveTheResultsOfStrictTimeOrder) {
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    const Workspace workspace;
    const RandomScenario scenario(seed);
    if (scenario.toml.find("fidelity = \"flow\"") != std::string::npos) continue;
    scenario.write_into(workspace.path());
    expect_same_in_strict_order(scenario.toml, workspace);
  }
}

TEST(LogicalProcesses, CatchUpWithFaultsInAFabricThatPrefetches) {
  expect_same_in_strict_order(R"(
    fabric = { protocol = "infiniband", topology = "fat_tree", radix = 10 }
    link.delay = "2us"
    switch.routing.policy = "adaptive"
    hca.ack_timeout = "200us"
    traffic.all = { pattern = "permutation", size = "64KiB" }
    fault.cut = { kind = "link_down", link = ["leaf0", "spine0"], start = "2.7us", reroute_delay = "1us" }
    fault.slow = { kind = "link_degrade", link = ["leaf1", "spine1"], start = "2.9us" })");
}

TEST(LogicalProcesses, CatchUpWithATreeThatBreaks) {
  expect_same_in_strict_order(R"(
    fabric = { protocol = "infiniband", topology = "leaf_spine" }
    link.delay = "2us"
    hca = { ack_timeout = "20us", retries = 1 }
    traffic.sum = { pattern = "all_reduce", algorithm = "sharp", size = "1MiB" }
    fault.cut = { kind = "link_down", link = ["leaf0", "spine0"], start = "9us", duration = "60us", reroute_delay = "1ms" })");
}

}  // namespace weft
