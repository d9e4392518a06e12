#include <weft/optimize/design_space.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

DesignSpace space_of(const Texts& vary) {
  return {vary, Scenario::parse(""), {"link.length=5m", "hca.pcie.generation=5"}};
}

Texts all_values_of(const std::string& vary) {
  const DesignSpace space = space_of({vary});
  Texts values;
  for (std::int64_t i = 0; i < space.scales()[0].count; ++i)
    values.push_back(space.values_of({i})[0]);
  return values;
}

}  // namespace

TEST(DesignSpace, LeavesOutAKeyThatOneAmountOfAnotherMakesIdle) {
  const DesignSpace space = space_of({"hca.doorbell.batch=1..8", "hca.doorbell.share=0.25,0.75"});
  EXPECT_EQ(space.canonical({1, 1}), (Design{1, 1}));
  EXPECT_EQ(space.canonical({0, 1}), (Design{0, 0}));
  EXPECT_THAT(space.assignments_of({0, 1}), testing::ElementsAre("hca.doorbell.batch=1"));
  EXPECT_THAT(space.values_of({7, 1}), testing::ElementsAre("8", "0.75"));
}

TEST(DesignSpace, ReadsListsAndRanges) {
  using testing::ElementsAre;
  EXPECT_THAT(all_values_of("hca.pcie.tags=1..10:4"), ElementsAre("1", "5", "9"));
  EXPECT_THAT(all_values_of("hca.pcie.tags=3..6"), ElementsAre("3", "4", "5", "6"));
  EXPECT_THAT(all_values_of("hca.pcie.lanes=4..16"), ElementsAre("4", "8", "16"));
  EXPECT_THAT(all_values_of("switch.ecn.pmax=0.1..0.3:0.1"), ElementsAre("0.1", "0.2", "0.3"));
  EXPECT_THAT(all_values_of("hca.jitter=0ns..1ns:500ps"), ElementsAre("0ms", "500ps", "1ns"));
  EXPECT_THAT(all_values_of("switch.buffer.size=1MiB..2MiB:512KiB"),
              ElementsAre("1MiB", "1536KiB", "2MiB"));
  EXPECT_THAT(all_values_of("switch.buffer.alpha=none,2,0.5"), ElementsAre("0.5", "2", "none"));
  EXPECT_THAT(all_values_of(R"(switch.ecn={kmin="1KB",pmax=1},{kmin="2KB"})"),
              ElementsAre(R"({kmin="1KB",pmax=1})", R"({kmin="2KB"})"));

  const Texts fine = all_values_of("switch.ecn.kmin=20KB..1234567B");
  EXPECT_EQ(fine.front(), "20KB");
  EXPECT_EQ(fine[1], "20500B");
  EXPECT_EQ(fine.end()[-2], "1220KB");
  EXPECT_EQ(fine.back(), "1234567B");
}

TEST(DesignSpace, CountsAVastSpaceWithoutListingIt) {
  const DesignSpace space =
      space_of({"switch.buffer.size=1B..1TiB:1B", "switch.ecn.kmin=1B..1TiB:1B"});
  EXPECT_EQ(count_designs(space.scales()), 0x1p80);
  EXPECT_THAT(space.assignments_of({(1 << 20) - 1, 0}),
              testing::ElementsAre("switch.buffer.size=1048576B", "switch.ecn.kmin=1B"));
}

TEST(DesignSpace, RefusesWhatIsNoRange) {
  for (const auto& [vary, message] : std::vector<std::pair<Texts, std::string>>{
           {{"hca.pcie.tags=9..3"}, "does not rise"},
           {{"hca.pcie.tags=1.."}, "is no range"},
           {{"hca.pcie.tags=1..unlimited"}, "is no range"},
           {{"hca.pcie.tags=1..9:2:3"}, "is no range"},
           {{"hca.pcie.tags=1..9:0"}, "steps of at least 1"},
           {{"hca.pcie.tags=1..9:20"}, "shorter than its step"},
           {{"hca.pcie.lanes=4..16:4"}, "give no step"},
           {{"switch.ecn.pmax=1e-9..0.1"}, "list the values"},
           {{"switch.ecn.pmax=0..2"}, "switch.ecn.pmax"},
           {{"switch.buffer.policy=abm..reverie"}, "is no range"},
           {{"switch.bufer.size=1MB..2MB"}, "switch.buffer.size"},
           {{"link.length=1m..9m"}, "twice"},
           {{"link.mtu=1024..2048", "link.mtu=4096"}, "twice"},
           {{"seed=1..9"}, "--seeds"}})
    EXPECT_THAT(error_of([&, texts = vary] { space_of(texts); }), HasSubstr(message)) << vary[0];
}

}  // namespace weft
