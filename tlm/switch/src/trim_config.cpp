#include <cmath>

#include <fmt/format.h>

#include <weft/base/settings.hpp>
#include <weft/switch/trim_config.hpp>

namespace weft {
namespace {

const TableCondition kTrimIsUltraEthernets("switch.trim", fabric_is_ultra_ethernet());

const FlagParameter kTrimEnabled =
    declare("switch.trim.enabled", "true",
            "Whether a lossy data packet that does not fit is trimmed to its headers and "
            "forwarded. If false, it is dropped.")
        .default_when({"fabric.protocol", {"ultra_ethernet"}, true}, "false")
        .default_when("switch.pfc.enabled", "true", "false")
        .default_when(some_link_has_credits(), "false");

Declaration trim_limit(const std::string& name, const std::string& description) {
  return declare("switch.trim." + name, "auto", description)
      .between("1B", "1TiB")
      .one_of({"auto", "none"});
}

Declaration trim_key(const std::string& name, const std::string& default_text,
                     const std::string& description) {
  return declare("switch.trim." + name, default_text, description)
      .when("switch.trim.enabled", {"true"});
}

const SizeParameter kTrimThreshold = trim_limit(
    "threshold",
    "The output queue length above which lossy data is trimmed, or is dropped if trimming is off. "
    "`auto` is what the port sends in `fabric.round_trip`, or five times that if trimming is off.");

const SizeParameter kHeaderLimit =
    trim_limit("header_limit",
               "The output queue length, counted in whole cells, above which trimmed packets and "
               "control packets are dropped. `auto` is the memory needed by the full packets that "
               "the port sends in `fabric.round_trip`.");

const RealParameter kResentFactor =
    trim_key("resent_factor", "1.5",
             "The threshold for retransmitted data, as a multiple of `threshold`.")
        .between("1", "100")
        .unless("switch.trim.threshold", {"none"});

const SizeParameter kTrimmedSize =
    trim_key("size", "64B",
             "The size of a trimmed frame. It keeps at least 24 B after the IP header.")
        .between("64B", "1KiB")
        .when("link.overhead", {"auto"});

const IntegerParameter kTrimPriority =
    trim_key("priority", "6", "The priority in which trimmed packets are forwarded.")
        .between("0", "7");

const RealParameter kTrimShare =
    trim_key("share", "0.5",
             "The maximum share of a link that trimmed packets take while data of the default "
             "priority is waiting. With 1, they always go first.")
        .between("0.01", "1")
        .when("link.scheduler", {"weighted"});

constexpr int kRoundTripsWithoutTrimming = 5;
/// The minimum trimmed frame with a VLAN tag: the Ethernet and IP headers, plus 24 B.
constexpr Bytes kMinTaggedTrimBytes = 66;
constexpr Bytes kNoLimitBytes = Bytes{1} << 50;

std::optional<Bytes> read_limit(const Settings& settings, const SizeParameter& key) {
  return settings.text(key) == "none" ? kNoLimitBytes : settings.find(key);
}

}  // namespace

std::int64_t packets_in_round_trip(const LinkConfig& link, BitsPerSecond rate) {
  return std::max<std::int64_t>(1, divide_up(bytes_sent_in(link.base_round_trip_ps, rate),
                                             link.framing.largest_wire_bytes()));
}

std::optional<TrimConfig> TrimConfig::from(const Settings& settings, const LinkConfig& link) {
  if (!settings.holds_anywhere(fabric_is_ultra_ethernet())) return std::nullopt;
  const Framing& framing = link.framing;
  TrimConfig config{settings.get(kTrimEnabled),
                    read_limit(settings, kTrimThreshold),
                    settings.get(kTrimEnabled) ? settings.get(kResentFactor) : 1,
                    read_limit(settings, kHeaderLimit),
                    framing.overhead_bytes.value_or(std::max(
                        settings.get(kTrimmedSize), framing.vlan ? kMinTaggedTrimBytes : Bytes{0})),
                    static_cast<Priority>(settings.get(kTrimPriority))};
  if (settings.text("link.scheduler") == "weighted") config.share = settings.get(kTrimShare);
  for (const SizeParameter* key : {&kTrimThreshold, &kHeaderLimit}) {
    if (read_limit(settings, *key).value_or(kNoLimitBytes) >= framing.largest_frame_bytes())
      continue;
    throw settings.error(*key, {"this cannot hold one full packet",
                                fmt::format("use at least {}B", framing.largest_frame_bytes())});
  }
  if (config.trims && link.is_lossless(config.priority)) {
    throw settings.error(kTrimPriority,
                         {"this priority is lossless, and a trimmed packet has had no credit or "
                          "headroom set aside",
                          "choose one that is not in switch.pfc.priorities"});
  }
  return config;
}

TrimConfig::Limits TrimConfig::limits_at(BitsPerSecond rate, const LinkConfig& link,
                                         Bytes cell_bytes) const {
  const Cells round_trip =
      packets_in_round_trip(link, rate) * divide_up(link.framing.largest_frame_bytes(), cell_bytes);
  const Cells data = threshold_bytes ? Cells{divide_up(*threshold_bytes, cell_bytes)}
                                     : Cells{round_trip * (trims ? 1 : kRoundTripsWithoutTrimming)};
  return {data, std::llround(static_cast<double>(data) * resent_factor),
          header_limit_bytes ? Cells{divide_up(*header_limit_bytes, cell_bytes)} : round_trip};
}

bool TrimConfig::limits_data() const { return threshold_bytes != kNoLimitBytes; }

/// With no threshold the wait has no bound, so the default for a fabric without trimming is
/// assumed.
Picoseconds TrimConfig::longest_wait_ps(BitsPerSecond rate, Picoseconds round_trip_ps) const {
  if (threshold_bytes.value_or(kNoLimitBytes) != kNoLimitBytes)
    return std::max(round_trip_ps, time_to_send(*threshold_bytes, rate));
  return round_trip_ps * (trims && !threshold_bytes ? 1 : kRoundTripsWithoutTrimming);
}

void TrimConfig::apply_share(ByPort<QosConfig>& qos, const LinkConfig& link) const {
  if (!trims || !share) return;
  if (qos.empty()) qos.kinds = {link.qos};
  const Lane data = link.default_priority;
  // The scheduler counts only frame bytes, but the share is of wire time, which includes the gaps.
  const Framing& framing = link.framing;
  const double gap_factor = ratio(frame_bytes, frame_bytes + framing.gap_bytes()) *
                            ratio(framing.largest_wire_bytes(), framing.largest_frame_bytes());
  for (QosConfig& of_port : qos.kinds) {
    if (of_port.given_level[priority]) continue;
    of_port.given_level[priority] = of_port.level(data) + (*share == 1 ? 1 : 0);
    if (*share == 1) continue;
    of_port.quantum_bytes[priority] = std::llround(
        static_cast<double>(of_port.quantum_bytes[data]) * gap_factor * *share / (1 - *share));
  }
}

}  // namespace weft
