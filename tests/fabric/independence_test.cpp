// A flow's path does not depend on other flows, so runs that differ in other traffic can be
// compared.

#include "support/testing.hpp"

namespace weft {
namespace {

/// Each spine has cables of a different delay, so a flow's completion time shows which spines its
/// data and its acknowledgements took.
const std::string kUnequalSpines = R"(
  fabric = { topology = "leaf_spine", leaves = 2, hosts_per_leaf = 2, spines = 4 }
  override.a = { match = "spine1", link.delay = "1us" }
  override.b = { match = "spine2", link.delay = "3us" }
  override.c = { match = "spine3", link.delay = "9us" }
)";

std::string flows_from_1ms(const std::string& first = "") {
  std::string flows = first;
  for (int index = 0; index < 12; ++index)
    flows +=
        fmt::format("{{ src = 0, dst = 2, size = 4096, start = '{}us' }},", 1000 + 100 * index);
  return "traffic.watched = { pattern = 'flows', flows = [" + flows + "] }\n";
}

std::vector<std::string> times_from_1ms(const std::string& traffic) {
  std::vector<std::string> times;
  for (const test::CsvRow& flow : run(kUnequalSpines + traffic).flows) {
    if (std::stod(flow.at("start_ns")) >= 1e6) times.push_back(flow.at("fct_ns"));
  }
  return times;
}

}  // namespace

TEST(FlowIdentity, KeepsAPathWhateverRanBefore) {
  const std::vector<std::string> alone = times_from_1ms(flows_from_1ms());
  ASSERT_EQ(alone.size(), 12);
  EXPECT_GT(std::set(alone.begin(), alone.end()).size(), 2);

  for (const char* earlier :
       {"{ src = 0, dst = 2, size = 9000 },", "{ src = 0, dst = 1, size = 1 },",
        "{ src = 3, dst = 2, size = 9000 },"}) {
    SCOPED_TRACE(earlier);
    EXPECT_EQ(times_from_1ms(flows_from_1ms(earlier)), alone);
    EXPECT_EQ(
        times_from_1ms(flows_from_1ms() +
                       fmt::format("traffic.a = {{ pattern = 'flows', flows = [{}] }}", earlier)),
        alone);
  }
}

TEST(FlowIdentity, FollowsTheSeed) {
  EXPECT_NE(times_from_1ms(flows_from_1ms() + "seed = 2"), times_from_1ms(flows_from_1ms()));
}

TEST(FlowIdentity, SpreadsFlowsThatAreAlikeInAllElse) {
  std::string flows;
  for (int index = 0; index < 400; ++index) flows += "{ src = 0, dst = 2, size = 64 },";
  const test::Run result =
      run(kUnequalSpines + "traffic.t = { pattern = 'flows', flows = [" + flows + "] }");
  // A spine's count is binomial, with a mean of 100 and a standard deviation of 8.7.
  for (const char* spine : {"spine0", "spine1", "spine2", "spine3"})
    EXPECT_NEAR(result.port(spine, 0, "PortRcvPkts"), 100, 35);
}

}  // namespace weft
