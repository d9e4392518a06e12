#include <weft/link/detail/headroom.hpp>
#include <weft/switch/dynamic_thresholds.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

constexpr Lane kLossless = 3;
constexpr Lane kLossyLane = 0;
constexpr PortId kBufferPorts = 4;

/// 1,000 shared cells of one byte, and for each port 10 reserved and 20 of headroom.
BufferConfig config_with(ThresholdConfig ingress) {
  BufferConfig config;
  config.size_bytes = 1000 + kBufferPorts * 30;
  config.reserved_bytes = 10;
  config.headroom_bytes = 20;
  config.xon_offset_bytes = 5;
  config.ingress = ingress;
  return config;
}

struct SharedPool {
  explicit SharedPool(const BufferConfig& config)
      : mmu(BufferPartition(config, {}, LinkConfig::from({}),
                            std::vector<PortConfig>(kBufferPorts, {{100 * kGbps}, {}, {}}))),
        policy(mmu) {}

  Mmu::Outcome admit(const AdmissionRequest& request) {
    return mmu.admit(request, policy.admit(request, {}, 0));
  }
  bool release(const AdmissionRequest& request) { return mmu.release(request, policy, 0); }

  Mmu mmu;
  DynamicThresholds policy;
};

/// Admits single cells, and returns how many went in before a pause or a drop.
int fill(SharedPool& buffer, PortId ingress, Lane priority, std::optional<DropCause> ending = {}) {
  for (int cells = 0;; ++cells) {
    const auto admission = buffer.admit({ingress, 0, priority, 1});
    if (!admission.drop && !admission.starts_pause) continue;
    EXPECT_EQ(admission.drop, ending);
    return cells;
  }
}

}  // namespace

TEST(Mmu, FillsReservedThenSharedThenHeadroom) {
  SharedPool buffer(config_with({1.0}));
  EXPECT_EQ(fill(buffer, 1, kLossless), 10 + 500);
  EXPECT_EQ(fill(buffer, 1, kLossless, DropCause::kHeadroomFull), 19);
  EXPECT_EQ(buffer.mmu.peak_headroom(), 20);
}

TEST(Mmu, GivesNoCellThatItLacksWhateverThePolicySays) {
  SharedPool buffer(config_with({}));
  EXPECT_EQ(buffer.mmu.admit({1, 0, kLossyLane, 1001}, Admission::accept()).drop,
            DropCause::kPoolFull);
  EXPECT_EQ(buffer.mmu.admit({1, 0, kLossless, 21}, Admission::pause()).drop,
            DropCause::kHeadroomFull);
  EXPECT_EQ(buffer.mmu.admit({1, 0, kLossyLane, 1}, Admission::pause()).drop,
            DropCause::kIngressThreshold);
  EXPECT_TRUE(buffer.mmu.is_empty());
}

TEST(Mmu, ResumesBelowTheOffsetOnceHeadroomIsEmpty) {
  SharedPool buffer(config_with({{}, 100}));
  EXPECT_EQ(fill(buffer, 1, kLossless), 110);
  fill(buffer, 1, kLossless, DropCause::kHeadroomFull);
  int released = 1;
  while (!buffer.release({1, 0, kLossless, 1})) ++released;
  EXPECT_EQ(released, 20 + 5);
  for (; released < 130; ++released) EXPECT_FALSE(buffer.release({1, 0, kLossless, 1}));
  EXPECT_TRUE(buffer.mmu.is_empty());
}

TEST(Mmu, SaturatedQueuesSettleAtAlphaBOverOnePlusNAlpha) {
  SharedPool buffer(config_with({2.0}));
  std::array<int, kBufferPorts> held{};
  for (int i = 0; i < 4000; ++i) {
    held[i % kBufferPorts] +=
        buffer.admit({static_cast<PortId>(i % kBufferPorts), 0, kLossyLane, 1}).drop ? 0 : 1;
  }
  for (const int cells : held) EXPECT_NEAR(cells, 2.0 * 1000 / (1 + 4 * 2), 1);
}

TEST(Mmu, ALossyPriorityDropsWithItsCause) {
  SharedPool by_ingress(config_with({0.25}));
  EXPECT_EQ(fill(by_ingress, 1, kLossyLane, DropCause::kIngressThreshold), 200);
  SharedPool by_pool(config_with({}));
  EXPECT_EQ(fill(by_pool, 1, kLossyLane, DropCause::kPoolFull), 1000);
  EXPECT_EQ(fill(by_pool, 2, kLossless), 10);  // its reserve is still there

  BufferConfig config = config_with({});
  config.lossy_egress = {1.0};
  SharedPool by_egress(config);
  EXPECT_EQ(fill(by_egress, 1, kLossyLane, DropCause::kEgressThreshold), 500);
  EXPECT_EQ(fill(by_egress, 2, kLossyLane, DropCause::kEgressThreshold), 0);
}

TEST(Mmu, SharedHeadroomRunsOutAcrossPorts) {
  BufferConfig config = config_with({{}, 0});
  config.shared_headroom_bytes = 30;
  SharedPool buffer(config);
  for (const auto& [port, headroom] : {std::pair<PortId, int>{1, 20}, {2, 10}}) {
    EXPECT_EQ(fill(buffer, port, kLossless), 10);
    EXPECT_EQ(1 + fill(buffer, port, kLossless, DropCause::kHeadroomFull), headroom);
  }
}

TEST(BufferPartition, HeadroomGrowsWithTheCableByTheWorstCellWaste) {
  const LinkConfig link = LinkConfig::from({});
  const auto cells = [&](Picoseconds delay_ps) {
    return lossless_headroom(link.framing, {{800 * kGbps, delay_ps}, {}, {}}, 0, 192);
  };
  // One more microsecond each way is 200,000 B. In the worst case, every 86 B of that is an
  // acknowledgement that takes a cell.
  EXPECT_NEAR(static_cast<double>(cells(2 * kMicrosecond) - cells(kMicrosecond)), 200'000.0 / 86,
              1);
}

}  // namespace weft
