// The `weft` program from the outside: its output, its errors and its exit status.

#include <algorithm>

#include <weft/base/detail/text_file.hpp>

#include "support/interrupted_run.hpp"

namespace weft {
namespace {

const std::string kScenarios = WEFT_SOURCE_DIR "/testbenches/scenarios/";
const std::string kEndless = R"(
stop = "100s"
traffic.all = { pattern = "uniform", size = "1MB", load = 1 }
)";

void expect_refusal(const Workspace& workspace, const std::string& toml, const std::string& place,
                    const std::string& cause) {
  workspace.write("bad.toml", toml);
  for (const std::string command : {"weft check bad.toml", "weft run bad.toml --out results"}) {
    const auto outcome = workspace.shell(command);
    EXPECT_EQ(outcome.exit_status, 2) << toml;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(place), HasSubstr(cause), HasSubstr("; ")));
    EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 1);
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_THAT(workspace.list("."), testing::Not(testing::Contains("results")));
}

}  // namespace

TEST(BadInput, GetsStatus2AndOneMessageBeforeTimeZero) {
  const Workspace at;
  at.write("split.txt", "4 2 2\n2 3\n0 2 1Gbps 1us 0\n1 3 1Gbps 1us 0\n");
  expect_refusal(at, "\n[link]\nrat = \"NDR\"", "bad.toml:3", "did you mean link.rate?");
  expect_refusal(at, "link.rate = \"100ns\"", "bad.toml:1", "is not a rate");
  expect_refusal(at, "link.delay = 100", "bad.toml:1", "has no unit");
  expect_refusal(at, "link.delay = 1us", "bad.toml:1", "not valid TOML");
  expect_refusal(at, "format = 2", "bad.toml:1", "out of range");
  expect_refusal(at, "[fabric]\ntopology = \"file\"\nfile = \"no.txt\"", "bad.toml:3", "no.txt");
  expect_refusal(at, "[fabric]\ntopology = \"file\"\nfile = \"split.txt\"", "bad.toml:3",
                 "host1 (node 1 of the file) is unreachable");
  expect_refusal(at, "\nswitch.buffer.size = \"100KB\"", "bad.toml:2",
                 "too small: 390 cells of 256 B");
  expect_refusal(at, "fabric.protocol = \"infiniband\"\nswitch.credits.lane_buffer = 4096",
                 "bad.toml:2", "one full packet");
  expect_refusal(at, "switch.pfc.enabled = false\nswitch.buffer.size = \"8KB\"\n[traffic.a]",
                 "bad.toml:3", "admits only");
  expect_refusal(at, "switch.credits.lane_buffer = \"1MiB\"", "bad.toml:1", "no effect");
  expect_refusal(at, "switch.preset = \"quantum2\"", "bad.toml:1", "does not speak roce");
  expect_refusal(at, "[traffic.a]\npattern = \"uniform\"", "bad.toml:1", "never ends");
  expect_refusal(at, "[traffic.a]\ntransport = \"ud\"", "bad.toml:1", "exceeds the MTU");
  expect_refusal(at, "[traffic.a]\npattern = \"flows\"\nflows = [\n{ src = 1, dst = 8 }]",
                 "bad.toml:4", "host 8 does not exist");
}

TEST(BadInput, OnTheCommandLineGetsStatus2) {
  const Workspace workspace;
  workspace.write("s.toml", "[traffic.a]");
  for (const std::string arguments :
       {"", "fly", "run", "run missing.toml", "run s.toml --set seed", "run s.toml --out s.toml/in",
        "run s.toml >/dev/full", "test nowhere", "test s.toml --jobs 0", "params nothing"}) {
    const auto outcome = workspace.shell("weft " + arguments);
    EXPECT_EQ(outcome.exit_status, 2) << arguments;
    EXPECT_NE(outcome.err, "");
  }
}

TEST(Files, ReadAlikeHoweverTheyWereSaved) {
  const std::string scenario = "fabric.topology = 'file'\nfabric.file = 'net.txt'\n[traffic.a]\n";
  const std::string topology = "3 1 2\n2\n0 2 10Gbps 1us 0\n1 2 40Gbps 2us 0\n";
  const auto saved = [](const std::string& text, const std::string& mark,
                        const std::string& line_end, const std::string& padding) {
    std::string bytes = mark;
    for (const char letter : text) {
      for (const char part : letter == '\n' ? line_end : std::string(1, letter))
        bytes += part + padding;
    }
    return bytes;
  };
  const Workspace workspace;
  workspace.write("net.txt", topology);
  const auto clean = workspace.run(scenario).metrics;
  for (const auto& [mark, line_end, padding] :
       std::vector<std::array<std::string, 3>>{{"\xEF\xBB\xBF", " \r\n", ""},
                                               {"", "\r", ""},
                                               {"\xFF\xFE", "\r\n", std::string(1, '\0')}}) {
    workspace.write("net.txt", saved(topology, mark, line_end, padding));
    EXPECT_EQ(workspace.run(saved(scenario, mark, line_end, padding)).metrics, clean);
  }
}

TEST(Results, RepeatByteForByteAlsoFromTheResolvedScenario) {
  const Workspace workspace;
  const std::string command =
      "weft run '" + kScenarios + "mixed_rates.toml' --set link.loss=0.0001";
  ASSERT_EQ(workspace
                .shell(command + " --out a; " + command + " --out b; " + command +
                       " --set seed=2 --out other; weft run a/scenario.toml --out c; true")
                .exit_status,
            0);
  const auto repeatable = [&](const std::string& folder) {
    const std::string summary = workspace.read(folder + "/summary.json");
    return summary.substr(0, summary.find("\"host\"")) + workspace.read(folder + "/flows.csv") +
           workspace.read(folder + "/ports.csv") + workspace.read(folder + "/scenario.toml");
  };
  EXPECT_EQ(repeatable("a"), repeatable("b"));
  EXPECT_EQ(repeatable("a"), repeatable("c"));
  EXPECT_NE(workspace.read("a/flows.csv"), workspace.read("other/flows.csv"));
  EXPECT_THAT(workspace.list("a"), ElementsAre("flows.csv", "ports.csv", "report.html",
                                               "scenario.toml", "summary.json"));
}

TEST(Results, CountersAreThoseOfPerfquery) {
  const auto result = run(read_text_file(kScenarios + "lone_flow.toml"));
  EXPECT_EQ(result.port("host1", 0, "PortXmitPkts"), 1000);
  EXPECT_EQ(result.port("host1", 0, "PortXmitData"), 1000 * 1048 / 4);
  EXPECT_EQ(result.port("switch0", 0, "PortRcvData"), 1000 * 48 / 4);
  EXPECT_EQ(result.flows.at(0).at("fct_ns"), "87931.520");
}

TEST(Results, ANameStaysTextInCsv) {
  const Workspace workspace;
  workspace.write("s.toml", R"([traffic.'=1+1,"x"'])");
  ASSERT_EQ(workspace.shell("weft run s.toml --out out").exit_status, 0);
  EXPECT_THAT(workspace.read("out/flows.csv"), HasSubstr(R"(,"'=1+1,""x""",)"));
}

TEST(Results, AFullDiskLeavesEarlierOnesWhole) {
  const Workspace workspace;
  workspace.write("s.toml", "fabric.hosts = 500\n[traffic.a]\nsize = 1");
  ASSERT_EQ(workspace.shell("weft run s.toml --out out").exit_status, 0);
  const std::string before = workspace.read("out/flows.csv");
  const auto outcome =
      workspace.shell("trap '' XFSZ; ulimit -f 8; weft run s.toml --set seed=5 --out out");
  EXPECT_EQ(outcome.exit_status, 2);
  EXPECT_EQ(workspace.read("out/flows.csv"), before);
  EXPECT_EQ(workspace.list("out").size(), 5);
}

TEST(Run, WritesNothingWithoutOutAndJudgesItsExpectations) {
  const Workspace workspace;
  workspace.write("s.toml", "[traffic.a]\n[expect]\n'flows.total' = 7");
  const auto outcome = workspace.shell("weft run s.toml");
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("flows.total is 8, expected 7"), HasSubstr("bottleneck")));
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(workspace.list("."), ElementsAre("s.toml"));
}

TEST(Run, AnInterruptLeavesPartialResults) {
  const auto result = interrupted_run(Workspace(), kEndless);
  EXPECT_GT(result["flows.completed"], 0);
  EXPECT_EQ(result.flows.back().at("status"), "unfinished");
}

TEST(Run, ShowsProgressOnATerminal) {
  const auto shown = [](const std::string& toml) {
    const Workspace workspace;
    workspace.write("s.toml", toml);
    return workspace
        .shell("script -qec 'timeout --foreground -s INT 3 weft run s.toml' /dev/null </dev/null")
        .out;
  };
  EXPECT_THAT(shown(kEndless),
              testing::ContainsRegex(
                  "of 100 s simulated, [0-9,]+ flows finished, about [0-9]+ [a-z]+ left"));
  EXPECT_THAT(shown("warmup = '1s'\ntraffic.t = { pattern = 'incast', size = '20GB' }"),
              testing::ContainsRegex("0 of 7 flows finished, about [0-9]+ [a-z]+ left"));
}

TEST(Check, PrintsTheLedgerAndTheFabricsSize) {
  const Workspace workspace;
  workspace.write("s.toml", "switch = { buffer.size = '1MiB', pfc.headroom = '64KiB' }");
  EXPECT_THAT(workspace.shell("weft check s.toml").out,
              HasSubstr("4,096 cells of 256 B = 128 reserved + 2,048 headroom + 1,920 shared"));
  EXPECT_THAT(workspace.shell("weft check s.toml --json").out, HasSubstr("\"fabric.links\": 8"));
}

TEST(Test, JudgesEachScenarioAndWritesJunit) {
  const Workspace workspace;
  workspace.write("suite/good.toml", "[traffic.a]\n[expect]\n'drops.total' = 0");
  workspace.write("suite/deep/<bad>.toml", "[traffic.a]\n[expect]\n'drops.total' = 1");
  const auto outcome = workspace.shell("weft test suite --jobs 2 --junit report.xml");
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("drops.total is 0, expected 1"),
                                 HasSubstr("1 of 2 scenarios passed")));
  EXPECT_THAT(workspace.read("report.xml"),
              AllOf(HasSubstr(R"(tests="2" failures="1")"), HasSubstr("&#60;bad&#62;")));
  workspace.write("suite/broken.toml", "seed = 'x'");
  EXPECT_EQ(workspace.shell("weft test suite").exit_status, 2);
}

TEST(Params, MarksPublishedAndAssumedValues) {
  const std::string out = Workspace().shell("weft params switch.preset").out;
  EXPECT_THAT(out, AllOf(HasSubstr("cell = 192B  (published"), HasSubstr("1GHz  (assumed)"),
                         HasSubstr("port_reserved = 17780B  (fitted to")));
  EXPECT_THAT(out, testing::Not(HasSubstr("link.rate")));
}

TEST(Validation, HoldsItsLimitsAndThePageIsUpToDate) {
  const auto outcome = Workspace().shell(
      "'" WEFT_SOURCE_DIR "/scripts/validate' \"$(dirname \"$(command -v weft)\")\"");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("(held to 2%)"));
  EXPECT_NE(read_text_file(WEFT_SOURCE_DIR "/docs/reference/validation.md").find(outcome.out),
            std::string::npos)
      << "put the output of scripts/validate in docs/reference/validation.md";
}

TEST(Params, TheReferencePageIsUpToDate) {
  EXPECT_TRUE(Workspace().shell("weft params --markdown").out ==
              read_text_file(WEFT_SOURCE_DIR "/docs/reference/keys.md"))
      << "run: build/bin/weft params --markdown > docs/reference/keys.md";
}

}  // namespace weft
