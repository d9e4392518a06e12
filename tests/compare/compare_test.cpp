// `weft compare`, on made-up result folders, on real runs, and on release 0.1's folders.

#include <cmath>

#include <fmt/ranges.h>

#include <weft/harness/result_json.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using testing::IsEmpty;
using testing::Not;
using Lines = std::vector<std::string>;

const std::string kStored = WEFT_SOURCE_DIR "/tests/release/stored/";

class Compare : public testing::Test {
 protected:
  void store(const std::string& folder, const std::string& metrics, const std::string& toml = "",
             int seed = 1, const std::string& release = version()) const {
    workspace_.write(folder + "/summary.json",
                     fmt::format(R"({{"format": 1, "version": "{}", "status": "completed",
                                      "metrics": {{{}}}, "failures": [], "findings": []}})",
                                 release, metrics));
    workspace_.write(folder + "/scenario.toml",
                     fmt::format("format = 1\nseed = {}\n{}", seed, toml));
  }

  /// Stores one folder per value, named NAME1, NAME2 and so on after its seed. The value is metric
  /// m.
  void store_seeds(const std::string& name, const std::vector<double>& values, int seed = 1) const {
    for (const double value : values) {
      store(name + std::to_string(seed), fmt::format(R"("m": {})", value),
            fmt::format("watch = '{}'", name), seed);
      ++seed;
    }
  }

  std::string shell(const std::string& command) const {
    const test::Outcome outcome = workspace_.shell(command);
    EXPECT_EQ(outcome.exit_status, 0) << command << "\n" << outcome.err;
    return outcome.out;
  }

  void compare(const std::string& folders) {
    json_ = test::flatten_json(shell("weft compare --json " + folders));
  }

  std::string refusal(const std::string& arguments) const {
    const test::Outcome outcome = workspace_.shell("weft compare " + arguments);
    EXPECT_EQ(outcome.exit_status, 2) << arguments;
    return outcome.err;
  }

  double number(const std::string& path) const { return std::stod(json_.at(path)); }

  /// The value at `member` of each entry of a JSON list.
  Lines each(const std::string& list, const std::string& member = "") const {
    Lines values;
    while (json_.count(fmt::format("{}/{}{}", list, values.size(), member)) != 0)
      values.push_back(json_.at(fmt::format("{}/{}{}", list, values.size(), member)));
    return values;
  }

  std::string conclusion() const {
    return fmt::format("{}\n", fmt::join(each("/conclusion"), "\n"));
  }
  Lines keys() const { return each("/settings", "/key"); }
  Lines moved() const { return each("/changes/0/moved", "/metric"); }

  Workspace workspace_;
  std::map<std::string, std::string> json_;
};

const std::string kHeadings = "flow,traffic,start_ns,fct_ns,slowdown,status\n";

}  // namespace

TEST_F(Compare, FindsTheChangeThatArithmeticGives) {
  const std::string run = "weft run " + kStored + "suite/lone_flow.toml ";
  shell(run + "--out a");
  EXPECT_EQ(workspace_.shell(run + "--set link.delay=2us --out b").exit_status, 1);
  compare("a b --out both");
  EXPECT_THAT(keys(), ElementsAre("link.delay"));
  EXPECT_THAT(each("/settings/0/values"), ElementsAre("1us", "2us"));
  // The flow and its last acknowledgement each cross two cables.
  EXPECT_EQ(moved().front(), "fct.max_ns");
  EXPECT_NEAR(number("/changes/0/moved/0/change"), 4000, 1e-6);
  EXPECT_NEAR(number("/changes/0/moved/0/relative"), 4000 / 87'931.52, 1e-9);
  EXPECT_EQ(json_.at("/changes/0/moved/0/within_noise"), "null");
  EXPECT_NEAR(number("/designs/1/distributions/fct_ns/percentiles/50"), 91'931.52, 1e-6);
  EXPECT_EQ(json_.at("/designs/1/runs/0/passed"), "false");
  EXPECT_EQ(test::flatten_json(workspace_.read("both/compare.json")), json_);
  EXPECT_THAT(shell("weft compare a b | tr -s ' '"),
              AllOf(HasSubstr("B failed: fct.max_ns is"), HasSubstr("may be chance"),
                    HasSubstr("fct.max_ns 87.93 us 91.93 us +4 us +4.55%"),
                    Not(HasSubstr("traffic.lone.fct.max_ns"))));
}

TEST_F(Compare, PutsTheMainMetricsFirstAndThenTheLargestChanges) {
  store("a", R"("fct.p99_ns": 100, "half": 8, "small": 100, "new": 0, "judged": 100, "same": 1,
                "rounded": 1, "mine": 5)");
  store("b", R"("fct.p99_ns": 101, "half": 4, "small": 110, "new": 3, "judged": 102, "same": 1,
                "rounded": 1.00000000001, "yours": 6)",
        "expect.judged.max = 200");
  compare("a b");
  EXPECT_THAT(moved(), ElementsAre("fct.p99_ns", "judged", "new", "half", "small"));
  EXPECT_THAT(each("/changes/0/moved", "/relative"),
              ElementsAre("0.01", "0.02", "null", "-0.5", "0.1"));
  EXPECT_THAT(each("/changes/0/only_from"), ElementsAre("mine"));
  EXPECT_THAT(each("/changes/0/only_to"), ElementsAre("yours"));
}

TEST_F(Compare, JudgesAChangeAgainstTheSeeds) {
  constexpr double kT = 4.3027;  // Student's t for 95% and two degrees of freedom
  const double margin = kT * 10 / std::sqrt(3);
  const auto expect_margin = [&](const char* folders, double expected, const char* is_within) {
    compare(folders);
    EXPECT_EQ(each("/designs", "/label").size(), 2) << folders;
    EXPECT_NEAR(number("/changes/0/moved/0/ci95"), expected, 1e-6) << folders;
    EXPECT_EQ(json_.at("/changes/0/moved/0/within_noise"), is_within) << folders;
  };
  store_seeds("a", {100, 110, 120});
  store_seeds("paired", {104, 115, 126});
  store_seeds("other", {105, 115, 125}, 4);
  store_seeds("lone", {200});
  expect_margin("a1 paired3 a2 paired1 a3 paired2", kT / std::sqrt(3), "false");
  EXPECT_NEAR(number("/designs/0/metrics/m/ci95"), margin, 1e-6);
  EXPECT_THAT(keys(), ElementsAre("watch"));
  expect_margin("a? other?", std::sqrt(2) * margin, "true");
  EXPECT_THAT(keys(), ElementsAre("watch", "seed"));
  EXPECT_THAT(shell("weft compare a? other?"), HasSubstr("all within the noise"));
  compare("a? lone1");
  EXPECT_EQ(json_.at("/changes/0/moved/0/within_noise"), "null");
  EXPECT_THAT(conclusion(), AllOf(HasSubstr("1 metric moved\n"), HasSubstr("B has one seed")));
}

TEST_F(Compare, ClaimsNothingOfAMetricThatSomeSeedsLack) {
  store_seeds("a", {100, 101, 102});
  store_seeds("b", {50, 51});
  store("b3", R"("other": 1)", "watch = 'b'", 3);
  compare("a? b? --out both");
  EXPECT_EQ(json_.at("/changes/0/moved/0/within_noise"), "null");
  EXPECT_EQ(number("/changes/0/moved/0/to_seeds"), 2);
  EXPECT_EQ(number("/designs/1/metrics/m/seeds"), 2);
  EXPECT_THAT(conclusion(),
              AllOf(HasSubstr("1 metric moved\n"), HasSubstr("B's m (2 of 3 seeds)")));
  EXPECT_THAT(shell("weft compare a? b?"), HasSubstr("50.5 (2 of 3 seeds)"));
  EXPECT_THAT(workspace_.read("both/report.html"), HasSubstr("verdict warning"));
}

TEST_F(Compare, SaysWhichTimesLeaveFlowsOut) {
  const auto metrics = [](int completed, int time) {
    return fmt::format(R"("flows.total": 9, "flows.completed": {0}, "fct.p50_ns": {1},
        "traffic.x.flows.total": 2, "traffic.x.flows.completed": 2, "traffic.x.fct.p50_ns": {1})",
                       completed, time);
  };
  store("a", metrics(9, 100));
  store("b", metrics(7, 50));
  store("c", metrics(9, 50));
  compare("a b --out both");
  EXPECT_THAT(moved(), ElementsAre("fct.p50_ns", "traffic.x.fct.p50_ns", "flows.completed"));
  EXPECT_THAT(each("/changes/0/moved", "/omits_flows"), ElementsAre("true", "false", "false"));
  EXPECT_THAT(conclusion(), HasSubstr("Flows did not complete: 2 of 9 in B."));
  EXPECT_THAT(workspace_.read("both/report.html"), HasSubstr("verdict warning"));
  compare("a c --out both");
  EXPECT_THAT(workspace_.read("both/report.html"), HasSubstr("verdict good"));
}

TEST_F(Compare, BlamesNoChanceForTheSameSeedAndSettings) {
  const std::string toml = "fabric = { topology = 'file', file = '/gone/t.txt' }";
  store("a", R"("m": 1)", toml);
  store("b", R"("m": 2)", toml);
  store("c", R"("m": 2)", toml, 2);
  compare("a b");
  EXPECT_THAT(conclusion(), AllOf(HasSubstr("an input file was edited (fabric.file)"),
                                  Not(HasSubstr("may be chance"))));
  compare("a c");
  EXPECT_THAT(conclusion(), AllOf(Not(HasSubstr("input file")), HasSubstr("may be chance")));
}

TEST_F(Compare, GivesManyDesignsARowEach) {
  const auto metrics = [](int time, int price) {
    return fmt::format(R"("fct.max_ns": {0}, "fct.p99_ns": {0}, "cost.capital": {1})", time, price);
  };
  store("a", metrics(100, 10), "link.length = '1m'");
  store("b", metrics(100, 10), "link.length = '2m'");
  store("c", metrics(200, 30), "link.length = '3m'");
  EXPECT_THAT(shell("weft compare a b c | tr -s ' '"),
              testing::EndsWith(" link.length fct.max_ns cost.capital moved\n A 1m 100 ns 10\n"
                                " B 2m 100 ns 10 0\n C 3m 200 ns 30 3\n"));
}

TEST_F(Compare, SaysHowRoughTheCostsAreIfTheyMoved) {
  workspace_.write("s.toml", "fabric.hosts = 2\ntraffic.one.size = '1KB'");
  shell("weft run s.toml --out near && weft run s.toml --set link.length=10km --out far");
  shell("weft sweep s.toml --vary link.length=5m,10km --out sweep");
  for (const char* folders : {"near far", "sweep"}) {
    compare(folders);
    EXPECT_THAT(conclusion(), AllOf(HasSubstr("of B: no optic reaches 10,000 m"),
                                    HasSubstr("may be off twofold")));
  }
  compare("far far");
  EXPECT_THAT(conclusion(), Not(HasSubstr("twofold")));
}

TEST_F(Compare, PutsAPresetBeforeTheDefaultsThatFollowIt) {
  store("a", "", "switch.clock = '1GHz'");
  store("b", "",
        R"(switch = { preset = "tomahawk5", clock = "1.325GHz", routing.policy = "adaptive" }
                    hca.jitter = "5ns")");
  compare("a b");
  EXPECT_THAT(keys(),
              ElementsAre("switch.preset", "switch.routing.policy", "hca.jitter", "switch.clock"));
  EXPECT_THAT(conclusion(), HasSubstr("differ in 3 settings and 1 default,"));
}

TEST_F(Compare, KeepsSeedsApartIfThereIsNothingElseAndCountsNoneTwice) {
  store_seeds("a", {100, 110});
  compare("a1 a2");
  EXPECT_THAT(keys(), ElementsAre("seed"));
  compare("a1 a2 a1 a2");
  EXPECT_THAT(each("/designs/1/folders"), ElementsAre("a1", "a2"));
  EXPECT_THAT(moved(), IsEmpty());
}

TEST_F(Compare, ReadsASettingByItsMeaning) {
  store("a", "", R"(link = { rate = "NDR", mtu = "4KiB" }
                    hca.congestion = "none"
                    mine.depth = 1)");
  store("b", "", R"(link = { rate = "400G", mtu = "4096", loss = 0 }
                    hca = { congestion = "dcqcn", dcqcn = { g = 0.5, fast_recovery_steps = 1 } }
                    mine.depth = 2
                    override.far.link.loss = 0
                    traffic.more.pattern = "incast")");
  compare("a b");
  EXPECT_THAT(keys(), ElementsAre("hca.congestion", "traffic.more.pattern", "hca.dcqcn.g",
                                  "mine.depth", "override.far.link.loss"));
  EXPECT_THAT(each("/settings/2/values"), ElementsAre("null", "0.5"));
}

TEST_F(Compare, WarnsOfOtherLevelsAndReleases) {
  store("a", R"("m": 1)", "", 1, "0.1.0");
  store("b", R"("m": 2)", "fidelity = 'flow'");
  EXPECT_THAT(shell("weft compare a b"),
              AllOf(HasSubstr("At flow level"), HasSubstr("The releases differ")));
}

TEST_F(Compare, TellsANewKeyFromADefaultThatChanged) {
  const std::string preset = "switch.preset = 'tomahawk5'\n";
  store("old", "", preset + "switch.clock = '1GHz'", 1, "0.1.0");
  store("new", "",
        preset + "switch.clock = '1.325GHz'\nswitch.buffer.slices = 2\nhca.jitter = '5ns'\n" +
            "fabric.planes = 1");
  compare("old new");
  EXPECT_THAT(keys(), ElementsAre("hca.jitter", "switch.clock"));
  EXPECT_THAT(each("/settings/0/values"), ElementsAre("0ns", "5ns"));
  EXPECT_THAT(each("/settings/1/values"), ElementsAre("1GHz", "1.325GHz"));
  EXPECT_THAT(each("/new_defaults", "/key"), ElementsAre("switch.buffer.slices"));
}

TEST_F(Compare, KnowsADefaultThatAnOverrideMayChangeOnlyForItsOwnRelease) {
  const std::string preset = "switch.preset = 'tomahawk5'\n";
  const std::string overridden = preset + "override.s = { match = '*', switch.preset = 'generic' }";
  store("mine", "", overridden);
  store("other", "", overridden, 1, "9.0.0");
  store("plain", "", preset + "switch.clock = '2GHz'");
  for (const auto& [folder, clock] : {std::pair{"mine", "1.325GHz"}, {"other", "null"}}) {
    compare(std::string("plain ") + folder);
    EXPECT_EQ(keys().back(), "switch.clock");
    EXPECT_THAT(each(fmt::format("/settings/{}/values", keys().size() - 1)),
                ElementsAre("2GHz", clock));
  }
}

TEST_F(Compare, FindsNoSettingBetweenAReleasedRunAndItsRepeat) {
  for (const std::string name : {"lone_flow", "slow_host", "infiniband_credit_limit"}) {
    const std::string old = fmt::format("{}runs/{}", kStored, name);
    shell(fmt::format("weft run {}/scenario.toml --out new", old));
    for (const std::string& folders : {old + " new", "new " + old}) {
      compare(folders);
      EXPECT_THAT(keys(), IsEmpty()) << folders;
      EXPECT_THAT(moved(), IsEmpty()) << folders;
      EXPECT_THAT(each("/new_defaults", "/key"), testing::Each(Not(HasSubstr("cost."))));
    }
  }
  compare(kStored + "runs/* --out all");
  EXPECT_EQ(each("/designs", "/release"), Lines(11, "0.1.0"));
  compare(kStored + "sweep");
  EXPECT_THAT(keys(), ElementsAre("switch.buffer.size"));
  EXPECT_THAT(each("/designs/1/runs", "/seed"), ElementsAre("1", "2"));
  EXPECT_EQ(json_.at("/designs/1/release"), "0.1.0");
}

TEST_F(Compare, TakesASweepsPresentPointsAndNeedsNoInputFile) {
  workspace_.write("sizes.txt", "0 0\n100000 100\n");
  workspace_.write("s.toml",
                   "stop = '50us'\ntraffic.r = { pattern = 'poisson', cdf = 'sizes.txt' }");
  const std::string sweep =
      R"(weft sweep s.toml --seeds 3 --vary 'link={rate="100G"},{rate="1G"}' )";
  shell(sweep + "--set link.length=900m --out a");
  shell(sweep + "--set link.length=7m --out a");
  shell("weft sweep s.toml --seeds 3 --vary fabric.hosts=4 --set link.rate=100G --out b");
  shell("rm sizes.txt s.toml");
  compare("a b");
  EXPECT_THAT(keys(), ElementsAre("fabric.hosts", "link.length", "link.rate"));
  EXPECT_THAT(each("/settings/1/values"), ElementsAre("7m", "7m", Not("7m")));
  for (const test::CsvRow& row : workspace_.read_csv("b/summary.csv")) {
    if (row.at("metric") != "goodput_gbps") continue;
    EXPECT_NEAR(number("/designs/2/metrics/goodput_gbps/ci95"),
                std::stod(row.at("ci95_high")) - std::stod(row.at("mean")), 1e-5);
  }
  EXPECT_GT(number("/designs/2/metrics/goodput_gbps/ci95"), 0);

  shell("rm -r a/points");
  compare("a b");
  EXPECT_THAT(keys(), ElementsAre("link.rate"));
  EXPECT_THAT(json_.at("/designs/0/notes/0"), HasSubstr("only its varied keys"));
}

TEST_F(Compare, DoesNotGuessWhichScenarioGaveASweepsResults) {
  workspace_.write("s.toml", "traffic.one.size = '1MB'");
  const std::string sweep = "weft sweep s.toml --vary link.rate=100G,200G --out a --set ";
  shell(sweep + "link.delay=1001ns && " + sweep + "link.delay=1us && cp -r a b");
  shell(sweep + "link.delay=1001ns");
  compare("a b");
  EXPECT_THAT(keys(), ElementsAre("link.delay", "link.rate"));
  EXPECT_THAT(each("/settings/0/values"), ElementsAre("1001ns", "1001ns", "1us", "1us"));
  shell("rm $(grep -l 1001ns a/points/*.toml | sed s/toml$/result/)");
  compare("a");
  EXPECT_THAT(conclusion(), HasSubstr("A, B: no scenario in points/"));
  shell(sweep + "stop=1s && " + sweep + "stop=2s");
  compare("a");
  EXPECT_THAT(conclusion(), HasSubstr("A, B: more than one scenario in points/"));
}

TEST_F(Compare, ReadsASweepAsASpreadsheetSavesIt) {
  compare(kStored + "sweep");
  const auto original = each("/designs", "/metrics/fct.max_ns/mean");
  shell("cp -r " + kStored + R"(sweep s; sed -i '2,$ {s/,/;/g; s/\./,/g; s/B;\([12]\);/B;\1,0;/};
                                                 1 s/,/;/g' s/results.csv)");
  compare("s");
  EXPECT_EQ(each("/designs", "/metrics/fct.max_ns/mean"), original);
  EXPECT_THAT(each("/designs", "/release"), ElementsAre("0.1.0", "0.1.0"));
  shell("tail -1 s/results.csv > last && cat last >> s/results.csv");
  EXPECT_THAT(refusal("s"), HasSubstr("results.csv:6: this point has had the seed"));
}

TEST_F(Compare, NeedsNoFileThatGaveSettings) {
  store("a", "", "switch.sonic.buffers = '/gone/a.json'");
  store("b", "", "switch.sonic.buffers = '/gone/b.json'");
  compare("a b");
  EXPECT_THAT(keys(), ElementsAre("switch.sonic.buffers"));
}

TEST_F(Compare, CountsTheFlowsThatTheMetricsDo) {
  std::string rows = kHeadings + "0,early,1,9999,9,completed\n1,cut,5000,,,unfinished\n";
  for (int i = 1; i <= 200; ++i) rows += fmt::format("{0},x,2000,{0}.5,1,completed\n", i);
  store("a", R"("flows.completed": 201)", "warmup = '2us'");
  store("b", R"("flows.completed": 300)");
  workspace_.write("a/flows.csv", rows);
  workspace_.write("b/flows.csv", rows);
  compare("a b");
  EXPECT_EQ(number("/designs/0/distributions/fct_ns/count"), 200);
  EXPECT_EQ(number("/designs/0/distributions/fct_ns/percentiles/99"), 198.5);
  EXPECT_EQ(number("/designs/1/distributions/fct_ns/percentiles/100"), 9999);
  EXPECT_THAT(each("/designs/0/notes"), IsEmpty());
  EXPECT_THAT(each("/designs/1/notes").back(),
              HasSubstr("201 completed flows, but the run had 300"));
}

TEST_F(Compare, ReadsFlowsAsASpreadsheetSavesThem) {
  store("a", "");
  for (const std::string& text : Lines{
           kHeadings + "0,\"a,\"\"b\"\"\n\",0,1234.5,1.25,completed",
           "\xEF\xBB\xBFTitle;;\r\n\r\nslowdown;fct_ns;start_ns;new\r\n1,250;1234,5;0;x\r\n;;;\r\n",
           "start_ns\tFCT_ns\tslowdown\t\n0\t1.2345E+03\t1.25\t\n",
           "\"start_ns\",\"fct_ns\",\"slowdown\"\n\"0\",\"1234,500\",\"1,25\"\n"}) {
    workspace_.write("a/flows.csv", text);
    compare("a a");
    EXPECT_EQ(number("/designs/0/distributions/fct_ns/percentiles/50"), 1234.5) << text;
    EXPECT_EQ(number("/designs/0/distributions/slowdown/percentiles/50"), 1.25) << text;
  }
}

TEST_F(Compare, NamesWhatIsWrongWithAFolder) {
  store("a", "");
  EXPECT_THAT(refusal("a"), HasSubstr("nothing to compare it with"));
  EXPECT_THAT(refusal("a gone"), HasSubstr("gone: there is no such folder"));
  EXPECT_THAT(refusal("a a/summary.json"), HasSubstr("not a folder"));
  EXPECT_THAT(refusal("a ."), HasSubstr("no result folder"));
  EXPECT_THAT(refusal("a a --out ./a/"), HasSubstr("would be replaced"));
  for (const std::string file : {"summary.json", "results.csv", "report.html"}) {
    workspace_.write(fmt::format("has_{0}/{0}", file), "kept");
    EXPECT_THAT(refusal("a a --out has_" + file), HasSubstr("holds other results"));
  }
  for (const auto& [file, text, message] : std::vector<std::array<std::string, 3>>{
           {"summary.json", R"({"format": 2})", "b/summary.json: it has format 2"},
           {"summary.json", "{\n\"format\": 1,\n", "b/summary.json:3: this is not valid JSON"},
           {"summary.json", R"({"format": 1})", "not a run's summary"},
           {"summary.json", "[]", "not a run's summary"},
           {"scenario.toml", "format = 2", "b/scenario.toml: it has format 2"},
           {"scenario.toml", "format = 1\n[", "b/scenario.toml:2: this is not valid TOML"},
           {"scenario.toml", "", "not a run's resolved scenario"},
           {"results.csv", "", "it has both"},
           {"flows.csv", "", "b/flows.csv: no line has the headings"},
           {"flows.csv", kHeadings + "0,x,0,12", "b/flows.csv:2: the row has 4 cells"},
           {"flows.csv", kHeadings + "0,x,0,12,5,1,5,completed", "the row has 8 cells"},
           {"flows.csv", kHeadings + "0,\"x,0,1,1,completed\n\n", ":2: a quote is never closed"},
           {"flows.csv", kHeadings + "0,x,0,-1,1,completed", "fct_ns is out of range"},
           {"flows.csv", kHeadings + "0,x,0,\"1,234\",1,completed", "decimals or thousands"}}) {
    shell("rm -rf b");
    store("b", "");
    workspace_.write("b/" + file, text);
    EXPECT_THAT(refusal("a b"), HasSubstr(message));
  }
}

}  // namespace weft
