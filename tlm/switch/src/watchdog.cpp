#include <algorithm>

#include <weft/base/settings.hpp>
#include <weft/switch/watchdog.hpp>
#include <weft/wire/framing.hpp>

namespace weft {
namespace {

const DurationParameter kWatchdog =
    declare("switch.pfc.watchdog", "none",
            "The timeout of the PFC watchdog. A queue that has held packets under a continuous "
            "pause for this long starts to discard them.")
        .between("1ns", "1000s")
        .or_word("none")
        .when("switch.pfc.enabled", {"true"});

const DurationParameter kRestore =
    declare("switch.pfc.watchdog_restore", "auto",
            "A queue whose watchdog has tripped forwards again after this long without a pause. "
            "`auto` is the same time as `watchdog`.")
        .between("1ns", "1000s")
        .or_word("auto")
        .when("switch.pfc.enabled", {"true"})
        .unless("switch.pfc.watchdog", {"none"});

const FlagParameter kDropsIngress =
    declare("switch.pfc.watchdog_ingress", "false",
            "Whether a queue whose watchdog has tripped also drops the packets that arrive by its "
            "port in its priority, as SONiC's drop action does.")
        .when("switch.pfc.enabled", {"true"})
        .unless("switch.pfc.watchdog", {"none"});

const DurationParameter kLifetime =
    declare("switch.credits.lifetime", "none",
            "The head-of-queue lifetime: a packet that is first at "
            "an output for this long is discarded.")
        .between("1ns", "1000s")
        .or_word("none")
        .when(fabric_has_virtual_lanes().because("Ethernet has the PFC watchdog in its place"));

}  // namespace

std::optional<WatchdogConfig> WatchdogConfig::from(const Settings& settings) {
  if (const auto lifetime_ps = settings.find(kLifetime)) return WatchdogConfig{*lifetime_ps};
  const auto patience_ps = settings.find(kWatchdog);
  if (!patience_ps) return std::nullopt;
  return WatchdogConfig{*patience_ps, settings.find(kRestore).value_or(*patience_ps),
                        settings.get(kDropsIngress)};
}

Watchdog::Verdict Watchdog::judge(const WatchdogConfig& config, bool has_packets, bool is_paused,
                                  Picoseconds now) {
  if (is_tripped_) {
    due_ps_ = is_paused ? kNever : std::min(due_ps_, now + *config.restore_ps);
    if (now < due_ps_) return has_packets ? Verdict::kDiscard : Verdict::kKeep;
    is_tripped_ = false;
    due_ps_ = kNever;
  }
  const bool is_stuck = has_packets && (is_paused || !config.restore_ps);
  due_ps_ = is_stuck ? std::min(due_ps_, now + config.patience_ps) : kNever;
  if (now < due_ps_) return Verdict::kKeep;
  due_ps_ = kNever;
  is_tripped_ = config.restore_ps.has_value();
  return is_tripped_ ? Verdict::kTrip : Verdict::kDiscard;
}

}  // namespace weft
