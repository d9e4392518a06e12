#include <algorithm>

#include <fmt/format.h>

#include <weft/base/settings.hpp>
#include <weft/transport/congestion_control.hpp>

#include "rate_scaling.hpp"

namespace weft {
namespace {

const TableCondition kTimelyIsChosen("hca.timely", {"hca.congestion", {"timely"}});

const DurationParameter kLow =
    declare("hca.timely.t_low", "auto",
            "Below this round-trip time, the rate always rises. `auto` is 50us, or a quarter of "
            "that above 100 Gb/s, but no more than `t_high`.")
        .between("0us", "1s")
        .or_word("auto");
const DurationParameter kHigh =
    declare("hca.timely.t_high", "500us", "Above this round-trip time, the rate always falls.")
        .between("1ns", "1s");
const DurationParameter kMinRtt =
    declare("hca.timely.min_rtt", "auto",
            "The time by which changes of the round-trip time are divided to give the gradient. It "
            "is also the minimum time between updates. `auto` is 20us, or a quarter of that above "
            "100 Gb/s.")
        .between("1ns", "1s")
        .or_word("auto");
const RealParameter kAlpha =
    declare("hca.timely.alpha", "0.875",
            "The weight of the newest sample in the gradient's moving average.")
        .between("0", "1");
const RealParameter kBeta = declare("hca.timely.beta", "auto",
                                    "The factor of the multiplicative decrease. `auto` is 0.8, or "
                                    "a quarter of that above 100 Gb/s.")
                                .between("0", "1")
                                .or_word("auto");
const RateParameter kIncrease =
    declare("hca.timely.additive_increase", "auto",
            "The step of the additive increase. After five increases in a row, each step is five "
            "times this. `auto` is 100Mbps, or 0.4% of the link's rate above 100 Gb/s.")
        .between("0Mbps", "6.4Tbps")
        .or_word("auto");
const RateParameter kTimelyMinRate = declare("hca.timely.min_rate", "auto",
                                             "The minimum rate. `auto` is 1Gbps, scaled up in "
                                             "proportion to the link's rate above 100 Gb/s.")
                                         .between("1Mbps", "6.4Tbps")
                                         .or_word("auto");

struct TimelyConfig {
  Picoseconds low_ps;
  Picoseconds high_ps;
  Picoseconds min_rtt_ps;
  double alpha;
  double beta;
  double increase;
  double min_rate;
};

/// TIMELY's keys as the scenario gives them. An unset value is `auto`, and depends on the link's
/// rate.
struct TimelySettings {
  std::optional<Picoseconds> low_ps;
  Picoseconds high_ps;
  std::optional<Picoseconds> min_rtt_ps;
  double alpha;
  std::optional<double> beta;
  std::optional<BitsPerSecond> increase;
  std::optional<BitsPerSecond> min_rate;

  /// On a fast link, updates are four times as frequent and each cut is a quarter as strong. A
  /// growing queue is therefore answered sooner, with the same total cut per microsecond of growth.
  /// Messages also end sooner, so each increase is four times as large a fraction of the link's
  /// rate.
  TimelyConfig at(BitsPerSecond line_rate) const {
    const int divisor = is_fast_link(line_rate) ? 4 : 1;
    return {
        low_ps.value_or(std::min(50 * kMicrosecond / divisor, high_ps)),
        high_ps,
        min_rtt_ps.value_or(20 * kMicrosecond / divisor),
        alpha,
        beta.value_or(0.8 / divisor),
        static_cast<double>(increase.value_or(divisor * scaled_to_link(100'000'000, line_rate))),
        static_cast<double>(min_rate.value_or(scaled_to_link(kGbps, line_rate)))};
  }
};

/// TIMELY congestion control. It updates the rate once per round trip. While the round-trip time is
/// between two bounds, the rate follows the round-trip time's gradient.
class Timely final : public CongestionControl {
 public:
  Timely(const TimelyConfig& config, BitsPerSecond line_rate)
      : config_(config), line_rate_(static_cast<double>(line_rate)), rate_(line_rate_) {}

  void on_ack(Picoseconds sent_ps, Picoseconds now) override {
    if (last_rtt_ps_ > 0 && (sent_ps < updated_ps_ || now < updated_ps_ + config_.min_rtt_ps))
      return;
    const Picoseconds rtt_ps = now - sent_ps;
    if (last_rtt_ps_ > 0) update(rtt_ps);
    last_rtt_ps_ = rtt_ps;
    updated_ps_ = now;
  }

  double rate(Picoseconds /*now*/) override { return rate_; }
  std::optional<Picoseconds> next_rate_rise_ps() const override { return kNever; }

 private:
  static constexpr int kRisesBeforeHyper = 5;

  void update(Picoseconds rtt_ps) {
    gradient_ += config_.alpha * (ratio(rtt_ps - last_rtt_ps_, config_.min_rtt_ps) - gradient_);
    if (rtt_ps < config_.low_ps || (rtt_ps <= config_.high_ps && gradient_ <= 0)) {
      rate_ += config_.increase * (rises_++ < kRisesBeforeHyper ? 1 : kRisesBeforeHyper);
    } else {
      rate_ *= 1 - config_.beta *
                       (rtt_ps > config_.high_ps ? 1 - ratio(config_.high_ps, rtt_ps) : gradient_);
      rises_ = 0;
    }
    rate_ = std::min(line_rate_, std::max(config_.min_rate, rate_));
  }

  TimelyConfig config_;
  double line_rate_;
  double rate_;
  double gradient_ = 0;
  std::int64_t rises_ = 0;
  Picoseconds last_rtt_ps_ = 0;
  Picoseconds updated_ps_ = 0;
};

const CongestionSchemes::Shipped kTimelyScheme("timely", [](const Settings& settings) {
  const TimelySettings values{settings.find(kLow),          settings.get(kHigh),
                              settings.find(kMinRtt),       settings.get(kAlpha),
                              settings.find(kBeta),         settings.find(kIncrease),
                              settings.find(kTimelyMinRate)};
  if (values.low_ps > values.high_ps) {
    throw settings.error(
        kLow, {fmt::format("it is above t_high ({})", settings.text(kHigh)), "lower it"});
  }
  return CongestionScheme{[values](BitsPerSecond line_rate) {
                            return std::make_unique<Timely>(values.at(line_rate), line_rate);
                          },
                          std::nullopt, "hca.timely.additive_increase, beta and t_low"};
});

}  // namespace
}  // namespace weft
