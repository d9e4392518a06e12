// A scenario gives one result, whichever command runs it.

#include <weft/regression/random_scenario.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

void expect_same_by_every_route(const Workspace& space, const std::string& file,
                                const std::string& options = "") {
  SCOPED_TRACE(space.read(file) + options);
  // The range of `weft size` has one value, the scenario's own, so it repeats the same run.
  const test::Outcome outcome = space.shell(fmt::format(
      "weft run {0} {1} --out direct && weft run direct/scenario.toml --out resolved && "
      "weft sweep {0} {1} --out swept && "
      "weft size {0} {1} --find hca.retries --from 1000 --to 1000 --out sized",
      file, options));
  ASSERT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  const std::map<std::string, double> metrics = space.results_in("direct").metrics;
  EXPECT_EQ(space.results_in("resolved").metrics, metrics);
  EXPECT_EQ(space.read("resolved/scenario.toml"), space.read("direct/scenario.toml"));
  EXPECT_EQ(space.results_in("sized/passing").metrics, metrics);
  const test::CsvRow row = space.read_csv("swept/results.csv").at(0);
  for (const auto& [name, value] : metrics) EXPECT_EQ(std::stod(row.at(name)), value) << name;
}

const std::string kTwoLeaves = R"(
  fabric = { topology = "leaf_spine", leaves = 2, hosts_per_leaf = 2 }
  hca.retries = 1000
  traffic.t = { pattern = "shift", offset = 2, size = "300KB" }
  expect.status = "completed"
)";

}  // namespace

TEST(SameResult, OnRandomScenariosWithOverrides) {
  for (std::uint64_t seed = 1, tried = 0; tried < 60; ++seed) {
    const RandomScenario scenario(seed);
    if (scenario.toml.find("override.") == std::string::npos) continue;
    const Workspace space;
    scenario.write_into(space.path());
    expect_same_by_every_route(space, scenario.name + ".toml");
    ++tried;
  }
}

TEST(SameResult, WhenAnOverrideNeedsAKeyThatIsIdleElsewhere) {
  const Workspace space;
  space.write("s.toml", kTwoLeaves + R"(
    switch.routing = { policy = "adaptive", quantum = "1MiB" }
    override.first = { match = "leaf0", switch.routing.policy = "adaptive" })");
  expect_same_by_every_route(space, "s.toml", "--set switch.routing.policy=ecmp");
}

TEST(SameResult, WhenAnOverridesPresetLeavesADefaultIdle) {
  const Workspace space;
  space.write("s.toml", kTwoLeaves + R"(
    hca.preset = "connectx6"
    override.first = { match = "host0", hca.preset = "ideal", link.delay = "1us" })");
  expect_same_by_every_route(space, "s.toml");
}

TEST(SameResult, InAFolderWhoseNameIsNotUtf8) {
  const Workspace space;
  space.write("caf\xE9 50%41/sizes", "100 0\n9000 1\n");
  space.write("caf\xE9 50%41/s.toml", R"(
    traffic.t = { pattern = "poisson", cdf = "sizes", count = 20 }
    expect.status = "completed")");
  ASSERT_EQ(space.shell("weft run caf*/s.toml --out first").exit_status, 0);
  expect_same_by_every_route(space, "first/scenario.toml");
  EXPECT_EQ(space.results_in("first").metrics, space.results_in("direct").metrics);
}

}  // namespace weft
