// NSCC, RCCC and HPCC: each of their rules, and how they behave in an incast.

#include <weft/transport/congestion_control.hpp>

#include "fabrics.hpp"

namespace weft {
namespace {

/// The published example: 400G, a round trip of 7.338 us, and packets of 4,096 + 64 B.
class NsccRules : public testing::Test {
 protected:
  static constexpr Picoseconds kRoundTripPs = 7'337'920;
  static constexpr Picoseconds kTargetPs = kRoundTripPs * 3 / 4;
  static constexpr double kMaxWindow = 550'344;
  static constexpr Bytes kPacket = 4160;

  double window() const { return static_cast<double>(control_->window_bytes()); }

  void acknowledge(Picoseconds delay_ps, bool is_marked, Bytes bytes = kPacket) {
    control_->on_acknowledged({now_ps_, now_ps_ - kRoundTripPs - delay_ps, bytes, is_marked});
  }

  void lose(LossInfo::Sign sign, Bytes bytes) {
    control_->on_loss({now_ps_, sign, 0, now_ps_ - 2 * kRoundTripPs, bytes});
  }

  Picoseconds now_ps_ = kMillisecond;
  std::unique_ptr<CongestionControl> control_ =
      congestion_scheme_in(settings_of({{"fabric.protocol", "ultra_ethernet"}}))
          .control_for({400 * kGbps, kRoundTripPs, kPacket});
};

/// One packet times the published scale factor, which is the bytes of a round trip / 150,000.
constexpr double kStepBytes = 4160 * 366'896.0 / 150'000;

double spread_of_finishes(const test::Run& result) {
  return result["fct.max_ns"] / result["fct.min_ns"];
}

}  // namespace

TEST_F(NsccRules, StartsAtOneAndAHalfRoundTrips) { EXPECT_EQ(window(), kMaxWindow); }

TEST_F(NsccRules, AMarkCutsOnlyWithDelayAndOnlyOnceARoundTrip) {
  acknowledge(kTargetPs / 2, true);
  EXPECT_EQ(window(), kMaxWindow);
  now_ps_ += kRoundTripPs - 1;
  acknowledge(2 * kTargetPs, true);
  EXPECT_NEAR(window(), kMaxWindow * (1 - 0.8 / 2), 1);
  now_ps_ += 1;
  acknowledge(2 * kTargetPs, true, 0);
  EXPECT_NEAR(window(), kMaxWindow * (1 - 0.8 / 2) + 0.15 * kStepBytes, 1);
}

TEST_F(NsccRules, NoCutIsByMoreThanHalf) {
  acknowledge(100 * kTargetPs, true);
  EXPECT_NEAR(window(), kMaxWindow / 2, 1);
}

TEST_F(NsccRules, AnUnmarkedWindowGainsAFixedAmountAboveTheTargetAndByTheRoomBelowIt) {
  lose(LossInfo::Sign::kTimeout, 450'344);
  ASSERT_EQ(window(), 100'000);
  acknowledge(kTargetPs, false, 100'000);
  EXPECT_NEAR(window(), 100'000 + 5 * kStepBytes, 1);
  const double before = window();
  acknowledge(kTargetPs - 3 * kMicrosecond, false, control_->window_bytes());
  EXPECT_NEAR(window(), before + 4 * kStepBytes * 3 / 12, 2);
}

TEST_F(NsccRules, ATrimTakesItsPacketAndThenQuickAdaptLeavesWhatGotThrough) {
  lose(LossInfo::Sign::kTrim, kPacket);
  EXPECT_EQ(window(), kMaxWindow - 4160);
  acknowledge(0, true, 5 * kPacket);
  now_ps_ += kRoundTripPs + kTargetPs + 1;
  lose(LossInfo::Sign::kTrim, kPacket);
  EXPECT_EQ(window(), 5 * 4160);
}

TEST(UltraEthernetIncast, EachSchemeKeepsTheLinkBusyWithAQueueOfAboutARoundTrip) {
  for (const std::string scheme : {"nscc", "rccc", "nscc_rccc"}) {
    const auto result = run(kSixteenToOne, {"hca.congestion=" + scheme});
    EXPECT_THAT(result["fct.max_ns"] / kSixteenToOneNs, AllOf(testing::Ge(1), testing::Le(1.04)))
        << scheme;
    EXPECT_EQ(result["drops.total"], 0) << scheme;
    EXPECT_EQ(result["retransmits.timeouts"], 0) << scheme;
    // The trim threshold is one round trip of bytes, and 1.5 times that for retransmissions. Cells
    // and headers add a little.
    EXPECT_LT(result["buffer.peak_bytes"], 2 * result["fabric.round_trip_ns"] * 100 / 8 + 16 * 4352)
        << scheme;
  }
}

TEST(UltraEthernetIncast, CreditSharesEvenlyAndOnlyTheFirstWindowIsTrimmed) {
  const auto result = run(kSixteenToOne, {"hca.congestion=rccc"});
  EXPECT_LT(spread_of_finishes(result), 1.1);
  EXPECT_LE(result["trims.packets"], 16 * (result["congestion.max_window_bytes"] / 4096 + 1) * 1.1);
}

TEST(UltraEthernetIncast, WindowsAndThresholdsFollowTheRateAndTheRoundTrip) {
  const auto result = run(kSixteenToOne, {"link.rate=200Gbps", "fabric.round_trip=20us"});
  EXPECT_EQ(result["congestion.max_window_bytes"], 1.5 * 500'000);
  EXPECT_NEAR(
      peak_queue(run(kSixteenToOne, {"fabric.round_trip=20us", "switch.trim.resent_factor=1"}), 0),
      60 * 17 * 256, 0.1 * 250'000);  // 250,000 B hold 59.2 packets
}

TEST(UltraEthernetIncast, TheRoundTripIsOfTheSlowestPath) {
  const std::string toml = kFourSpines + one_flow(0, 5, "1B");
  EXPECT_NEAR(
      run(toml, {"override.far={ match = 'spine2', link.delay = '3us' }"})["fabric.round_trip_ns"],
      run(toml)["fabric.round_trip_ns"] + 4 * 2500, 0.01);
}

TEST(Hpcc, FillsSeveralPlanesWithOneConnection) {
  const auto result =
      run(kSixteenToOne, {"fabric.protocol=roce", "fabric.hosts=5", "fabric.planes=2",
                          "hca.congestion=hpcc", "hca.spread=packet", "traffic.t.size=16MiB"});
  EXPECT_NEAR(result["goodput_gbps"], 200 * 0.95 * 4096 / (4096 + 104 + kGapBytes), 8);
}

TEST(Hpcc, HoldsTheLinkAtItsTargetWithNextToNoQueue) {
  for (const double target : {0.95, 0.8}) {
    const auto result = run(
        kSixteenToOne, {"fabric.protocol=roce", "fabric.hosts=5", "hca.congestion=hpcc",
                        "traffic.t.size=16MiB", fmt::format("hca.hpcc.utilisation={}", target)});
    const double payload_share = 4096.0 / (4096 + 62 + 42 + kGapBytes);
    EXPECT_NEAR(result["goodput_gbps"], 100 * target * payload_share, 2) << target;
    EXPECT_EQ(result["pfc.pauses"], 0) << target;
    EXPECT_LT(result["latency.p50_ns"], 2000 + 4 * 340 + 1000) << target;
  }
}

}  // namespace weft
