// A congestion scheme of a user's own, which sets a window and chooses paths.

#include <weft/harness/testbench.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

class Spraying final : public CongestionControl {
 public:
  double rate(Picoseconds /*now*/) override { return 1e15; }
  Bytes window_bytes() const override { return Bytes{8} * 4096; }
  std::uint16_t entropy(std::uint16_t /*connections_own*/) override { return ++packets_; }

 private:
  std::uint16_t packets_ = 0;
};

const CongestionSchemes::Entry kSpraying("spraying", [](const Settings&) {
  return CongestionScheme{[](BitsPerSecond) { return std::make_unique<Spraying>(); }};
});

}  // namespace

TEST(CongestionScheme, MaySetAWindowAndChoosePaths) {
  Testbench bench("bench", Scenario::parse(R"(
    fabric.topology = "leaf_spine"
    link = { delay = "2us", rate = "6.4Tbps" }
    switch.preset = "ideal"
    hca = { congestion = "spraying", recovery = "selective", reorder_window = "5us" }
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 15, size = "16MiB" }] })"));
  const Result result = run_alone(bench);
  EXPECT_NEAR(result.metrics.at("goodput_gbps"), 8 * 4096 * 8 / 16'021.0, 0.05);
  for (PortId uplink = 4; uplink < 8; ++uplink) {
    EXPECT_NEAR(
        static_cast<double>(
            bench.network().snapshot(result.end_ps).port({16, uplink}).counters.packets_sent),
        1024, 150);
  }
}

}  // namespace weft
