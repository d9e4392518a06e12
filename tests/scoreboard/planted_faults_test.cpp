// Each check of a random scenario's scoreboard must fail when its fault is planted.

#include <algorithm>

#include <weft/harness/testbench.hpp>
#include <weft/regression/random_scenario.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using testing::Contains;
using testing::ContainsRegex;

const std::string kOneFlow = R"(
fabric = { protocol = "infiniband", topology = "direct" }
traffic.a = { pattern = "incast", size = "40KB", verify = true }
expect."slowdown.min" = { min = 1 }
)";

/// The first random scenario that contains all the texts, and so has what a test needs.
std::string random_scenario_with(const std::vector<std::string>& texts) {
  for (std::uint64_t seed = 1; seed <= 100'000; ++seed) {
    if (!RandomScenario(seed).topology.empty()) continue;
    std::string scenario = RandomScenario(seed).toml;
    const auto is_in = [&](const auto& text) { return scenario.find(text) != std::string::npos; };
    if (is_in("algorithm = \"multicast\"")) continue;  // a loss would stall it, and not fail it
    if (std::all_of(texts.begin(), texts.end(), is_in)) return scenario;
  }
  throw std::runtime_error("no random scenario has " + texts.front());
}

}  // namespace

TEST(Scoreboard, CatchesAPacketThatIsNotConserved) {
  Testbench bench("bench", Scenario::parse(kOneFlow));
  ASSERT_THAT(run_alone(bench).failures(), testing::IsEmpty());
  ++bench.host(1).port(0).counters().packets_sent;
  // Ten packets and their acknowledgements.
  EXPECT_THAT(bench.result().failures(),
              ElementsAre(HasSubstr("not conserved: 21 sent, 20 arrived")));
}

TEST(Scoreboard, CatchesACreditThatNeverComesBack) {
  Testbench bench("bench", Scenario::parse(kOneFlow));
  ASSERT_THAT(run_alone(bench).failures(), testing::IsEmpty());
  const_cast<FlowControl&>(bench.host(1).port(0).flow_control()).on_send(0, 1);
  EXPECT_THAT(bench.result().failures(), ElementsAre(HasSubstr("never came back")));
}

TEST(Scoreboard, CatchesAFlowThatBeatsItsBestTime) {
  Testbench bench("bench", Scenario::parse(kOneFlow));
  bench.host(1).port(0).set_rate(800 * kGbps);
  EXPECT_THAT(run_alone(bench).failures(), Contains(HasSubstr("slowdown.min is 0.")));
}

TEST(Scoreboard, CatchesLossReorderingWrongDataAndARunThatDoesNotEnd) {
  struct Plant {
    std::vector<std::string> scenario_has;
    std::string setting;
    std::string failure;
  };
  const std::string heavy = "traffic.heavy.senders = 6";
  const std::string ends = "status = \"completed\"";
  for (const auto& [scenario_has, setting, failure] : std::vector<Plant>{
           {{"\"drops.total\" = 0", heavy, ends}, "link.loss=0.05", "drops.total is [1-9]"},
           {{"\"drops.link_loss\" = 0", heavy, ends}, "link.loss=0.05", "drops.link_loss is [1-9]"},
           {{"\"reorder.packets\" = 0", "fat_tree", "policy = \"ecmp\"", heavy, ends},
            "switch.routing.policy=spray",
            "reorder.packets is [1-9]"},
           {{"job1.pattern = \"all_reduce\"", "job1.algorithm = \"sharp\"", "job1.verify = true",
             "single_switch", "reduction.trees = 1", "\"drops.total\" = 0", ends},
            "switch.reduction.stuck_bit=5",
            "arrived wrong"},
           {{ends, heavy}, "stop=100ns", "expected completed.*heavy.flows.completed is 0"}}) {
    const Workspace workspace;
    workspace.write("s.toml", random_scenario_with(scenario_has));
    EXPECT_EQ(workspace.shell("weft run s.toml").exit_status, 0) << setting;
    const auto outcome = workspace.shell("weft run s.toml --set " + setting);
    EXPECT_EQ(outcome.exit_status, 1) << setting;
    EXPECT_THAT(outcome.out, ContainsRegex(failure));
  }
}

}  // namespace weft
