// Network-signal congestion control (NSCC). A sender keeps one window for all the paths to a peer,
// and adjusts it by ECN marks, queueing delay and trims. "The simulator" here is htsim, the
// specification's reference simulator.

#include <algorithm>

#include <weft/base/settings.hpp>
#include <weft/transport/congestion_control.hpp>
#include <weft/wire/framing.hpp>

namespace weft::uet {
namespace {

const TableCondition kNsccIsChosen("hca.nscc", {"hca.congestion", {"nscc", "nscc_rccc"}});

const DurationParameter kTargetDelay =
    declare("hca.nscc.target_delay", "auto",
            "The target queueing delay. `auto` is three quarters of `fabric.round_trip`, or all of "
            "it if trimming is off.")
        .between("1ns", "1s")
        .or_word("auto");

const SizeParameter kMaxWindow =
    declare("hca.nscc.max_window", "auto",
            "The initial and maximum window. `auto` is 1.5 times what the link carries in the "
            "minimum round trip seen, plus the data that the adapters hold.")
        .between("1B", "1GiB")
        .or_word("auto");

const ChoiceParameter kRules =
    declare(
        "hca.nscc.rules", "specification",
        "Which rules to follow where the specification and its reference simulator, htsim, differ.")
        .one_of({"specification", "htsim"});

struct NsccConfig {
  std::optional<Picoseconds> target_delay_ps;
  std::optional<Bytes> max_window_bytes;
  bool is_as_htsim;
  bool has_trimming;
  bool has_credit;
  Bytes mtu_bytes;
};

class Nscc final : public CongestionControl {
 public:
  Nscc(const NsccConfig& config, const ControlContext& context)
      : round_trip_ps_(context.base_round_trip_ps),
        target_ps_(config.target_delay_ps.value_or(
            config.has_trimming ? context.base_round_trip_ps * 3 / 4 : context.base_round_trip_ps)),
        scale_(
            ratio(bytes_sent_in(context.base_round_trip_ps, context.line_rate), kReferenceBytes)),
        step_bytes_(scale_ * real(config.is_as_htsim ? config.mtu_bytes : context.packet_bytes)),
        context_(context),
        config_(config) {
    set_max_window();
    window_ = max_window_;
  }

  double rate(Picoseconds /*now*/) override { return real(context_.line_rate); }
  Bytes window_bytes() const override { return static_cast<std::int64_t>(window_); }

  void on_acknowledged(const AckInfo& ack) override;
  void on_loss(const LossInfo& loss) override;

 private:
  // The gains were set for 100 Gb/s and a round trip of 12 us, and are scaled from there.
  static constexpr Bytes kReferenceBytes = 150'000;
  static constexpr Picoseconds kReferencePs = 12 * kMicrosecond;

  static double real(std::int64_t quantity) { return static_cast<double>(quantity); }

  void set_window(double bytes) {
    window_ = std::clamp(bytes, real(context_.packet_bytes), max_window_);
  }
  void set_max_window() {
    max_window_ = real(
        std::max(context_.packet_bytes,
                 config_.max_window_bytes.value_or(context_.max_window_bytes(round_trip_ps_))));
  }
  void note_round_trip(Picoseconds sample_ps) {
    if (sample_ps >= round_trip_ps_ || sample_ps <= 0) return;
    round_trip_ps_ = sample_ps;
    set_max_window();
    set_window(window_);
  }
  void note_delay(Picoseconds delay_ps, bool is_marked, Picoseconds now);
  bool adapts_quickly(bool is_marked, Picoseconds delay_ps, Bytes in_flight_bytes, Picoseconds now);
  void increase(Bytes acked_bytes, Picoseconds delay_ps);
  void decrease(Picoseconds now);
  void apply_increases(Picoseconds now);

  double window_ = 0;
  double max_window_ = 0;
  Picoseconds round_trip_ps_;  ///< the minimum so far
  Picoseconds target_ps_;
  double scale_;       ///< the path's bandwidth-delay product divided by kReferenceBytes
  double step_bytes_;  ///< a packet's size times `scale_`
  double mean_delay_ps_ = 0;
  Picoseconds delay_noted_ps_ = 0;

  double increase_ = 0;  ///< the pending increase in bytes, multiplied by the window
  Bytes received_bytes_ = 0;
  Picoseconds adjusted_ps_ = kNever;
  Picoseconds decreased_ps_ = 0;
  Bytes calm_bytes_ = 0;
  bool is_fast_ = false;

  bool has_lost_ = false;
  Bytes achieved_bytes_ = 0;
  Bytes bytes_to_ignore_ = 0;
  Picoseconds period_end_ps_ = 0;

  ControlContext context_;
  NsccConfig config_;
};

void Nscc::on_acknowledged(const AckInfo& ack) {
  achieved_bytes_ += ack.acked_bytes;
  received_bytes_ += ack.acked_bytes;
  bytes_to_ignore_ -= ack.acked_bytes;
  if (ack.penalty > 0)
    set_window(std::min(window_, real(ack.in_flight_bytes)) -
               real(ack.penalty * ack.acked_bytes) / 128);
  if (!ack.is_timed && !config_.is_as_htsim) return;

  auto delay_ps = static_cast<std::int64_t>(mean_delay_ps_);
  if (ack.is_timed) {
    note_round_trip(ack.round_trip_ps());
    note_delay(delay_ps = ack.round_trip_ps() - round_trip_ps_, ack.is_marked, ack.now);
  }
  if (adapts_quickly(ack.is_marked, delay_ps, ack.in_flight_bytes, ack.now)) return;
  if (ack.is_marked && delay_ps >= target_ps_) decrease(ack.now);
  if (ack.penalty > 0) return;
  if (!ack.is_marked) increase(ack.acked_bytes, delay_ps);
  apply_increases(ack.now);
}

void Nscc::on_loss(const LossInfo& loss) {
  if (loss.sign == LossInfo::Sign::kTimeout) return set_window(window_ - real(loss.bytes));
  const bool is_at_last_hop = loss.sign == LossInfo::Sign::kLastHopTrim;
  if (loss.sign != LossInfo::Sign::kTrim && !is_at_last_hop) return;
  note_round_trip(loss.now - loss.sent_ps);
  note_delay(context_.base_round_trip_ps, true, loss.now);
  bytes_to_ignore_ -= loss.bytes;
  const bool is_left_to_credit = is_at_last_hop && config_.has_credit;
  if (is_left_to_credit && !config_.is_as_htsim) return;
  has_lost_ = true;
  if (!adapts_quickly(true, 0, loss.in_flight_bytes, loss.now) && !is_left_to_credit)
    set_window(window_ - real(loss.bytes));
}

/// Updates the mean delay. The specification averages over about a round trip, and the simulator
/// over 80 samples.
void Nscc::note_delay(Picoseconds delay_ps, bool is_marked, Picoseconds now) {
  double weight = std::min(1.0, ratio(now - std::exchange(delay_noted_ps_, now), round_trip_ps_));
  if (config_.is_as_htsim) {
    weight = 1.0 / 80;
    if (!is_marked && delay_ps > target_ps_) delay_ps = round_trip_ps_ / 4;
  }
  mean_delay_ps_ += weight * (real(delay_ps) - mean_delay_ps_);
}

/// Quick adapt. Under heavy congestion, the window is set to the bytes that were delivered in the
/// last period. The marks of the packets that were in flight at that moment are then ignored.
/// Returns true if it has set the window, or is ignoring this mark.
bool Nscc::adapts_quickly(bool is_marked, Picoseconds delay_ps, Bytes in_flight_bytes,
                          Picoseconds now) {
  if (config_.has_credit && !config_.is_as_htsim) return false;
  bool has_adapted = is_marked && bytes_to_ignore_ > 0;
  if (!has_adapted && now > period_end_ps_) {
    const bool is_slow =
        delay_ps > 4 * target_ps_ && (!config_.has_trimming || config_.is_as_htsim);
    has_adapted =
        period_end_ps_ != 0 && (has_lost_ || is_slow) && real(achieved_bytes_) < max_window_ / 8;
    if (has_adapted) {
      set_window(real(achieved_bytes_));
      bytes_to_ignore_ = in_flight_bytes;
      has_lost_ = false;
    }
    achieved_bytes_ = 0;
    period_end_ps_ = now + round_trip_ps_ + target_ps_;
  }
  if (has_adapted) {
    increase_ = 0;
    received_bytes_ = 0;
  }
  return has_adapted;
}

/// When the delay is above the target, every flow gains the same amount. Below the target, the gain
/// is proportional to the distance from the target. After a whole window with almost no delay, the
/// window grows immediately (fast increase).
void Nscc::increase(Bytes acked_bytes, Picoseconds delay_ps) {
  const double acked = real(acked_bytes);
  if (delay_ps >= target_ps_) {
    increase_ += 5 * step_bytes_ * acked;
    return;
  }
  // The simulator treats 1 us as almost no delay. That is true only if the target is several times
  // longer.
  const bool is_calm = delay_ps < std::min<Picoseconds>(kMicrosecond, target_ps_ / 4);
  calm_bytes_ = is_calm ? calm_bytes_ + acked_bytes : Bytes{0};
  is_fast_ = is_calm && (is_fast_ || real(calm_bytes_) > window_);
  if (is_fast_) {
    set_window(window_ + 0.25 * scale_ * acked);
  } else {
    increase_ += 4 * step_bytes_ * acked * ratio(target_ps_ - delay_ps, kReferencePs);
  }
}

void Nscc::decrease(Picoseconds now) {
  is_fast_ = false;
  calm_bytes_ = 0;
  if (mean_delay_ps_ <= real(target_ps_) || now - decreased_ps_ <= round_trip_ps_) return;
  set_window(window_ *
             std::max(0.5, 1 - 0.8 * (mean_delay_ps_ - real(target_ps_)) / mean_delay_ps_));
  decreased_ps_ = now;
}

void Nscc::apply_increases(Picoseconds now) {
  adjusted_ps_ = std::min(adjusted_ps_, now);
  const bool is_period_over = now - adjusted_ps_ >= context_.base_round_trip_ps;
  if (!is_period_over && received_bytes_ <= 8 * context_.packet_bytes) return;
  set_window(window_ + increase_ / window_ + (is_period_over ? 0.15 * step_bytes_ : 0));
  if (is_period_over) adjusted_ps_ = now;
  increase_ = 0;
  received_bytes_ = 0;
}

void require_ultra_ethernet(const Settings& settings) {
  if (settings.holds_anywhere(fabric_is_ultra_ethernet())) return;
  throw settings.error("hca.congestion",
                       {"this is Ultra Ethernet's", R"(set fabric.protocol = "ultra_ethernet")"});
}

CongestionScheme read_nscc(const Settings& settings) {
  require_ultra_ethernet(settings);
  const NsccConfig config{settings.find(kTargetDelay),
                          settings.find(kMaxWindow),
                          settings.get(kRules) == "htsim",
                          settings.text("switch.trim.enabled") == "true",
                          congestion_traits_in(settings).grants_credit,
                          Framing::from(settings).mtu_bytes};
  CongestionScheme scheme;
  scheme.keys_to_tune = "hca.nscc.target_delay and max_window, and switch.ecn.kmin";
  scheme.make_control_in = [config](const ControlContext& context) {
    return std::make_unique<Nscc>(config, context);
  };
  return scheme;
}

/// RCCC needs no CongestionControl, because the transport itself keeps the credit.
CongestionScheme read_rccc(const Settings& settings) {
  require_ultra_ethernet(settings);
  CongestionScheme scheme;
  scheme.keys_to_tune = "hca.uet.grant and fabric.round_trip";
  return scheme;
}

constexpr CongestionTraits kWithCredit{/*needs_round_trip=*/true, /*uses_telemetry=*/false,
                                       /*grants_credit=*/true};

/// Spraying builds queues by chance before the links are full, and NSCC cuts its window for them.
/// This value comes from 24 packet-level runs of permutations and shifts, with 16 to 128 hosts, at
/// 100 and 400 Gb/s, from full bisection to 4:1. Saturated uplinks carried a median of 88% of their
/// rate, and mostly 81% to 96%.
constexpr double kSprayedLinkShare = 0.9;

constexpr CongestionTraits nscc_traits(bool grants_credit) {
  return {/*needs_round_trip=*/true, /*uses_telemetry=*/false, grants_credit, kSprayedLinkShare};
}

const CongestionSchemes::Shipped kNscc("nscc", read_nscc, nscc_traits(false));
const CongestionSchemes::Shipped kRccc("rccc", read_rccc, kWithCredit);
const CongestionSchemes::Shipped kNsccAndRccc("nscc_rccc", read_nscc, nscc_traits(true));

}  // namespace
}  // namespace weft::uet
