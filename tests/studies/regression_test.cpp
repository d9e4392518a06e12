#include <weft/base/text.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using testing::ContainsRegex;
using testing::Not;

const std::string kLoneFlow =
    "traffic.a = { pattern = 'flows', flows = [{ src = 1, dst = 0, size = '1MB' }] }\n";

}  // namespace

TEST(Regression, AFailingSeedComesWithTheCommandThatRepeatsIt) {
  const Workspace space;
  // One packet and its acknowledgement cross two links each, so about a third of the seeds lose
  // one.
  space.write("it's $(x).toml",
              "seed = 11\nlink.loss = 0.1\ntraffic.a = { pattern = 'incast', senders = 1, size = 1 "
              "}\nexpect.drops.total = 0");
  const auto outcome = space.shell("weft test . --seeds 30 --junit j.xml");
  EXPECT_EQ(outcome.exit_status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("seed 11 "), HasSubstr("seed 40 "), HasSubstr("pass  "),
                                 HasSubstr("of 30 runs")));
  const std::size_t start = outcome.out.find("repeat: ") + 8;
  const auto repeated =
      space.shell(outcome.out.substr(start, outcome.out.find('\n', start) - start));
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

TEST(RandomScenarios, PassTheirScoreboardsAndReachEveryCoverPoint) {
  const auto outcome = Workspace().shell("weft random --count 400 --out random");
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
  EXPECT_EQ(points, 19);
}

}  // namespace weft
