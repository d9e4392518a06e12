#include <weft/base/detail/text.hpp>
#include <weft/base/parameter.hpp>
#include <weft/regression/random_scenario.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using testing::ContainsRegex;
using testing::Not;

const std::string kLoneFlow =
    "traffic.a = { pattern = 'flows', flows = [{ src = 1, dst = 0, size = '1MB' }] }\n";

std::string last_repeat_command(const std::string& output) {
  const std::size_t start = output.rfind("repeat: ") + 8;
  return output.substr(start, output.find('\n', start) - start);
}

}  // namespace

TEST(Regression, FollowsLinkedFoldersAndShowsWarnings) {
  const Workspace space;
  space.write("early.toml", "stop = '1us'\ntraffic.a.start = '2us'");
  const auto outcome = space.shell(
      "mkdir suite real && mv early.toml real && ln -s ../real suite/linked && "
      "ln -s ../suite real/back && weft test suite --junit j.xml --seeds 010");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("10 of 10 runs"), HasSubstr("ended before the first")));
  EXPECT_THAT(space.read("j.xml"), HasSubstr("<system-err>traffic: the run ended before"));
}

TEST(Regression, ItsReportNeverReplacesItsInput) {
  const Workspace space;
  space.write("a.toml", kLoneFlow);
  EXPECT_EQ(space.shell("weft test . --junit a.toml").exit_status, 2);
  EXPECT_EQ(space.read("a.toml"), kLoneFlow);
  EXPECT_EQ(space.shell("weft test . --baseline b.json --record --junit ./b.json").exit_status, 2);
}

TEST(Regression, AFailingSeedComesWithTheCommandThatRepeatsIt) {
  const Workspace space;
  // One packet and its acknowledgement cross two links each, so 1 - 0.9^4, about a third, of the
  // seeds lose a frame.
  space.write("it's $(x).toml",
              "seed = 11\nlink.loss = 0.1\ntraffic.a = { pattern = 'incast', senders = 1, size = 1 "
              "}\nexpect.drops.total = 0");
  const auto outcome = space.shell("weft test . --seeds 30 --junit j.xml");
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("seed 11 "), HasSubstr("seed 40 "), HasSubstr("pass  "),
                                 HasSubstr("of 30 runs")));
  const auto repeated = space.shell(last_repeat_command(outcome.out));
  EXPECT_EQ(repeated.exit_status, 1);
  EXPECT_THAT(repeated.out, ContainsRegex("FAIL +drops.total"));
  EXPECT_THAT(space.read("j.xml"), HasSubstr("--set seed="));
}

TEST(Regression, ABaselineHoldsEachMetricToItsTolerance) {
  const Workspace space;
  space.write("suite/a.toml", kLoneFlow);
  EXPECT_THAT(space.shell("weft test suite --baseline suite/b.json").err, HasSubstr("--record"));
  EXPECT_EQ(space.shell("weft test suite --baseline suite/b.json --record").exit_status, 0);
  EXPECT_EQ(space.shell("cd suite && weft test a.toml --baseline b.json --tolerance 0").exit_status,
            0);

  space.write("suite/a.toml", kLoneFlow + "link.rate = '390Gbps'");
  const auto slower = space.shell("weft test suite --baseline suite/b.json");
  EXPECT_EQ(slower.exit_status, 1);
  EXPECT_THAT(slower.out, ContainsRegex("fct.max_ns is .*, and was .*tolerance 1%"));
  space.shell(R"(sed -i 's/"\*": 0.01/"*": 0.01, "*fct.*": 0.05/' suite/b.json)");
  EXPECT_THAT(space.shell("weft test suite --baseline suite/b.json").out,
              AllOf(Not(HasSubstr("fct.max_ns")), HasSubstr("goodput_gbps")));

  EXPECT_THAT(space.shell("weft test suite --baseline suite/b.json --seeds 2").out,
              HasSubstr("lacks this run"));
  space.write("suite/b.json", "{ \"format\": 1");
  EXPECT_EQ(space.shell("weft test suite --baseline suite/b.json --record").exit_status, 2);
  EXPECT_EQ(space.read("suite/b.json"), "{ \"format\": 1");
}

TEST(Regression, ABaselineTakesNoNoticeOfRounding) {
  const Workspace space;
  space.write("a.toml", kLoneFlow);
  ASSERT_EQ(space.shell("weft test a.toml --baseline b.json --record").exit_status, 0);
  const auto status_with_digits = [&](const std::string& digits) {
    space.shell(R"(sed -E 's/("fct.mean_ns": [0-9]+\.[0-9]+)/\1)" + digits + "/' b.json >c.json");
    return space.shell("weft test a.toml --baseline c.json --tolerance 0").exit_status;
  };
  EXPECT_EQ(status_with_digits("000000001"), 0);
  EXPECT_EQ(status_with_digits("1"), 1);
}

TEST(Regression, AStrayFromTheBaselineComesWithTheCommandThatRepeatsIt) {
  const Workspace space;
  space.write("a.toml", kLoneFlow);
  ASSERT_EQ(space.shell("weft test a.toml --seeds 2 --baseline 'b c.json' --record").exit_status,
            0);
  space.write("a.toml", kLoneFlow + "link.rate = '399Gbps'");  // within the file's own 1%
  const auto outcome = space.shell("weft test . --seeds 2 --baseline 'b c.json' --tolerance 0.001");
  const auto repeated = space.shell(last_repeat_command(outcome.out));
  EXPECT_EQ(repeated.exit_status, 1);
  EXPECT_THAT(repeated.out, ContainsRegex("FAIL .*a.toml, seed 2.*fct.max_ns"));
}

TEST(Regression, RefusesAToleranceThatCouldNotBeMeant) {
  const Workspace space;
  space.write("a.toml", kLoneFlow);
  ASSERT_EQ(space.shell("weft test a.toml --baseline b.json --record").exit_status, 0);
  const auto with = [&](const std::string& tolerance) {
    return space.shell(R"(sed 's/"\*": 0.01/)" + tolerance +
                       "/' b.json >c.json; weft test a.toml --baseline c.json");
  };
  EXPECT_THAT(with(R"("*": -1)").err, HasSubstr("-1 is no tolerance"));
  EXPECT_THAT(with(R"("ftc.*": 1)").err, HasSubstr(R"(no metric matches "ftc.*")"));
  EXPECT_EQ(with(R"("traffic.a.*": 1)").exit_status, 0);
  EXPECT_EQ(space.shell("weft test a.toml --baseline b.json --tolerance nan").exit_status, 2);
}

TEST(Regression, RunsEachFileOnceWhateverItsNameOrSeed) {
  const Workspace space;
  space.write("suite/caf\xE9.toml", "seed = 9223372036854775807\n" + kLoneFlow);
  const auto outcome = space.shell("weft test suite ./suite/*.toml --seeds 2 --junit j.xml");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("2 of 2 runs passed"), HasSubstr("seed 0 ")));
  EXPECT_THAT(space.read("j.xml"), HasSubstr("caf\uFFFD.toml"));
}

TEST(RandomScenarios, MakeEveryChoiceThatNeedsNoInputFile) {
  std::string all;
  for (std::uint64_t seed = 1; seed <= 400; ++seed) all += RandomScenario(seed).toml;
  for (const char* line : {"fabric.file =", "override.chips.switch.preset =",
                           "override.chips.switch.routing.policy =", "fidelity = \"flow\""})
    EXPECT_THAT(all, HasSubstr(line));
  for (const std::string key :
       {"fabric.protocol", "fabric.topology", "switch.preset", "switch.architecture",
        "switch.buffer.policy", "switch.forwarding", "switch.routing.policy", "hca.congestion",
        "hca.recovery", "hca.memory", "fault.*.kind", "traffic.*.pattern", "traffic.*.algorithm",
        "traffic.*.op", "traffic.*.transport", "traffic.*.when_full"}) {
    const std::string ending = key.substr(key.find('*') == key.npos ? 0 : key.find('*') + 1);
    for (const std::string& word : declarations().at(key).words()) {
      if (word == "file" || word == "poisson" || word == "rtl") continue;
      EXPECT_NE(all.find(fmt::format("{} = \"{}\"", ending, word)), all.npos) << key << " " << word;
    }
  }
}

TEST(RandomScenarios, PassTheirScoreboardsAndReachEveryCoverPoint) {
  const auto outcome = Workspace().shell("weft random --count 450 --out random");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out;
  int points = 0;
  for (const std::string& line : split(outcome.out, '\n')) {
    const std::vector<std::string> words = split_words(line);
    // Only a faulty sender overruns its credits.
    if (words.size() < 3 || words.back().find('.') == std::string::npos ||
        words.back() == "drops.overrun")
      continue;
    EXPECT_NE(words[words.size() - 2], "0") << line;
    ++points;
  }
  EXPECT_EQ(points, 35);
}

TEST(RandomScenarios, MayDropNotificationsWhichTheFindingThenNames) {
  const Workspace space;
  EXPECT_EQ(space.shell("weft random --seed 1841 --count 1 --out .").exit_status, 0);
  const auto result = space.run(space.read("random_1841.toml"));
  // All the scenario's data is in a lossless priority, so only notifications can be dropped.
  ASSERT_GT(result["drops.lookup"], 0);
  EXPECT_THAT(
      result.findings_of("drops"),
      HasSubstr(fmt::format("they include {} congestion notifications", result["drops.lookup"])));
}

}  // namespace weft
