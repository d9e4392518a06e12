#pragma once

#include <weft/hca/congestion_control.hpp>

namespace weft {

struct DcqcnConfig {
  double g = 0;
  Picoseconds alpha_period_ps = 0;
  Picoseconds decrease_period_ps = 0;
  Picoseconds increase_period_ps = 0;
  std::int64_t fast_recovery_steps = 0;
  BitsPerSecond additive_increase = 0;
  BitsPerSecond hyper_increase = 0;
  BitsPerSecond min_rate = 0;
};

/// DCQCN as ConnectX adapters run it, which differs from the paper: alpha moves once a period and
/// not once a notice, cuts come only at period ends, back-to-back cuts keep the target rate, and
/// there is no byte counter. The first notice sets alpha to 1 and starts the periods.
class Dcqcn final : public CongestionControl {
 public:
  Dcqcn(const DcqcnConfig& config, BitsPerSecond line_rate);

  void on_congestion_notice(Picoseconds now) override;
  double rate(Picoseconds now) override;

 private:
  void catch_up(Picoseconds now);
  void update_alpha(Picoseconds now);
  void decrease();
  void increase();

  DcqcnConfig config_;
  double line_rate_;
  double rate_;
  double target_rate_;
  double alpha_ = 1;
  bool notice_in_alpha_period_ = false;
  std::int64_t increases_since_cut_ = 0;
  Picoseconds first_notice_ps_ = kNever;
  Picoseconds next_alpha_ps_ = kNever;
  Picoseconds next_decrease_ps_ = kNever;  ///< set only while a cut is owed
  Picoseconds next_increase_ps_ = kNever;
};

}  // namespace weft
