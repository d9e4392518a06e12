// GOAL ranks with several adapters.

#include <set>

#include "inputs/refusal.hpp"

namespace weft {
namespace {

/// Rank 0 sends 1 MB twice, which takes 10 us on an adapter. The last packet lands 1,041 ns later.
test::Run run_two_sends(const std::string& first_nic, const std::string& second_nic,
                        const std::string& receive_nic = "") {
  const Workspace space;
  space.write(
      "f",
      fmt::format("num_ranks 2\nrank 0 {{\nsend 1000000b to 1 {}\nsend 1000000b to 1 tag 1 {}\n}}\n"
                  "rank 1 {{ recv 1000000b from 0 recv 1000000b from 0 tag 1 {} }}",
                  first_nic, second_nic, receive_nic));
  return space.run(R"(
    fabric = { topology = "single_switch", hosts = 8 }
    link = { rate = "800Gbps", delay = "500ns", overhead = "1B" }
    switch.preset = "ideal"
    hca.congestion = "none"
  )" + test::kTrafficFile);
}

std::set<std::string> ends_of_flows(const test::Run& result) {
  std::set<std::string> ends;
  for (const auto& flow : result.flows) ends.insert(flow.at("src") + ">" + flow.at("dst"));
  return ends;
}

}  // namespace

TEST(GoalNic, EachAdapterIsAHostAndTheySendAtOnce) {
  const test::Run one = run_two_sends("", "nic 0");
  EXPECT_THAT(ends_of_flows(one), ElementsAre("0>1"));
  EXPECT_NEAR(one["traffic.a.time_ns"], 20'000 + 1'041, 10);
  const test::Run three = run_two_sends("", "nic 2", "nic 2");
  EXPECT_THAT(ends_of_flows(three), ElementsAre("0>3", "2>5"));
  EXPECT_NEAR(three["traffic.a.time_ns"], 10'000 + 1'041, 10);
  EXPECT_EQ(three.findings_of("warning"), "");
}

TEST(GoalNic, AReceiveOnAnotherAdapterIsMatchedWithAWarning) {
  const test::Run result = run_two_sends("nic 0", "nic 1", "nic 0");
  EXPECT_THAT(ends_of_flows(result), ElementsAre("0>2", "1>3"));
  EXPECT_THAT(result.findings_of("warning"), HasSubstr("f:4 arrived at its own nic"));
}

TEST(GoalNic, MoreAdaptersThanHostsAreRefusedAtTheLine) {
  EXPECT_THAT(
      test::refusal_of("fabric = { topology = 'single_switch', hosts = 5 }\n" + test::kTrafficFile,
                       "num_ranks 2\nrank 0 {\nsend 8b to 1 nic 2\n}"),
      HasSubstr("f:3: with nic 2, the schedule's 2 ranks have 6 adapters, and there are 5"));
}

}  // namespace weft
