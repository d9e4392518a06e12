// `weft optimize` on one machine. scripts/test-slurm tests it on a cluster.

#include <algorithm>

#include "support/testing.hpp"

namespace weft {
namespace {

/// Nine ports' headroom does not fit in the smallest memories.
const std::string kIncast = R"(
fabric.hosts = 9
link = { rate = "100Gbps", length = "5m" }
hca.jitter = "20ns"
traffic.a = { pattern = "incast", senders = 8, size = "200KB" }
expect.drops.total = 0
)";
const std::string kKeys =
    " s.toml --vary switch.buffer.size=64KiB,512KiB,1MiB,2MiB,8MiB,16MiB "
    "--vary switch.buffer.alpha=0.03,0.125,1 ";
const std::string kSearch = "weft optimize" + kKeys + "--minimize area.buffer_mm2 pfc.pauses ";

class OptimizeTest : public testing::Test, protected Workspace {
 protected:
  OptimizeTest() { write("s.toml", kIncast); }

  std::map<std::string, std::string> json_of(const std::string& command, int status = 0) const {
    const auto outcome = shell(command + " --json");
    EXPECT_EQ(outcome.exit_status, status) << outcome.err;
    return test::flatten_json(outcome.out);
  }

  void expect_refusal(const std::string& command, const std::string& message) const {
    const auto outcome = shell(command);
    EXPECT_EQ(outcome.exit_status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << command;
  }

  std::string results_in_folder(const std::string& folder) const {
    return shell("cd " + folder + "; cat optimize.json *.csv report.html front/*/*").out;
  }

  /// Starts a search of a range, and signals it once it has some results.
  int signalled(const std::string& signal) const {
    return shell(slower +
                 "--jobs 1 --out out & until [ $(find out -name '*.result' | wc -l) -ge 14 ]; "
                 "do sleep 0.01; done 2>/dev/null; kill -" +
                 signal + " $!; wait $!")
        .exit_status;
  }

  const std::string slower =
      kSearch + "--vary switch.ecn.kmin=10KB..1MB --set traffic.a.size=4MB --runs 36 ";
};

std::pair<double, double> figures_in(const test::CsvRow& row) {
  return {std::stod(row.at("area.buffer_mm2")), std::stod(row.at("pfc.pauses"))};
}

}  // namespace

TEST_F(OptimizeTest, GivesTheFrontOfTheWholeSweepWithScenariosThatRepeatIt) {
  shell("weft sweep" + kKeys + "--out sweep");
  std::set<std::pair<double, double>> passed;
  for (const auto& row : read_csv("sweep/results.csv")) {
    if (row.at("passed") == "true") passed.insert(figures_in(row));
  }
  std::set<std::pair<double, double>> expected;
  for (const auto& figures : passed) {
    if (expected.empty() || figures.second < expected.rbegin()->second) expected.insert(figures);
  }
  ASSERT_GT(expected.size(), 1);

  const auto outcome = shell(kSearch + "--out out");
  ASSERT_EQ(outcome.exit_status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("3 refused"));
  EXPECT_THAT(read("out/report.html"), HasSubstr("may be off twofold"));
  std::set<std::pair<double, double>> found;
  for (const auto& row : read_csv("out/designs.csv")) {
    EXPECT_EQ(row.at("status") == "refused", row.at("switch.buffer.size") == "64KiB");
    if (row.at("front") != "true") continue;
    found.insert(figures_in(row));
    const auto again = run(read("out/front/" + row.at("design") + "/scenario.toml"));
    EXPECT_EQ(again["fct.mean_ns"], std::stod(row.at("fct.mean_ns")));
  }
  EXPECT_EQ(found, expected);
  EXPECT_EQ(list("out/front").size(), expected.size());
  const auto fresh = read_csv("out/fresh_seeds.csv");
  ASSERT_EQ(fresh.size(), 3 * expected.size());
  for (std::size_t i = 0; i < fresh.size(); ++i)
    EXPECT_EQ(fresh[i].at("seed"), std::to_string(2 + i % 3));
}

// No link carries more than its rate, and headers take about 2% of it.
TEST_F(OptimizeTest, MaximizesWithinTheExpectations) {
  write("s.toml", R"(fabric.topology = "direct"
                     traffic.a = { pattern = "bandwidth", size = "1MB", iterations = 4 }
                     expect.goodput_gbps = { max = 300 })");
  auto json =
      json_of("weft optimize s.toml --vary link.rate=100G..800G:50G --maximize goodput_gbps");
  EXPECT_EQ(json["/front/0/settings/link.rate"], "300Gbps");
  EXPECT_EQ(json["/front/0/verdict"], "held");
  EXPECT_EQ(json.count("/front/1/design"), 0);
}

TEST_F(OptimizeTest, SaysWhichDesignsDidNotHoldUp) {
  write("sizes.txt", "1000 0\n100000 100\n");
  write("s.toml", R"(traffic.a = { pattern = "poisson", cdf = "sizes.txt", count = 5 })");
  const auto time_of = [&](int seed, const std::string& rate) {
    return run(read("s.toml"), {"seed=" + std::to_string(seed), "link.rate=" + rate})["fct.max_ns"];
  };
  // Find a seed such that the next seed draws much larger flows.
  int seed = 1;
  while (time_of(seed + 1, "100G") < 1.2 * time_of(seed, "100G")) ASSERT_LT(++seed, 50);
  const std::string search =
      "weft optimize s.toml --vary link.rate=100G,800G --seeds 1 --set seed=" +
      std::to_string(seed) + " --minimize fabric.bisection_gbps";

  auto json = json_of(search + " fct.max_ns");
  EXPECT_EQ(json["/front/0/verdict"], "worse");
  EXPECT_EQ(std::stod(json["/front/0/fresh_metrics/fct.max_ns/mean"]), time_of(seed + 1, "100G"));

  const std::string bound =
      " --set 'expect.fct.max_ns={max=" + std::to_string(time_of(seed, "100G") + 1) + "}'";
  EXPECT_THAT(shell(search + " fct.max_ns").out, HasSubstr("alone, which gives no interval"));
  json = json_of(search + bound);
  EXPECT_EQ(json["/rejected/0/settings/link.rate"], "100G");
  EXPECT_EQ(json["/front/0/settings/link.rate"], "800G");
  EXPECT_THAT(shell(search + bound).out,
              HasSubstr("failed: with seed " + std::to_string(seed + 1) + ", fct.max_ns is"));
}

TEST_F(OptimizeTest, GivesTheSameFilesWithOneJobTwoAndAfterAKill) {
  ASSERT_EQ(shell(slower + "--jobs 2 --out two").exit_status, 0);
  ASSERT_EQ(signalled("KILL"), 137);
  const std::string files = shell("ls -i out/points/*.result | tee before").out;
  EXPECT_THAT(shell(slower + "--jobs 1 --out out").err, HasSubstr("resumed"));
  EXPECT_EQ(results_in_folder("out"), results_in_folder("two"));
  EXPECT_EQ(list("out/points").size(), list("two/points").size());
  // A run that was repeated would have replaced its file.
  EXPECT_EQ(shell("ls -i $(awk '{ print $2 }' before)").out, files);
}

TEST_F(OptimizeTest, WritesWhatItHasWhenInterrupted) {
  EXPECT_EQ(signalled("TERM"), 130);
  EXPECT_EQ(test::flatten_json(read("out/optimize.json")).at("/finished"), "false");
  EXPECT_GE(read_csv("out/designs.csv").size(), 12);
}

TEST_F(OptimizeTest, KeepsAFolderForOneSearch) {
  ASSERT_EQ(shell(kSearch + "--runs 5 --out out").exit_status, 0);
  for (const char* change : {"--set link.length=6m", "--maximize goodput_gbps",
                             "--vary link.mtu=1024,2048", "--search-seed 2"})
    expect_refusal(kSearch + change + " --out out", "holds another search");

  // The same search with more runs continues in that folder, and removes the earlier front's files.
  write("out/front/99/scenario.toml", "");
  ASSERT_EQ(shell(kSearch + "--out out").exit_status, 0);
  ASSERT_EQ(shell(kSearch + "--out new").exit_status, 0);
  EXPECT_EQ(results_in_folder("out"), results_in_folder("new"));
  EXPECT_THAT(list("out/front"), testing::UnorderedElementsAreArray(list("new/front")));
}

TEST_F(OptimizeTest, NamesTheNearestMissWhenNothingPasses) {
  const auto outcome = shell(
      "weft optimize s.toml --vary link.rate=50G,200G,100G --set 'expect.goodput_gbps={min=900}' "
      "--minimize fct.max_ns --out out");
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.out, testing::StartsWith("No design that was tried meets the expectations"));
  EXPECT_THAT(outcome.out, HasSubstr("(link.rate=200G): goodput_gbps is"));
  EXPECT_EQ(read_csv("out/designs.csv").size(), 3);
  EXPECT_THAT(outcome.out, HasSubstr("the whole space of 3 designs"));
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("--runs")));
}

TEST_F(OptimizeTest, NamesAChoiceThatCouldNeverRun) {
  const std::string out = shell(
                              "weft optimize s.toml --set switch.buffer.size=64KiB "
                              "--vary switch.pfc.enabled=true,false --minimize fct.max_ns")
                              .out;
  EXPECT_THAT(out, HasSubstr("Every design with switch.pfc.enabled=true was refused"));
  EXPECT_THAT(out, testing::Not(HasSubstr("with switch.pfc.enabled=false")));
}

// Dynamic thresholds have 3 values of alpha, and push-out ignores alpha. ECN has 2 thresholds, or
// is off. That makes (3 + 1) x (2 + 1) = 12 distinct designs.
TEST_F(OptimizeTest, RunsADesignOnceWithoutItsIdleKeys) {
  const auto outcome = shell(
      "weft optimize s.toml --vary switch.buffer.alpha=0.03,0.125,1 --vary "
      "switch.ecn.kmin=9KB,90KB "
      "--vary switch.buffer.policy=dynamic,push_out --vary switch.ecn.enabled=true,false "
      "--minimize fct.max_ns --out out");
  EXPECT_THAT(outcome.out, HasSubstr("the whole space of 12 designs: 12 passed."));
  std::set<Texts> designs;
  for (const auto& row : read_csv("out/designs.csv")) {
    const std::string& alpha = row.at("switch.buffer.alpha");
    const std::string& kmin = row.at("switch.ecn.kmin");
    EXPECT_EQ(alpha.empty(), row.at("switch.buffer.policy") == "push_out");
    EXPECT_EQ(kmin.empty(), row.at("switch.ecn.enabled") == "false");
    designs.insert({alpha, kmin});
    if (!alpha.empty() || !kmin.empty()) continue;
    EXPECT_EQ(
        std::stod(row.at("fct.max_ns")),
        run(kIncast, {"switch.buffer.policy=push_out", "switch.ecn.enabled=false"})["fct.max_ns"]);
  }
  EXPECT_EQ(designs.size(), (3 + 1) * (2 + 1));
}

TEST_F(OptimizeTest, RefusesBadInputBeforeAnyRun) {
  const std::string search = "weft optimize" + kKeys + "--out out ";
  expect_refusal(search + "--minimize fct.p99_n", "did you mean fct.p99_ns?");
  expect_refusal(search + "--maximize traffic.b.goodput_gbps", "no traffic named");
  expect_refusal(search, "--minimize or --maximize");
  expect_refusal(search + "--minimize fct.p99_ns,fct.max_ns,pfc.pauses,ecn.marks", "one to three");
  expect_refusal(search + "--minimize fct.p99_ns --maximize fct.p99_ns", "twice");
  expect_refusal(search + "--minimize fct.p99_ns --runs 3", "give more --runs");
  expect_refusal(search + "--minimize fct.p99_ns --set switch.buffer.policy=push_out",
                 "switch.buffer.alpha has no effect while switch.buffer.policy is push_out");
  expect_refusal(kSearch + "--slurm", "--out");
  EXPECT_NE(shell("test -e out").exit_status, 0);
}

TEST_F(OptimizeTest, StopsWhenNoDesignRunsOrHasTheMetric) {
  expect_refusal("weft optimize s.toml --vary switch.buffer.size=8KiB,16KiB --minimize fct.max_ns",
                 "none of the 2 designs tried can run");
  expect_refusal("weft optimize" + kKeys + "--out out --minimize traffic.a.step_ns",
                 "none of the first 12 runs measured traffic.a.step_ns");
  EXPECT_EQ(shell(kSearch + "--out out").exit_status, 0);
}

}  // namespace weft
