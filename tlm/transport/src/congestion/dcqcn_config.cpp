// DCQCN's keys and presets.

#include <algorithm>

#include <weft/base/detail/preset.hpp>
#include <weft/base/settings.hpp>
#include <weft/transport/detail/dcqcn.hpp>
#include <weft/wire/framing.hpp>

#include "rate_scaling.hpp"

namespace weft {
namespace {

const TableCondition kDcqcnNeedsEthernet("hca.dcqcn",
                                         fabric_is_ethernet().because("DCQCN is RoCEv2's"));
const TableCondition kIsChosen("hca.dcqcn", {"hca.congestion", {"dcqcn"}});
const TableCondition kHasSwitches("hca.dcqcn", {"fabric.topology", {"direct"}, true});
const TableCondition kHasMarks("hca.dcqcn", {"switch.ecn.enabled", {"true"}});

const RealParameter kG = declare("hca.dcqcn.g", "0.00390625",
                                 "The gain g: the fraction by which alpha, the estimate of "
                                 "congestion, moves towards 1 or 0 in each `alpha_period`.")
                             .between("0", "1");

const DurationParameter kCnpInterval =
    declare("hca.dcqcn.cnp_interval", "0us",
            "The minimum time between two congestion notifications (CNPs) for one queue pair.")
        .between("0us", "1s");

const DurationParameter kCnpDelay =
    declare("hca.dcqcn.cnp_delay", "0us",
            "The time from a marked packet's arrival until its CNP is sent.")
        .between("0us", "1s");

const DurationParameter kReactionDelay =
    declare("hca.dcqcn.reaction_delay", "0us",
            "The time from a CNP's arrival until the sender acts on it.")
        .between("0us", "1s");

const IntegerParameter kCnpPriority =
    declare("hca.dcqcn.cnp_priority", "6", "The priority in which CNPs travel.").between("0", "7");

const DurationParameter kAlphaPeriod =
    declare("hca.dcqcn.alpha_period", "1us", "How often alpha is updated.").between("1ns", "1s");

const DurationParameter kDecreasePeriod =
    declare(
        "hca.dcqcn.decrease_period", "4us",
        "How often the rate is cut by the fraction alpha/2, if a CNP has arrived in that period.")
        .between("1ns", "1s");

const DurationParameter kIncreasePeriod =
    declare("hca.dcqcn.increase_period", "auto",
            "How often the rate moves halfway to the target rate, while there is no cut. `auto` is "
            "300us on links of up to 100 Gb/s. On faster links it is twice the longer of "
            "`decrease_period` and `cnp_interval`.")
        .between("1ns", "1s")
        .or_word("auto");

const SizeParameter kByteCounter = declare("hca.dcqcn.byte_counter", "none",
                                           "The rate also moves halfway to the target rate each "
                                           "time that this many bytes are sent without a cut.")
                                       .between("64B", "1TiB")
                                       .or_word("none");

const IntegerParameter kFastRecoverySteps =
    declare("hca.dcqcn.fast_recovery_steps", "1",
            "The number of rate increases after a cut before the target rate starts to rise.")
        .between("0", "1000000");

const RateParameter kAdditiveIncrease =
    declare("hca.dcqcn.additive_increase", "auto",
            "How much the target rate rises at each increase after fast recovery. `auto` is "
            "20Mbps, scaled up in proportion to the link's rate above 100 Gb/s.")
        .between("0Mbps", "6.4Tbps")
        .or_word("auto");

const RateParameter kHyperIncrease =
    declare("hca.dcqcn.hyper_increase", "auto",
            "How much the target rate rises at each later (hyper) increase. `auto` is 200Mbps, "
            "scaled up in proportion to the link's rate above 100 Gb/s.")
        .between("0Mbps", "6.4Tbps")
        .or_word("auto");

const RateParameter kDcqcnMinRate = declare("hca.dcqcn.min_rate", "auto",
                                            "The minimum rate. `auto` is 1Gbps, scaled up in "
                                            "proportion to the link's rate above 100 Gb/s.")
                                        .between("1Mbps", "6.4Tbps")
                                        .or_word("auto");

const ChoiceParameter kDcqcnPreset =
    declare("hca.dcqcn.preset", "auto",
            "A named set of values that replaces this table's defaults.")
        .one_from([] { return preset_names("hca.dcqcn.preset"); });

const PresetEntry kAutoValues({"hca.dcqcn.preset",
                               "auto",
                               "The defaults: the values of `hpcc` on links of up to 100 Gb/s, and "
                               "a faster recovery on faster links. It does not describe a product.",
                               {}});

const PresetEntry kHpccValues({"hca.dcqcn.preset",
                               "hpcc",
                               "The values that the HPCC simulator uses for 100 Gb/s, unchanged at "
                               "every rate. It does not describe a product.",
                               {{"hca.dcqcn.increase_period", "300us"},
                                {"hca.dcqcn.additive_increase", "20Mbps"},
                                {"hca.dcqcn.hyper_increase", "200Mbps"},
                                {"hca.dcqcn.min_rate", "1Gbps"}}});

const PresetEntry kConnectxValues(
    {"hca.dcqcn.preset",
     "connectx",
     "The defaults of ConnectX firmware, unchanged at every rate. The model has not been compared "
     "with such an adapter.",
     {{"hca.dcqcn.g", "0.0048828125", "mlxconfig's `DCE_TCP_G` of 1019, which is 1 - g in 1024ths"},
      {"hca.dcqcn.cnp_interval", "4us", "mlxconfig's `MIN_TIME_BETWEEN_CNPS`"},
      {"hca.dcqcn.alpha_period", "1us", "mlxconfig's `DCE_TCP_RTT`"},
      {"hca.dcqcn.decrease_period", "4us", "mlxconfig's `RATE_REDUCE_MONITOR_PERIOD`"},
      {"hca.dcqcn.increase_period", "300us", "mlxconfig's `RPG_TIME_RESET`"},
      {"hca.dcqcn.byte_counter", "2097088B",
       "mlxconfig's `RPG_BYTE_RESET` of 32,767, taken as units of 64 B"},
      {"hca.dcqcn.fast_recovery_steps", "1", "mlxconfig's `RPG_THRESHOLD`"},
      {"hca.dcqcn.additive_increase", "5Mbps", "mlxconfig's `RPG_AI_RATE`"},
      {"hca.dcqcn.hyper_increase", "50Mbps", "mlxconfig's `RPG_HAI_RATE`"},
      {"hca.dcqcn.min_rate", "1Mbps", "mlxconfig's `RPG_MIN_RATE`"}},
     true});

/// DCQCN's keys as the scenario gives them. An unset value is `auto`, and depends on the link's
/// rate.
class DcqcnSettings {
 public:
  explicit DcqcnSettings(const Settings& settings)
      : g_(settings.get(kG)),
        alpha_period_ps_(settings.get(kAlphaPeriod)),
        decrease_period_ps_(settings.get(kDecreasePeriod)),
        cnp_interval_ps_(settings.get(kCnpInterval)),
        increase_period_ps_(settings.find(kIncreasePeriod)),
        fast_recovery_steps_(settings.get(kFastRecoverySteps)),
        additive_increase_(settings.find(kAdditiveIncrease)),
        hyper_increase_(settings.find(kHyperIncrease)),
        min_rate_(settings.find(kDcqcnMinRate)),
        byte_counter_bytes_(settings.find(kByteCounter)) {}

  DcqcnConfig at(BitsPerSecond line_rate) const {
    // While congestion lasts, the rate is cut once per `cut_spacing_ps`. Twice that time without a
    // cut therefore shows that the congestion is over.
    const Picoseconds cut_spacing_ps = std::max(decrease_period_ps_, cnp_interval_ps_);
    return {g_,
            alpha_period_ps_,
            decrease_period_ps_,
            increase_period_ps_.value_or(is_fast_link(line_rate) ? 2 * cut_spacing_ps
                                                                 : 300 * kMicrosecond),
            fast_recovery_steps_,
            additive_increase_.value_or(scaled_to_link(20'000'000, line_rate)),
            hyper_increase_.value_or(scaled_to_link(200'000'000, line_rate)),
            min_rate_.value_or(scaled_to_link(kGbps, line_rate)),
            byte_counter_bytes_};
  }

 private:
  double g_;
  Picoseconds alpha_period_ps_;
  Picoseconds decrease_period_ps_;
  Picoseconds cnp_interval_ps_;
  std::optional<Picoseconds> increase_period_ps_;
  std::int64_t fast_recovery_steps_;
  std::optional<BitsPerSecond> additive_increase_;
  std::optional<BitsPerSecond> hyper_increase_;
  std::optional<BitsPerSecond> min_rate_;
  std::optional<Bytes> byte_counter_bytes_;
};

const CongestionSchemes::Shipped kScheme("dcqcn", [](const Settings& settings) {
  if (read_protocol(settings) != Protocol::kRoce) {
    throw settings.error(
        "hca.congestion",
        {"DCQCN is RoCEv2's", R"(use "infiniband", or set fabric.protocol = "roce")"});
  }
  return CongestionScheme{
      [values = DcqcnSettings(settings)](BitsPerSecond line_rate) {
        return std::make_unique<Dcqcn>(values.at(line_rate), line_rate);
      },
      CongestionScheme::Notices{settings.get(kCnpInterval), settings.get(kCnpDelay),
                                settings.get(kReactionDelay),
                                static_cast<Priority>(settings.get(kCnpPriority))},
      "hca.dcqcn.increase_period and additive_increase, and switch.ecn.kmin"};
});

}  // namespace
}  // namespace weft
