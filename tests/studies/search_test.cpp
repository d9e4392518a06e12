// The arithmetic of the studies, without a run.

#include <cmath>
#include <set>

#include <weft/runners/grid.hpp>
#include <weft/runners/scenario_keys.hpp>
#include <weft/sizing/search.hpp>
#include <weft/sweep/estimate.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using Outcome = Search::Outcome;

Search searched(Step lowest, Step highest, Step start, const std::function<Outcome(Step)>& judge) {
  Search search(lowest, highest, start);
  int tries = 0;
  for (auto steps = search.next(); !steps.empty() && tries < 200; steps = search.next()) {
    for (const Step step : steps) {
      EXPECT_TRUE(step >= lowest && step <= highest) << step;
      search.record(step, judge(step));
      ++tries;
    }
  }
  EXPECT_LT(tries, 200);
  return search;
}

Outcome passes_if(bool holds) { return holds ? Outcome::kPassed : Outcome::kFailed; }

SearchAxis search_axis_of(const std::string& key, const SearchAxis::Limits& limits = {}) {
  return {key, *declaration_of(key), limits};
}

}  // namespace

TEST(Search, FindsEveryThresholdFromEveryStart) {
  for (Step threshold = -9; threshold <= 40; ++threshold) {
    for (Step start = -9; start <= 40; ++start) {
      const Search search =
          searched(-9, 40, start, [&](Step step) { return passes_if(step >= threshold); });
      ASSERT_EQ(search.lowest_pass(), threshold) << start;
      ASSERT_EQ(search.relapse(), std::nullopt);
    }
  }
  const Step far = 987'654'321'012;
  EXPECT_EQ(searched(0, Step{1} << 61, 0, [&](Step step) { return passes_if(step >= far); })
                .lowest_pass(),
            far);
}

TEST(Search, FindsANarrowWindowBelowARefusal) {
  const auto judge = [](Step step) {
    return step < 5 || step > 700 ? Outcome::kRefused : passes_if(step >= 699);
  };
  for (const Step start : {0, 600, 100'000}) {
    const Search search = searched(0, 1'000'000, start, judge);
    EXPECT_EQ(search.lowest_pass(), 699) << start;
    EXPECT_EQ(search.relapse(), std::nullopt);
  }
}

TEST(Search, SeesARelapseAndALowerPass) {
  const Search search = searched(0, 1000, 400, [](Step step) {
    return passes_if(step >= 300 || (step >= 140 && step <= 160));
  });
  EXPECT_EQ(search.lowest_pass(), 140);
  EXPECT_THAT(search.relapse(), testing::Optional(AllOf(testing::Gt(160), testing::Lt(300))));
  EXPECT_EQ(searched(0, 1000, 400, [](Step) { return Outcome::kFailed; }).lowest_pass(),
            std::nullopt);
}

TEST(SearchAxis, WritesEachKindOfValueExactly) {
  EXPECT_EQ(search_axis_of("link.delay").text_of(1500), "1500ns");
  EXPECT_EQ(search_axis_of("link.delay").value_of(1500), 1'500'000);
  EXPECT_EQ(search_axis_of("link.rate").text_of(25'000), "25Gbps");
  EXPECT_EQ(search_axis_of("link.length").text_of(3), "0.3m");
  EXPECT_EQ(
      search_axis_of("switch.buffer.alpha").text_of(search_axis_of("switch.buffer.alpha").lowest()),
      "0.001");
  const SearchAxis lanes = search_axis_of("hca.pcie.lanes", {"3", "20"});
  EXPECT_EQ(lanes.text_of(lanes.lowest()), "4");
  EXPECT_EQ(lanes.text_of(lanes.highest()), "16");
  EXPECT_EQ(lanes.gap_below(lanes.highest()), 8);
  EXPECT_THAT(error_of([] {
                search_axis_of("link.mtu", {"5KiB", "6KiB", "4KiB"});
              }),
              HasSubstr("no value"));
}

TEST(Grid, SplitsOnlyAtCommasOutsideBracketsAndQuotes) {
  EXPECT_THAT(split_values(R"(1, [3,4],{a="x,}",b=2})"),
              ElementsAre("1", "[3,4]", R"({a="x,}",b=2})"));
}

TEST(Estimate, HasStudentsInterval) {
  // The numbers 1 to n have a standard error of sqrt((n + 1) / 12). The values of Student's t are
  // from published tables.
  for (const auto& [count, t] :
       {std::pair{2, 12.706}, {5, 2.776}, {11, 2.228}, {31, 2.042}, {121, 1.980}}) {
    std::vector<double> samples;
    for (int i = 1; i <= count; ++i) samples.push_back(i);
    const Estimate estimate(samples);
    EXPECT_DOUBLE_EQ(estimate.mean, (count + 1) / 2.0);
    EXPECT_NEAR(*estimate.margin / std::sqrt((count + 1) / 12.0), t, 0.0006);
  }
  EXPECT_EQ(Estimate({0.1}).margin, std::nullopt);
  EXPECT_EQ(Estimate({0.1, 0.1, 0.1}).margin, 0);
}

TEST(Search, FindsWhereARelapseEnds) {
  std::set<Step> tried;
  const Search search = searched(1, 1000, 21, [&](Step step) {
    tried.insert(step);
    return passes_if(step == 21 || step >= 25);
  });
  EXPECT_EQ(search.lowest_pass(), 21);
  EXPECT_THAT(tried, testing::IsSupersetOf({24, 25, 26, 27}));
}

}  // namespace weft
