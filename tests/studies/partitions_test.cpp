// A fabric that is divided into partitions, against the same fabric in one partition.

#include <regex>

#include <weft/regression/random_scenario.hpp>

#include "support/same_files.hpp"

namespace weft {
namespace {

void expect_same_when_cut(const std::string& toml, int partitions, const std::string& options = "",
                          const Workspace& workspace = {}) {
  SCOPED_TRACE(toml);
  workspace.write("fabric.toml", toml);
  expect_same_however_run(workspace, "weft run fabric.toml " + options,
                          {fmt::format("--partitions {}", partitions)});
}

std::string refusal_of_cut(const std::string& toml, const std::string& options = "") {
  const Workspace workspace;
  workspace.write("s.toml", toml + "\ntraffic.t = { pattern = 'incast', size = 100 }");
  const auto outcome = workspace.shell("weft run s.toml --partitions 2 " + options);
  EXPECT_EQ(outcome.exit_status, 2);
  return outcome.err;
}

}  // namespace

TEST(Partitions, WriteTheSameFilesOnRandomScenarios) {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    const Workspace workspace;
    const RandomScenario scenario(seed);
    scenario.write_into(workspace.path());
    // A link of zero length gives no lookahead, so such a fabric cannot be divided.
    const std::string toml = std::regex_replace(scenario.toml, std::regex("\"0m\""), "\"1m\"");
    expect_same_when_cut(toml, seed % 4 == 0 ? 5 : 2, "", workspace);
  }
}

TEST(Partitions, WriteTheSameTracesOfHostsThatAreApart) {
  expect_same_when_cut(R"(
    fabric.topology = "leaf_spine"
    hca = { preset = "connectx7", ack_timeout = "50us" }
    link = { loss = 0.002, check = true }
    stop = "80us"
    traffic.busy = { pattern = "uniform", load = 1, size = "8KiB" }
    traffic.reads = { pattern = "permutation", size = "64KiB", op = "read", verify = true }
    fault.cut = { kind = "link_down", link = ["leaf0", "spine0"], start = "9us", duration = "20us", reroute_delay = "1us" }
    fault.slow = { kind = "link_degrade", link = ["leaf1", "spine0"], start = "12.3us" })",
                       3, "--sample 1us --trace leaf1");
}

TEST(Partitions, BreakATreeAlike) {
  expect_same_when_cut(R"(
    fabric = { protocol = "infiniband", topology = "leaf_spine" }
    hca = { ack_timeout = "20us", retries = 1 }
    traffic.sum = { pattern = "all_reduce", algorithm = "sharp", size = "1MiB" }
    fault.cut = { kind = "link_down", link = ["leaf0", "spine0"], start = "9us", duration = "60us", reroute_delay = "1ms" })",
                       3);
}

TEST(Partitions, MayOutnumberTheDevices) {
  expect_same_when_cut("fabric.hosts = 3\ntraffic.t = { pattern = 'incast', size = '100KB' }", 16);
}

TEST(Partitions, AreRefusedIfFewerThanTheThreads) {
  EXPECT_THAT(refusal_of_cut("", "--threads 3"), HasSubstr("each thread needs a partition"));
}

TEST(Partitions, AreRefusedWhereNoneCouldRunAhead) {
  EXPECT_THAT(refusal_of_cut("link.length = '0m'"), HasSubstr("a link has no latency"));
}

}  // namespace weft
