#include <weft/harness/run_plan.hpp>
#include <weft/harness/scenario.hpp>

#include "support/testing.hpp"

namespace weft {

TEST(Scenario, ExpectationsMayBeQuotedOrDotted) {
  const Scenario scenario = Scenario::parse(R"([expect]
    "drops.total" = 0
    slowdown.min = 1.5
    fct.max_ns.max = 9
    traffic.a.fct.min_ns = { min = 2, max = 3 })");
  std::vector<std::string> seen;
  for (const auto& [metric, min, max, origin] : scenario.expectations) {
    seen.push_back(fmt::format("{} {} {}", metric, min.value_or(-1), max.value_or(-1)));
  }
  EXPECT_THAT(seen, ElementsAre("drops.total 0 0", "slowdown.min 1.5 1.5", "fct.max_ns -1 9",
                                "traffic.a.fct.min_ns 2 3"));
}

TEST(Scenario, RefusesAnExpectationThatCouldNeverBeJudged) {
  const auto error = [](const std::string& line) {
    return error_of([&] { const RunPlan plan(Scenario::parse("[expect]\n" + line, "s.toml")); });
  };
  EXPECT_THAT(error("drops.totl = 0"),
              AllOf(HasSubstr("s.toml:2"), HasSubstr("did you mean drops.total?")));
  EXPECT_THAT(error("goodput_gbps = { mn = 1 }"), HasSubstr("unknown bound"));
  EXPECT_THAT(error("goodput_gbps = {}"), HasSubstr("no bound"));
  EXPECT_THAT(error("goodput_gbps = \"1Gbps\""), HasSubstr("not given a number"));
  EXPECT_THAT(error("traffic.nobody.flows.total = 1"), HasSubstr("no traffic named"));
}

TEST(Scenario, AMetricWithNoSampleMeetsNoExpectation) {
  EXPECT_FALSE((Expectation{"fct.max_ns", std::nullopt, 5}.admits(std::nullopt)));
}

TEST(Scenario, OverridesTakeBareValuesAndToml) {
  Scenario scenario = Scenario::parse(
      R"(traffic.a = { pattern = "flows", flows = [{ src = 1, dst = 0 }, { src = 2, dst = 0 }] })");
  scenario.override_with(
      {"link.rate=NDR", "link.mtu=\"1KiB\"", "traffic.a.flows=[{ src = 3, dst = 4 }]"});
  EXPECT_EQ(scenario.settings.text("link.mtu"), "1KiB");
  EXPECT_EQ(RunPlan(scenario).sources.at(0).source->message_count(), 1);
}

TEST(Scenario, TheResolvedFormResolvesToItself) {
  std::string flows;
  for (int i = 0; i < 12; ++i) flows += fmt::format("{{ src = 1, dst = 0, size = {} }},", i + 1);
  const std::string toml = R"(
    switch.preset = "spectrum4"
    expect = { status = "completed", "drops.total" = { max = 0.5 } }
    traffic.empty = {}
    traffic.'a "b" $(c)' = { pattern = "flows", flows = [)";
  const std::string resolved = Scenario::parse(toml + flows + "] }").resolved_toml();
  const RunPlan plan(Scenario::parse(resolved));
  EXPECT_EQ(plan.scenario.resolved_toml(), resolved);
  EXPECT_THAT(resolved, HasSubstr("cell = \"192B\""));
  ASSERT_EQ(plan.sources.size(), 2);
  for (int i = 0; i < 12; ++i) EXPECT_EQ(plan.sources[0].source->next()->bytes, i + 1);
}

}  // namespace weft
