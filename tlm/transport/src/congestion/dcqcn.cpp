#include <algorithm>

#include <weft/transport/detail/dcqcn.hpp>

namespace weft {
namespace {

/// Exponentiation by squaring. Unlike std::pow, it gives the same bits with every maths library.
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
  if (first_cnp_ps_ == kNever) {
    first_cnp_ps_ = now;
    next_alpha_ps_ = now + config_.alpha_period_ps;
  } else {
    catch_up(now);
    update_alpha(now);
    cnp_in_alpha_period_ = true;
  }
  const Picoseconds period_ps = config_.decrease_period_ps;
  next_decrease_ps_ = now + period_ps - (now - first_cnp_ps_) % period_ps;
}

double Dcqcn::rate(Picoseconds now) {
  catch_up(now);
  return rate_;
}

void Dcqcn::on_packet_sent(Bytes wire_bytes, Picoseconds now) {
  if (!config_.byte_counter_bytes) return;
  catch_up(now);
  counted_bytes_ += wire_bytes;
  while (is_recovering() && counted_bytes_ >= *config_.byte_counter_bytes) {
    counted_bytes_ -= *config_.byte_counter_bytes;
    ++byte_increases_;
    increase();
  }
}

/// A pending cut will restart the increase timer.
std::optional<Picoseconds> Dcqcn::next_rate_rise_ps() const {
  return next_increase_ps_ < next_decrease_ps_ || next_decrease_ps_ == kNever
             ? next_increase_ps_
             : next_decrease_ps_ + config_.increase_period_ps;
}

void Dcqcn::catch_up(Picoseconds now) {
  while (std::min(next_decrease_ps_, next_increase_ps_) <= now) {
    if (next_decrease_ps_ <= next_increase_ps_) {
      decrease();
    } else {
      ++timer_increases_;
      next_increase_ps_ += config_.increase_period_ps;
      increase();
    }
  }
}

void Dcqcn::update_alpha(Picoseconds now) {
  if (now < next_alpha_ps_) return;
  const std::int64_t later_periods = (now - next_alpha_ps_) / config_.alpha_period_ps;
  alpha_ = (1 - config_.g) * alpha_ + (cnp_in_alpha_period_ ? config_.g : 0);
  alpha_ *= power(1 - config_.g, later_periods);
  cnp_in_alpha_period_ = false;
  next_alpha_ps_ += (later_periods + 1) * config_.alpha_period_ps;
}

void Dcqcn::decrease() {
  update_alpha(next_decrease_ps_);
  if (timer_increases_ + byte_increases_ > 0) target_rate_ = rate_;
  const double floor = std::min(line_rate_, static_cast<double>(config_.min_rate));
  rate_ = std::max(floor, rate_ * (1 - alpha_ / 2));
  timer_increases_ = 0;
  byte_increases_ = 0;
  counted_bytes_ = 0;
  next_increase_ps_ = next_decrease_ps_ + config_.increase_period_ps;
  next_decrease_ps_ = kNever;
}

/// How much the target rate rises for the increase that has just been counted.
BitsPerSecond Dcqcn::target_step() const {
  const std::int64_t steps = config_.fast_recovery_steps;
  if (std::max(timer_increases_, byte_increases_) <= steps) return 0;
  const bool is_hyper = config_.byte_counter_bytes
                            ? std::min(timer_increases_, byte_increases_) > steps
                            : timer_increases_ > steps + 1;
  return is_hyper ? config_.hyper_increase : config_.additive_increase;
}

void Dcqcn::increase() {
  target_rate_ = std::min(line_rate_, target_rate_ + static_cast<double>(target_step()));
  rate_ = (rate_ + target_rate_) / 2;
  if (line_rate_ - rate_ < 1) {  // fully recovered: there is nothing left for the timer to do
    rate_ = line_rate_;
    next_increase_ps_ = kNever;
  }
}

}  // namespace weft
