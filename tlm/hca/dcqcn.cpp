#include <algorithm>

#include <weft/base/settings.hpp>
#include <weft/hca/dcqcn.hpp>
#include <weft/link/framing.hpp>

namespace weft {
namespace {

const TableCondition kIsChosen("hca.dcqcn", {"hca.congestion", {"dcqcn"}});
const TableCondition kHasSwitches("hca.dcqcn", {"fabric.topology", {"direct"}, true});
const TableCondition kHasMarks("hca.dcqcn", {"switch.ecn.enabled", {"true"}});

const RealParameter kG = declare("hca.dcqcn.g", "0.00390625",
                                 "How far alpha moves towards 1 or 0 in each of its periods.")
                             .between("0", "1");

const DurationParameter kCnpInterval =
    declare("hca.dcqcn.cnp_interval", "0us",
            "The least time between a queue pair's congestion notifications.")
        .between("0us", "1s");

const DurationParameter kCnpDelay =
    declare("hca.dcqcn.cnp_delay", "0us", "From a marked packet's arrival to its notification.")
        .between("0us", "1s");

const DurationParameter kReactionDelay =
    declare("hca.dcqcn.reaction_delay", "0us",
            "From a notification's arrival to the sender's taking note of it.")
        .between("0us", "1s");

const IntegerParameter kCnpPriority =
    declare("hca.dcqcn.cnp_priority", "6", "The priority in which notifications travel.")
        .between("0", "7");

const DurationParameter kAlphaPeriod =
    declare("hca.dcqcn.alpha_period", "1us", "How often alpha moves.").between("1ns", "1s");

const DurationParameter kDecreasePeriod =
    declare("hca.dcqcn.decrease_period", "4us",
            "How often the rate is cut by alpha/2, if a notification has come.")
        .between("1ns", "1s");

const DurationParameter kIncreasePeriod =
    declare("hca.dcqcn.increase_period", "300us",
            "How often, without a cut, the rate moves halfway to its target.")
        .between("1ns", "1s");

const IntegerParameter kFastRecoverySteps =
    declare("hca.dcqcn.fast_recovery_steps", "1", "Increases before the target starts to rise.")
        .between("0", "1000000");

const RateParameter kAdditiveIncrease =
    declare("hca.dcqcn.additive_increase", "20Mbps", "The target's first rise after fast recovery.")
        .between("0Mbps", "6.4Tbps");

const RateParameter kHyperIncrease =
    declare("hca.dcqcn.hyper_increase", "200Mbps", "Each later rise of the target.")
        .between("0Mbps", "6.4Tbps");

const RateParameter kMinRate =
    declare("hca.dcqcn.min_rate", "1Gbps", "No cut goes below this.").between("1Mbps", "6.4Tbps");

const CongestionSchemes::Entry kScheme("dcqcn", [](const Settings& settings) {
  if (read_protocol(settings) != Protocol::kRoce) {
    throw settings.error(
        "hca.congestion",
        {"DCQCN is RoCEv2's", R"(use "infiniband", or set fabric.protocol = "roce")"});
  }
  const DcqcnConfig config{settings.get(kG),
                           settings.get(kAlphaPeriod),
                           settings.get(kDecreasePeriod),
                           settings.get(kIncreasePeriod),
                           settings.get(kFastRecoverySteps),
                           settings.get(kAdditiveIncrease),
                           settings.get(kHyperIncrease),
                           settings.get(kMinRate)};
  return CongestionScheme{
      [config](BitsPerSecond line_rate) { return std::make_unique<Dcqcn>(config, line_rate); },
      CongestionScheme::Notices{settings.get(kCnpInterval), settings.get(kCnpDelay),
                                settings.get(kReactionDelay),
                                static_cast<Priority>(settings.get(kCnpPriority))}};
});

/// By squaring, which gives the same bits with every maths library.
double power(double base, std::int64_t exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

}  // namespace

Dcqcn::Dcqcn(const DcqcnConfig& config, BitsPerSecond line_rate)
    : config_(config),
      line_rate_(static_cast<double>(line_rate)),
      rate_(line_rate_),
      target_rate_(line_rate_) {}

void Dcqcn::on_congestion_notice(Picoseconds now) {
  if (first_notice_ps_ == kNever) {
    first_notice_ps_ = now;
    next_alpha_ps_ = now + config_.alpha_period_ps;
  } else {
    catch_up(now);
    update_alpha(now);
    notice_in_alpha_period_ = true;
  }
  const Picoseconds period_ps = config_.decrease_period_ps;
  next_decrease_ps_ = now + period_ps - (now - first_notice_ps_) % period_ps;
}

double Dcqcn::rate(Picoseconds now) {
  catch_up(now);
  return rate_;
}

void Dcqcn::catch_up(Picoseconds now) {
  while (std::min(next_decrease_ps_, next_increase_ps_) <= now) {
    if (next_decrease_ps_ <= next_increase_ps_) {
      decrease();
    } else {
      increase();
    }
  }
}

void Dcqcn::update_alpha(Picoseconds now) {
  if (now < next_alpha_ps_) return;
  const std::int64_t later_periods = (now - next_alpha_ps_) / config_.alpha_period_ps;
  alpha_ = (1 - config_.g) * alpha_ + (notice_in_alpha_period_ ? config_.g : 0);
  alpha_ *= power(1 - config_.g, later_periods);
  notice_in_alpha_period_ = false;
  next_alpha_ps_ += (later_periods + 1) * config_.alpha_period_ps;
}

void Dcqcn::decrease() {
  update_alpha(next_decrease_ps_);
  if (increases_since_cut_ > 0) target_rate_ = rate_;
  const double floor = std::min(line_rate_, static_cast<double>(config_.min_rate));
  rate_ = std::max(floor, rate_ * (1 - alpha_ / 2));
  increases_since_cut_ = 0;
  next_increase_ps_ = next_decrease_ps_ + config_.increase_period_ps;
  next_decrease_ps_ = kNever;
}

void Dcqcn::increase() {
  if (increases_since_cut_ >= config_.fast_recovery_steps) {
    const BitsPerSecond rise = increases_since_cut_ == config_.fast_recovery_steps
                                   ? config_.additive_increase
                                   : config_.hyper_increase;
    target_rate_ = std::min(line_rate_, target_rate_ + static_cast<double>(rise));
  }
  ++increases_since_cut_;
  rate_ = (rate_ + target_rate_) / 2;
  next_increase_ps_ += config_.increase_period_ps;
  if (line_rate_ - rate_ < 1) {  // fully recovered: there is nothing left for the timer to do
    rate_ = line_rate_;
    next_increase_ps_ = kNever;
  }
}

}  // namespace weft
