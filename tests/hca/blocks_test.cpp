#include <cmath>

#include <weft/hca/dcqcn.hpp>
#include <weft/hca/send_queue.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

constexpr double kG = 1.0 / 256;
constexpr Picoseconds kUs = kMicrosecond;

Dcqcn dcqcn() {
  return {{kG, kUs, 4 * kUs, 300 * kUs, 1, 20'000'000, 200'000'000, kGbps}, 100 * kGbps};
}

}  // namespace

TEST(Dcqcn, CutsByHalfOfAlphaAtThePeriodsEnd) {
  Dcqcn control = dcqcn();
  control.on_congestion_notice(10 * kUs);
  EXPECT_EQ(control.rate(14 * kUs - 1), 100e9);
  EXPECT_NEAR(control.rate(14 * kUs), 100e9 * (1 - std::pow(1 - kG, 4) / 2), 1);
}

TEST(Dcqcn, RecoversHalfwayToATargetThatThenRises) {
  Dcqcn control = dcqcn();
  control.on_congestion_notice(0);
  const double first_cut = control.rate(4 * kUs);
  const double target = (first_cut + 100e9) / 2;
  EXPECT_EQ(control.rate(304 * kUs), target);
  control.on_congestion_notice(305 * kUs + 1);  // after an increase, so the target takes the rate
  double rate = control.rate(308 * kUs);
  Picoseconds now = 308 * kUs;
  for (const double rise : {0.0, 20e6, 220e6, 420e6}) {
    rate = (rate + target + rise) / 2;
    EXPECT_NEAR(control.rate(now += 300 * kUs), rate, 1);
  }
  EXPECT_EQ(control.rate(10 * kSecond), 100e9);
}

TEST(Dcqcn, NeverCutsBelowItsFloor) {
  Dcqcn control = dcqcn();
  for (Picoseconds now = 0; now < 100 * kUs; now += kUs) control.on_congestion_notice(now);
  EXPECT_EQ(control.rate(100 * kUs), 1e9);
}

TEST(SendQueue, CutsMessagesAndCompletesThemInOrder) {
  const Framing framing{Protocol::kRoce, 1000};
  SendQueue queue(framing, {});
  queue.post({0, 1, 2500}, 7);
  queue.post({0, 1, 100}, 8);
  std::vector<int> frames;
  while (queue.has_packet()) frames.push_back(queue.emit(0).packet.frame_bytes);
  EXPECT_THAT(frames, ElementsAre(1078, 1062, 562, 178));

  Packet response;
  response.opcode = Opcode::kNak;
  response.sequence = 2;
  std::vector<RequestId> completed;
  queue.on_response(response, 0, completed);
  EXPECT_EQ(queue.next_frame_bytes(), 562);
  EXPECT_THAT(completed, ElementsAre());
  response.opcode = Opcode::kAck;
  response.sequence = 3;
  queue.on_response(response, 0, completed);
  EXPECT_THAT(completed, ElementsAre(7, 8));
  EXPECT_FALSE(queue.has_packet());
}

}  // namespace weft
