// `weft sweep` on one machine. scripts/test-slurm tests it on a cluster.

#include <algorithm>
#include <array>
#include <cmath>

#include "support/testing.hpp"

namespace weft {
namespace {

const std::string kScenario = R"(
stop = "2ms"
traffic.a = { pattern = "poisson", cdf = "sizes.txt", count = 100 }
)";
const std::string kSweep =
    "weft sweep s.toml --vary link.rate=100G,400G --vary link.mtu=1024,4096 --seeds 3 ";

class SweepTest : public testing::Test, protected Workspace {
 protected:
  SweepTest() {
    write("s.toml", kScenario);
    write("sizes.txt", "1000 0\n100000 100\n");
  }

  std::string results_of(const std::string& options, const std::string& folder) const {
    const auto outcome = shell(kSweep + options + " --out " + folder);
    EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
    return read(folder + "/results.csv");
  }

  /// Starts a slower sweep, and signals it once it has two results.
  test::Outcome signalled(const std::string& signal) const {
    return shell(kSweep + slower +
                 " --jobs 1 --out out & until [ $(find out -name '*.result' | wc -l) -ge 2 ]; "
                 "do sleep 0.01; done 2>/dev/null; kill -" +
                 signal + " $!; wait $!");
  }

  const std::string slower = "--set traffic.a.count=3000";
};

}  // namespace

TEST_F(SweepTest, HasARowForEachRunInGridOrder) {
  EXPECT_THAT(results_of("--set seed=7", "out"),
              testing::StartsWith("link.rate,link.mtu,seed,status,"));
  const auto rows = read_csv("out/results.csv");
  ASSERT_EQ(rows.size(), 12);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(rows[i].at("link.rate"), i < 6 ? "100G" : "400G");
    EXPECT_EQ(rows[i].at("link.mtu"), i % 6 < 3 ? "1024" : "4096");
    EXPECT_EQ(rows[i].at("seed"), std::to_string(7 + i % 3));
  }
  for (const auto& [name, value] :
       run(kScenario, {"link.rate=100G", "link.mtu=4096", "seed=8"}).metrics)
    EXPECT_EQ(std::stod(rows[4].at(name)), value) << name;

  std::array<double, 3> times{};
  for (std::size_t i = 0; i < 3; ++i) times.at(i) = std::stod(rows[i].at("fct.mean_ns"));
  const double mean = (times[0] + times[1] + times[2]) / 3;
  const double error = std::hypot(times[0] - mean, times[1] - mean, times[2] - mean) / std::sqrt(6);
  const auto summary = read_csv("out/summary.csv");
  const auto row = std::find_if(summary.begin(), summary.end(), [](const auto& each) {
    return each.at("metric") == "fct.mean_ns";
  });
  EXPECT_NEAR(std::stod(row->at("ci95_high")), mean + 4.303 * error, error / 1000);
}

TEST_F(SweepTest, GivesTheSameResultsWithOneJobTwoAndAfterAKill) {
  const std::string expected = results_of(slower + " --jobs 1", "one");
  EXPECT_EQ(results_of(slower + " --jobs 2", "two"), expected);

  ASSERT_EQ(signalled("KILL").exit_status, 137);
  const std::string files = shell("ls -i out/points/*.result | tee before").out;
  ASSERT_LT(std::count(files.begin(), files.end(), '\n'), 12);
  EXPECT_EQ(results_of(slower, "out"), expected);
  // A run that was repeated would have replaced its file.
  EXPECT_EQ(shell("ls -i $(awk '{ print $2 }' before)").out, files);
}

TEST_F(SweepTest, AnInterruptLeavesPartialResults) {
  EXPECT_EQ(signalled("INT").exit_status, 130);
  const auto rows = read_csv("out/results.csv");
  EXPECT_NE(rows.front().at("goodput_gbps"), "");
  EXPECT_EQ(rows.back().at("status"), "pending");
}

TEST_F(SweepTest, NeverMixesAChangedScenarioWithOldResults) {
  const std::string first = results_of("", "out");
  write("sizes.txt", "1000 0\n2000 100\n");
  const std::string second = results_of("", "out");
  EXPECT_NE(second, first);
  EXPECT_EQ(second, results_of("", "fresh"));
  write("s.toml", kScenario + "link.length = '1km'");
  EXPECT_EQ(results_of("", "out"), results_of("", "fresher"));
  EXPECT_NE(read("out/results.csv"), second);
}

TEST_F(SweepTest, RunsAgainWhatWasDamaged) {
  const std::string expected = results_of("", "out");
  shell("truncate --size=500 $(ls out/points/*.result | head -n 2)");
  EXPECT_THAT(shell(kSweep + "--out out").err, HasSubstr("10 of 12 runs done"));
  EXPECT_EQ(read("out/results.csv"), expected);
}

TEST_F(SweepTest, RefusesAKeyThatATableGivesTooAndAPlotOfNoSource) {
  EXPECT_THAT(shell(kSweep + R"(--vary 'link={rate="1G"},{rate="2G"}' --out o)").err,
              HasSubstr("link.rate is on the command line twice"));
  EXPECT_THAT(shell(kSweep + "--plot traffic.b.fct.max_ns --out o").err,
              HasSubstr("no traffic named"));
}

TEST_F(SweepTest, AFailedPointIsARow) {
  const auto outcome = shell(
      "weft sweep s.toml --vary switch.buffer.size=1KB,64MiB --vary link.loss=0,0.01 "
      "--set expect.drops.total=0 --out out");
  EXPECT_EQ(outcome.exit_status, 1);
  const auto rows = read_csv("out/results.csv");
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[0].at("status"), "refused");
  EXPECT_THAT(rows[0].at("failure"),
              testing::StartsWith("switch.buffer.size: the buffer of switch0 is too small"));
  EXPECT_EQ(rows[2].at("passed"), "true");
  EXPECT_THAT(rows[3].at("failure"), HasSubstr("drops.total is"));
}

TEST_F(SweepTest, SaysWhenOnlySomeSeedsOrFlowsCount) {
  // Each seed draws one flow, which completes before the stop only if it is small.
  const auto outcome = shell(
      "weft sweep s.toml --set traffic.a.count=1 --set stop=12us --set link.rate=100G --seeds 8 "
      "--vary fabric.hosts=2 --plot fct.max_ns --out out | tr -s ' \\n' ' '");
  const auto rows = read_csv("out/results.csv");
  const auto measured = std::count_if(
      rows.begin(), rows.end(), [](const auto& row) { return !row.at("fct.max_ns").empty(); });
  ASSERT_THAT(measured, AllOf(testing::Gt(1), testing::Lt(8)));
  for (const std::string& text : {outcome.out, read("out/report.html")}) {
    EXPECT_THAT(text,
                AllOf(HasSubstr(fmt::format("s ({} of 8 seeds)", measured)),
                      HasSubstr("Measured by only some seeds"), HasSubstr("Flows did not complete"),
                      testing::Not(HasSubstr("twofold"))));
  }
  EXPECT_THAT(read("out/report.html"), HasSubstr("verdict warning"));
}

TEST_F(SweepTest, SaysHowRoughACostIsAndSoDoesASizing) {
  write("s.toml", "fabric.hosts = 2\ntraffic.one.size = '1KB'");
  const std::string expect = " s.toml --set expect.cost.capital={max=1e9} ";
  for (const std::string& command :
       {"sweep" + expect + "--vary link.length=5m,10km --plot goodput_gbps",
        std::string("sweep s.toml --vary link.length=5m,10km --plot power.watts"),
        "size" + expect + "--find link.length --greatest --from 5km --to 10km --step 5km"}) {
    const std::string out =
        shell("rm -rf out; weft " + command + " --out out | tr -s ' \\n' ' '").out;
    for (const std::string& text : {out, read("out/report.html")}) {
      EXPECT_THAT(text, AllOf(HasSubstr("no optic reaches 10,000 m"), HasSubstr("off twofold")))
          << command;
    }
  }
}

TEST_F(SweepTest, ARunThatDiesIsARowAndIsRunAgain) {
  const std::string command =
      "weft sweep s.toml --set stop=none --set link.mtu=256 --vary traffic.a.count=1,60000 --out "
      "out";
  EXPECT_EQ(shell("ulimit -t 1; " + command).exit_status, 1);
  EXPECT_EQ(read_csv("out/results.csv").at(1).at("status"), "died");
  EXPECT_THAT(shell("ulimit -t 1; " + command).err, HasSubstr("1 of 2 runs done"));
}

TEST_F(SweepTest, RefusesABadGridAtOnce) {
  for (const auto& [options, cause] :
       std::map<std::string, std::string>{{"--vary link.rat=1G", "did you mean link.rate?"},
                                          {"--vary link.rate=100G,fast", "--vary: link.rate"},
                                          {"--vary link.rate=100G,", "empty"},
                                          {"--vary link.rate=1G --set link.rate=2G", "twice"},
                                          {"--vary switch.crossbar.speedup=1,2", "no effect"},
                                          {"--vary seed=1,2 --seeds 2", "--seeds"},
                                          {"--vary link.rate=1G --plot goodput", "unknown metric"},
                                          {"--vary link.rate=1G --slurm --jobs 2", "excludes"}}) {
    const auto outcome = shell("weft sweep s.toml --out out " + options);
    EXPECT_EQ(outcome.exit_status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << options;
  }
  EXPECT_THAT(list("."), ElementsAre("s.toml", "sizes.txt"));
}

TEST_F(SweepTest, ANameStaysText) {
  write("=1+1", read("sizes.txt"));
  write("$(touch x)", read("sizes.txt"));
  ASSERT_EQ(shell("weft sweep s.toml --vary 'traffic.a.cdf==1+1,$(touch x)' --out out").exit_status,
            0);
  for (const char* file : {"out/results.csv", "out/summary.csv"}) {
    EXPECT_EQ(read_csv(file).front().at("traffic.a.cdf"), "'=1+1");
    EXPECT_EQ(read_csv(file).back().at("traffic.a.cdf"), "$(touch x)");
  }
  EXPECT_THAT(list("."), testing::Not(testing::Contains("x")));
}

TEST_F(SweepTest, ShowsAProgressBarOnATerminal) {
  EXPECT_THAT(
      shell("script -qec '" + kSweep + slower + " --jobs 1 --out out' /dev/null </dev/null").out,
      testing::ContainsRegex("\\[#+\\.*\\] [0-9]+ of 12 runs"));
}

TEST_F(SweepTest, KeepsItsTablesUntilNewOnesReplaceThem) {
  const std::string earlier = results_of("", "out");
  shell("rm out/points/*.result");
  ASSERT_EQ(signalled("KILL").exit_status, 137);
  EXPECT_EQ(read("out/results.csv"), earlier);
}

TEST_F(SweepTest, FollowsASlurmJobOnItsClusterWithoutTheUsersFilters) {
  // The job ends at the second call of squeue. If Weft kept the user's filters or asked the wrong
  // cluster, the first call would not list the job.
  write("bin/scontrol", "#!/bin/sh\necho MaxArraySize = 1");
  write("bin/sbatch", "#!/bin/sh\necho >>submissions; echo '77;far'");
  write("bin/scancel", "#!/bin/sh\necho \"$SCANCEL_STATE$*\" >cancelled");
  write("bin/squeue", R"(#!/bin/sh
    [ "$1" = --clusters=far ] && [ -z "$SQUEUE_STATES" ] || exit 0
    [ -e seen ] && SLURM_ARRAY_TASK_ID=0 exec sh out/slurm/job.sh
    touch seen; printf 'CLUSTER: far\n77\n')");
  const std::string sweep =
      "chmod +x bin/*; export PATH=$PWD/bin:$PATH SQUEUE_STATES=failed SCANCEL_STATE=pending; " +
      kSweep + "--slurm --out ";
  EXPECT_EQ(shell(sweep + "out").exit_status, 0);
  EXPECT_EQ(read("submissions"), "\n");
  shell("rm seen; " + sweep + "other & until [ -e seen ]; do sleep 0.01; done; kill $!; wait");
  EXPECT_EQ(read("cancelled"), "--clusters=far 77\n");
}

}  // namespace weft
