// Seeded property tests of whole fabrics: whatever happens on the way, each message completes once,
// with the right bytes. tests/kernel has the same for two adapters and real memory.

#include <weft/base/random.hpp>

#include "fabrics.hpp"

namespace weft {
namespace {

constexpr std::uint64_t kSeeds = 12;

const std::string kMixedTraffic = kFourSpines + R"(
  hca.retries = 100
  traffic.all = { pattern = "all_to_all", size = 160_000, verify = true }
  traffic.incast = { pattern = "incast", size = 150_001, verify = true, segments = 3 }
  traffic.reads = { pattern = "permutation", op = "read", size = 90_003, verify = true }
  traffic.sends = { pattern = "bandwidth", op = "send", size = [1, 9000], iterations = 10, verify = true }
)";

constexpr double kMixedBytes = 16 * 160'000 + 15 * 150'001 + 16 * 90'003 + 10 * (1 + 9000);

std::string one_of(Random& random, const Keys& choices) {
  return choices[random.below(choices.size())];
}

/// The sequence numbers wrap part of the way through most connections.
Keys design_for(std::uint64_t seed) {
  Random random(seed, "design");
  return {fmt::format("seed={}", seed),
          fmt::format("hca.first_sequence={}", 0xFFFF'FFFFU - random.below(20)),
          "link.mtu=" + one_of(random, {"1024", "4096"}),
          "hca.preset=" + one_of(random, {"ideal", "connectx7"}),
          "hca.congestion=" + one_of(random, {"nscc", "rccc", "nscc_rccc"}),
          "hca.paths=" + one_of(random, {"oblivious", "bitmap", "reps"}),
          "traffic.incast.transport=" + one_of(random, {"rud", "rod", "rudi"}),
          "traffic.reads.transport=" + one_of(random, {"rud", "rod", "rudi"}),
          "traffic.sends.transport=" + one_of(random, {"rud", "rod"})};
}

/// Every message must arrive under the settings in `trouble`. The metric `evidence` must be above
/// zero, to show that those settings had an effect.
void expect_delivery_despite(const Keys& trouble, const std::string& evidence) {
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const auto result = run(kMixedTraffic, and_keys(design_for(seed), trouble));
    EXPECT_GT(result[evidence], 0);
    EXPECT_EQ(result["flows.completed"], result["flows.total"]);
    EXPECT_EQ(result["data.checked_bytes"], kMixedBytes);
    EXPECT_EQ(result["data.wrong_bytes"], 0);
  }
}

}  // namespace

TEST(UltraEthernetProperty, Loss) {
  expect_delivery_despite({"link.loss=0.01"}, "drops.link_loss");
}

TEST(UltraEthernetProperty, Trimming) {
  expect_delivery_despite({"switch.trim.threshold=10KiB"}, "trims.packets");
}

TEST(UltraEthernetProperty, TrimmingThatLosesHeadersToo) {
  expect_delivery_despite({"switch.buffer.size=40KiB", "link.loss=0.002"}, "trims.packets");
}

TEST(UltraEthernetProperty, FullQueuesWithoutTrimming) {
  expect_delivery_despite({"switch.trim={ enabled = false, threshold = '20KiB' }"}, "drops.egress");
}

TEST(UltraEthernetProperty, Reordering) {
  expect_delivery_despite({"override.far={ match = 'spine0', link.delay = '8us' }"},
                          "reorder.packets");
}

TEST(UltraEthernetProperty, LinkFailure) {
  expect_delivery_despite(
      {"fault.dead={ kind = 'link_down', link = ['leaf0', 'spine1'], start = '5us' }",
       "fault.flap={ kind = 'link_down', host = 6, start = '9us', duration = '40us' }"},
      "drops.link_down");
}

TEST(UltraEthernetProperty, PlaneFailure) {
  expect_delivery_despite(
      {"fabric.planes=2", "fault.dead={ kind = 'link_down', plane = 0, start = '6us' }"},
      "drops.link_down");
}

}  // namespace weft
