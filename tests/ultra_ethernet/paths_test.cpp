// Oblivious spraying, the bitmap and REPS.

#include <set>

#include <weft/transport/path_selector.hpp>

#include "fabrics.hpp"

namespace weft {
namespace {

std::unique_ptr<PathSelector> selector(const char* name) {
  return path_selector_in(settings_of({{"hca.paths", name}, {"hca.path_count", "64"}}))
      .make({0xC123});
}

std::multiset<std::uint16_t> next_entropies(PathSelector& paths, int count, Picoseconds now = 0) {
  std::multiset<std::uint16_t> entropies;
  while (count-- > 0) entropies.insert(paths.next_entropy(now));
  return entropies;
}

AckInfo ack_of(std::uint16_t entropy, bool is_marked) { return {0, 0, 4096, is_marked, entropy}; }

/// Two hosts of one leaf write to two hosts of another, so they need only two of the four uplinks.
const std::string kTwoStreams = kFourSpines + R"(
  hca.ack_every = 1
  traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 4, size = "32MiB" }, { src = 1, dst = 5, size = "32MiB" }] }
)";

double share_of_line_rate(const Keys& keys) {
  return run(kTwoStreams, keys)["goodput_gbps"] / (200 * kPayloadShare);
}

}  // namespace

TEST(Spraying, AnObliviousPassTakesEachValueOnce) {
  const auto paths = selector("oblivious");
  const auto pass = next_entropies(*paths, 64);
  EXPECT_EQ(std::set(pass.begin(), pass.end()).size(), 64);
  EXPECT_EQ(next_entropies(*paths, 64), pass);
}

TEST(Spraying, TheBitmapSkipsAMarkedValueOnceAndATrimmedOneFourTimes) {
  const auto paths = selector("bitmap");
  const auto pass = next_entropies(*paths, 64);
  const std::uint16_t value = *pass.begin();
  paths->on_ack(ack_of(value, true));
  EXPECT_EQ(next_entropies(*paths, 63 + 64).count(value), 1);
  paths->on_loss({0, LossInfo::Sign::kTrim, value});
  EXPECT_EQ(next_entropies(*paths, 4 * 63).count(value), 0);
  EXPECT_GE(next_entropies(*paths, 65).count(value), 1);
}

TEST(Spraying, RepsReusesTheLastEightUnmarkedValuesOldestFirst) {
  const auto paths = selector("reps");
  for (std::uint16_t value = 1; value <= 11; ++value) paths->on_ack(ack_of(value, value == 7));
  for (const int value : {3, 4, 5, 6, 8, 9, 10, 11}) EXPECT_EQ(paths->next_entropy(0), value);
  EXPECT_GT(paths->next_entropy(0), 11);
}

TEST(Spraying, AfterATimeoutRepsTriesNothingNewUntilItThaws) {
  const auto paths = selector("reps");
  paths->on_ack(ack_of(1, false));
  paths->on_ack(ack_of(2, false));
  paths->on_loss({0, LossInfo::Sign::kTimeout, 99});
  EXPECT_THAT(next_entropies(*paths, 50, 10 * kMillisecond - 1), testing::Each(testing::Le(2)));
  EXPECT_THAT(next_entropies(*paths, 16, 10 * kMillisecond), testing::Each(testing::Gt(2)));
}

/// An oblivious sender gives the slow spine a quarter of its packets, and so reaches at most four
/// times that spine's 10G.
TEST(Spraying, FeedbackSteersRoundASlowLink) {
  const std::string slow = "override.slow={ match = 'spine0', link.rate = '10Gbps' }";
  EXPECT_GT(share_of_line_rate({slow, "hca.paths=reps"}), 0.9);
  EXPECT_GT(share_of_line_rate({slow, "hca.paths=bitmap"}),
            1.2 * share_of_line_rate({slow, "hca.paths=oblivious"}));
}

TEST(Spraying, RepsSteersRoundADeadLinkBeforeTheRoutesDo) {
  const Keys dead{
      "fault.dead={ kind = 'link_down', link = ['spine0', 'leaf1'], start = '100us', "
      "reroute_delay = '1s' }"};
  EXPECT_GT(share_of_line_rate(dead), 0.9);
}

TEST(Spraying, WorksForRoceToo) {
  EXPECT_GT(share_of_line_rate({"fabric.protocol=roce", "hca.paths=oblivious"}), 0.98);
}

}  // namespace weft
