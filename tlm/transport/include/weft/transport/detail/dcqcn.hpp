#pragma once

#include <weft/transport/congestion_control.hpp>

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
  std::optional<Bytes> byte_counter_bytes{};
};

/// DCQCN, following the rules that the HPCC simulator gives for ConnectX adapters.
///
/// These rules differ from the DCQCN paper in three ways. Alpha is updated once per period, not
/// once per CNP. The rate is cut only at the end of a period. Consecutive cuts leave the target
/// rate unchanged. The first CNP sets alpha to 1 and starts the periods. The HPCC simulator has no
/// byte counter, so the byte counter follows the paper.
class Dcqcn final : public CongestionControl {
 public:
  Dcqcn(const DcqcnConfig& config, BitsPerSecond line_rate);

  void on_congestion_notice(Picoseconds now) override;
  double rate(Picoseconds now) override;
  void on_packet_sent(Bytes wire_bytes, Picoseconds now) override;
  std::optional<Picoseconds> next_rate_rise_ps() const override;

 private:
  void catch_up(Picoseconds now);
  void update_alpha(Picoseconds now);
  void decrease();
  void increase();
  BitsPerSecond target_step() const;
  bool is_recovering() const { return next_increase_ps_ != kNever; }

  DcqcnConfig config_;
  double line_rate_;
  double rate_;
  double target_rate_;
  double alpha_ = 1;
  bool cnp_in_alpha_period_ = false;
  std::int64_t timer_increases_ = 0;  ///< since the last cut
  std::int64_t byte_increases_ = 0;   ///< since the last cut
  Bytes counted_bytes_ = 0;           ///< towards the next byte increase
  Picoseconds first_cnp_ps_ = kNever;
  Picoseconds next_alpha_ps_ = kNever;
  Picoseconds next_decrease_ps_ = kNever;  ///< set only while a cut is pending
  Picoseconds next_increase_ps_ = kNever;
};

}  // namespace weft
