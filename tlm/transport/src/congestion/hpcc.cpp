#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include <weft/base/settings.hpp>
#include <weft/transport/congestion_control.hpp>
#include <weft/wire/framing.hpp>
#include <weft/wire/telemetry.hpp>

namespace weft {
namespace {

const TableCondition kHpccIsChosen("hca.hpcc", {"hca.congestion", {"hpcc"}});

const RealParameter kUtilisation =
    declare("hca.hpcc.utilisation", "0.95",
            "The target utilisation of the path's busiest link: HPCC's eta.")
        .between("0.01", "1");
const IntegerParameter kMaxStage = declare("hca.hpcc.max_stage", "5",
                                           "The number of round trips of additive increase, after "
                                           "which the window is increased multiplicatively.")
                                       .between("0", "1000");
const SizeParameter kWindowStep =
    declare("hca.hpcc.additive_increase", "auto",
            "How much the window grows in each round trip. With `auto`, 100 flows together fill "
            "the share of the link that `utilisation` leaves free; the value is at least 1 B.")
        .between("1B", "1GiB")
        .or_word("auto");

struct HpccConfig {
  double utilisation;
  std::int64_t max_stage;
  std::optional<Bytes> step_bytes;
};

/// High Precision Congestion Control. From the telemetry of two packets it estimates the
/// utilisation of the path's busiest link. It then scales its window to bring that utilisation to
/// the target.
class Hpcc final : public CongestionControl {
 public:
  Hpcc(const HpccConfig& config, const ControlContext& context)
      : config_(config),
        round_trip_ps_(context.base_round_trip_ps),
        line_rate_(static_cast<double>(context.line_rate)),
        full_window_(line_rate_ / 8 * ratio(round_trip_ps_, kSecond)),
        step_(config.step_bytes ? static_cast<double>(*config.step_bytes)
                                : std::max(1.0, full_window_ * (1 - config.utilisation) / 100)),
        host_bytes_(context.host_bytes),
        ack_bytes_(context.ack_bytes),
        window_(full_window_),
        reference_(full_window_) {
    if (round_trip_ps_ <= 0)
      throw std::invalid_argument(
          "without a FabricPlan, HPCC needs LinkConfig::base_round_trip_ps");
  }

  double rate(Picoseconds /*now*/) override { return line_rate_ * share(); }
  std::optional<Picoseconds> next_rate_rise_ps() const override { return kNever; }
  /// The base round trip leaves out the time inside the adapters, so the window adds their bytes.
  Bytes window_bytes() const override {
    return static_cast<std::int64_t>(window_ + share() * static_cast<double>(host_bytes_)) +
           ack_bytes_;
  }

  void on_acknowledged(const AckInfo& ack) override {
    if (ack.telemetry == nullptr || !measure(*ack.telemetry)) return;
    const bool scales = load_ >= config_.utilisation || stage_ >= config_.max_stage;
    const double factor = scales ? config_.utilisation / std::max(load_, 1e-3) : 1;
    window_ = std::min(full_window_, reference_ * factor + step_);
    // The reference window changes only once per round trip, so that the sender does not react to
    // the same queue many times.
    if (ack.sent_ps < referred_ps_) return;
    referred_ps_ = ack.now;
    reference_ = window_;
    stage_ = scales ? 0 : stage_ + 1;
  }

 private:
  double share() const { return window_ / full_window_; }

  /// Updates the estimate of the load. Returns false if none of the reported links has an earlier
  /// report to compare with.
  bool measure(const Telemetry& telemetry) {
    std::optional<std::pair<double, Picoseconds>> busiest;
    for (std::size_t i = 0; i < telemetry.count; ++i) {
      const Telemetry::Hop& hop = telemetry.hops[i];
      Telemetry::Hop& latest = latest_.try_emplace(hop.link, hop).first->second;
      const Picoseconds span_ps = hop.time - latest.time;
      if (span_ps <= 0) continue;
      const Telemetry::Hop before = std::exchange(latest, hop);
      const double bytes_per_ps = ratio(hop.rate, 8 * kSecond);
      const double load = (ratio(std::min(hop.queue_bytes, before.queue_bytes), round_trip_ps_) +
                           ratio(hop.sent_bytes - before.sent_bytes, span_ps)) /
                          bytes_per_ps;
      if (!busiest || load > busiest->first) busiest = {load, span_ps};
    }
    if (busiest)
      load_ += std::min(1.0, ratio(busiest->second, round_trip_ps_)) * (busiest->first - load_);
    return busiest.has_value();
  }

  HpccConfig config_;
  Picoseconds round_trip_ps_;
  double line_rate_;
  double full_window_;
  double step_;
  Bytes host_bytes_;
  Bytes ack_bytes_;
  double window_;
  double reference_;
  double load_ = 1;
  std::int64_t stage_ = 0;
  Picoseconds referred_ps_ = 0;
  /// The latest report for each link. A connection may use several ports or paths.
  std::map<std::uint64_t, Telemetry::Hop> latest_;
};

CongestionScheme read_hpcc(const Settings& settings) {
  if (settings.text("fabric.protocol") != "roce")
    throw settings.error("hca.congestion", {"HPCC is RoCEv2's", R"(set fabric.protocol = "roce")"});
  CongestionScheme scheme;
  scheme.keys_to_tune = "hca.hpcc.utilisation and additive_increase";
  scheme.make_control_in =
      [config = HpccConfig{settings.get(kUtilisation), settings.get(kMaxStage),
                           settings.find(kWindowStep)}](const ControlContext& context) {
        return std::make_unique<Hpcc>(config, context);
      };
  return scheme;
}

const CongestionSchemes::Shipped kHpcc("hpcc", read_hpcc,
                                       {/*needs_round_trip=*/true, /*uses_telemetry=*/true});

}  // namespace
}  // namespace weft
