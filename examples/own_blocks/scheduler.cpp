// A transmit scheduler of your own. It limits a port to a rate, and leaves the choice among lanes
// to the shipped scheduler.

#include <weft/base/settings.hpp>
#include <weft/link/link_config.hpp>
#include <weft/link/weighted_scheduler.hpp>

namespace {

const weft::RateParameter kShapedRate =
    weft::declare("link.shaped_rate", "100Gbps",
                  "The most that a port sends, counting whole frames.")
        .between("1Mbps", "6.4Tbps")
        .when("link.scheduler", {"shaper"});

class Shaper final : public weft::TxScheduler {
 public:
  Shaper(const weft::PortContext& context, weft::BitsPerSecond rate)
      : lanes_(weft::WeightedScheduler::make(context.link.qos)), rate_(rate) {}

  Choice pick(weft::LaneMask ready, const weft::HeadPackets& heads,
              weft::Picoseconds now) override {
    return now < next_start_ps_ ? Choice{weft::kNoLane, next_start_ps_}
                                : lanes_->pick(ready, heads, now);
  }

  void on_send(weft::Lane lane, weft::Bytes frame_bytes, weft::Picoseconds now) override {
    lanes_->on_send(lane, frame_bytes, now);
    next_start_ps_ = now + weft::time_to_send(frame_bytes, rate_);
  }

 private:
  std::unique_ptr<weft::TxScheduler> lanes_;
  weft::BitsPerSecond rate_;
  weft::Picoseconds next_start_ps_ = 0;
};

const weft::TxSchedulers::Entry kShaper("shaper", [](const weft::Settings& settings) {
  return weft::TxSchedulerScheme{
      [rate = settings.get(kShapedRate)](const weft::PortContext& context) {
        return std::make_unique<Shaper>(context, rate);
      }};
});

}  // namespace
