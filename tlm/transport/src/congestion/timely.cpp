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
            "Below this round trip the rate always rises. `auto` is 50us, or above 100 Gb/s a "
            "quarter of that, but no more than `t_high`.")
        .between("0us", "1s")
        .or_word("auto");
const DurationParameter kHigh =
    declare("hca.timely.t_high", "500us", "Above this round trip the rate always falls.")
        .between("1ns", "1s");
const DurationParameter kMinRtt =
    declare("hca.timely.min_rtt", "auto",
            "The round trip by which its gradient is divided, and the least time between updates. "
            "`auto` is 20us, or above 100 Gb/s a quarter of that.")
        .between("1ns", "1s")
        .or_word("auto");
const RealParameter kAlpha =
    declare("hca.timely.alpha", "0.875", "The weight of the newest difference in the gradient.")
        .between("0", "1");
const RealParameter kBeta =
    declare("hca.timely.beta", "auto",
            "The strength of a cut. `auto` is 0.8, or above 100 Gb/s a quarter of that.")
        .between("0", "1")
        .or_word("auto");
const RateParameter kIncrease =
    declare("hca.timely.additive_increase", "auto",
            "A rise; after five in a row, each is five times this. `auto` is 100Mbps, or above 100 "
            "Gb/s 0.4% of the link's rate.")
        .between("0Mbps", "6.4Tbps")
        .or_word("auto");
const RateParameter kTimelyMinRate =
    declare(
        "hca.timely.min_rate", "auto",
        "No cut goes below this. `auto` is 1Gbps, or above 100 Gb/s the same share of the link.")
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

/// The values as the scenario has them. One that is unset follows the link.
struct TimelySettings {
  std::optional<Picoseconds> low_ps;
  Picoseconds high_ps;
  std::optional<Picoseconds> min_rtt_ps;
  double alpha;
  std::optional<double> beta;
  std::optional<BitsPerSecond> increase;
  std::optional<BitsPerSecond> min_rate;

  /// On a fast link the updates are four times as frequent and a quarter as strong. So a queue that
  /// grows is answered sooner, and by the same cut for each microsecond of growth. Messages end
  /// sooner too, so a rise is four times the share of the link.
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

/// TIMELY: follows the gradient of the round-trip time between two bounds, once a round trip.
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
