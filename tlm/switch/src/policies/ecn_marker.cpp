#include <cmath>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include <weft/base/settings.hpp>
#include <weft/switch/ecn_marker.hpp>
#include <weft/switch/trim_config.hpp>
#include <weft/transport/congestion_control.hpp>

#include "class_tables.hpp"

namespace weft {
namespace {

const FlagParameter kEnabled =
    declare("switch.ecn.enabled", "true",
            "Whether the switch marks data packets that leave a long queue. It uses ECN on RoCEv2, "
            "and FECN on InfiniBand.")
        .default_when("hca.congestion", "infiniband", "true")
        .default_when(congestion_scheme_has(&CongestionTraits::uses_telemetry), "true")
        .default_when(fabric_has_virtual_lanes(), "false");

const ChoiceParameter kMarker =
    declare("switch.ecn.marker", "red",
            "The block that chooses the packets to mark. `red` follows the curve of `kmin`, `kmax` "
            "and `pmax`. `telemetry` marks no packet, but writes each queue's state into the "
            "packets for HPCC.")
        .one_from(Markers::names)
        .default_when(congestion_scheme_has(&CongestionTraits::uses_telemetry), "telemetry")
        .when("switch.ecn.enabled", {"true"});

const Markers::Shipped kRed("red", [](const Settings&) {
  return MarkerScheme{[](const MarkerContext& context) {
    return std::make_unique<EcnMarker>(context.config, static_cast<std::uint32_t>(context.seed));
  }};
});

Declaration curve_end(const std::string& name, const std::string& default_text,
                      const std::string& description) {
  return declare("switch.ecn." + name, default_text, description)
      .or_word("auto")
      .default_when(fabric_is_ultra_ethernet(), "auto")
      .default_when(fabric_has_virtual_lanes(), "32KiB")
      .between("0B", "1TiB")
      .when("switch.ecn.enabled", {"true"})
      .when("switch.ecn.marker", {"red"});
}

const SizeParameter kMin = curve_end("kmin", "400KB",
                                     "The queue length above which marking starts. `auto` is 20% "
                                     "of what the port sends in `fabric.round_trip`.");

const SizeParameter kMax = curve_end("kmax", "1600KB",
                                     "The queue length above which every packet is marked. `auto` "
                                     "is 80% of what the port sends in `fabric.round_trip`.");

const RealParameter kPmax =
    declare("switch.ecn.pmax", "0.2", "The probability of a mark at `kmax`.")
        .default_when(fabric_is_ultra_ethernet(), "1")
        .between("0", "1")
        .when("switch.ecn.enabled", {"true"})
        .when("switch.ecn.marker", {"red"});

// A preset's ECN curve is meant for DCQCN, so Ultra Ethernet does not use it.
const PresetExemption kOwnMin("switch.ecn.kmin", fabric_is_ultra_ethernet());
const PresetExemption kOwnMax("switch.ecn.kmax", fabric_is_ultra_ethernet());
const PresetExemption kOwnPmax("switch.ecn.pmax", fabric_is_ultra_ethernet());

const FlagParameter kMarksLastHop =
    declare("switch.ecn.last_hop", "true",
            "Whether ports that lead to a host mark packets too. A receiver that grants credit "
            "controls congestion on that last hop itself.")
        .default_when(congestion_scheme_has(&CongestionTraits::grants_credit), "false")
        .when(fabric_is_ultra_ethernet())
        .when("switch.ecn.enabled", {"true"})
        .when("switch.ecn.marker", {"red"});

const TableCondition kIsInfiniband(
    "switch.fecn", fabric_has_virtual_lanes().because("Ethernet marks with ECN, and has no FECN"));
const TableCondition kIsEnabled("switch.fecn", {"switch.ecn.enabled", {"true"}});

const IntegerParameter kMarkingRate =
    declare("switch.fecn.marking_rate", "0",
            "The mean number of packets that pass unmarked between two marks.")
        .between("0", "65535")
        .when("switch.ecn.marker", {"red"});

const SizeParameter kPacketSize =
    declare("switch.fecn.packet_size", "0B", "Packets that are smaller than this are never marked.")
        .between("0B", "64KiB")
        .when("switch.ecn.marker", {"red"});

const ChoiceParameter kVictimMask =
    declare("switch.fecn.victim_mask", "hosts",
            "The ports that mark packets even while they are short of credits. Such a port is a "
            "victim of congestion further downstream, and not its root.")
        .one_of({"none", "hosts", "all"});

Declaration only_for_red_marker(Declaration declaration) {
  return declaration.when("switch.ecn.enabled", {"true"}).when("switch.ecn.marker", {"red"});
}

const ChoiceParameter kClassMarks =
    only_for_red_marker(class_flag("ecn", "If false, the class's queues mark no packets."));
const SizeParameter kClassMin =
    only_for_red_marker(class_key("kmin", "Overrides `switch.ecn.kmin`.").between("0B", "1TiB"));
const SizeParameter kClassMax =
    only_for_red_marker(class_key("kmax", "Overrides `switch.ecn.kmax`.").between("0B", "1TiB"));
const RealParameter kClassPmax =
    only_for_red_marker(class_key("pmax", "Overrides `switch.ecn.pmax`.").between("0", "1"));

ByPort<EcnConfig::Curves> read_curves(const Settings& settings, const RedCurve& general_curve) {
  EcnConfig::Curves general;
  general.fill(general_curve);
  const auto refine = [&](EcnConfig::Curves& curves, Lane priority, const Names& names) {
    std::optional<RedCurve>& curve = curves[priority];
    const std::string marks = settings.get(kClassMarks, names);
    if (marks == "false") curve.reset();
    if (marks == "true" && !curve) curve = general_curve;
    if (!curve) return;
    settings.refine(curve->kmin_bytes, kClassMin, names);
    settings.refine(curve->kmax_bytes, kClassMax, names);
    curve->has_auto_kmin = curve->has_auto_kmin && !settings.find(kClassMin, names);
    curve->has_auto_kmax = curve->has_auto_kmax && !settings.find(kClassMax, names);
    if (const auto pmax = settings.find(kClassPmax, names))
      curve->pmax = RedCurve::fixed_point(*pmax);
  };
  const auto check = [&](const EcnConfig::Curves& curves, Lane priority, const Names& names) {
    const std::optional<RedCurve>& curve = curves[priority];
    if (!curve || curve->has_auto_kmax || curve->kmin_bytes <= curve->kmax_bytes) return;
    throw settings.error(kClassMin,
                         {fmt::format("the kmin of priority {} ({} B) is above its kmax ({} B)",
                                      priority, curve->kmin_bytes, curve->kmax_bytes),
                          "lower kmin or raise kmax"},
                         names);
  };
  return ClassTables(settings).resolve(general, refine, check);
}

void check_telemetry(const Settings& settings) {
  const std::string marker = settings.get(kEnabled) ? settings.get(kMarker) : "red";
  const bool is_wanted = congestion_traits_in(settings).uses_telemetry;
  if (is_wanted && marker == "red") {
    throw settings.error(
        settings.get(kEnabled) ? "switch.ecn.marker" : "switch.ecn.enabled",
        {"the congestion control needs the switches' telemetry", "remove the key"});
  }
  if (!is_wanted && marker == "telemetry")
    throw settings.error(kMarker, {"no packet asks for it", R"(set hca.congestion = "hpcc")"});
}

}  // namespace

std::optional<EcnConfig> EcnConfig::from(const Settings& settings) {
  check_telemetry(settings);
  if (!settings.get(kEnabled)) return std::nullopt;
  const std::string mask =
      read_protocol(settings) == Protocol::kInfiniband ? settings.get(kVictimMask) : "all";
  EcnConfig config{settings.find(kMin).value_or(0),
                   settings.find(kMax).value_or(0),
                   settings.get(kPmax),
                   settings.get(kMarkingRate),
                   settings.get(kPacketSize),
                   mask == "none"  ? Victims::kNone
                   : mask == "all" ? Victims::kAll
                                   : Victims::kTowardsHosts,
                   Markers::find(settings.get(kMarker))(settings),
                   settings.get(kMarker) == "red"};
  config.has_auto_kmin = config.has_curve && !settings.find(kMin);
  config.has_auto_kmax = config.has_curve && !settings.find(kMax);
  config.marks_last_hop = !config.has_curve || settings.get(kMarksLastHop);
  if (settings.find(kMax) && config.kmin_bytes > config.kmax_bytes) {
    throw settings.error(
        settings.is_given("switch.ecn.kmin") ? kMin : kMax,
        {fmt::format("kmin ({}) is above kmax ({})", settings.text(kMin), settings.text(kMax)),
         "lower kmin or raise kmax"});
  }
  if (config.has_curve) config.curves = read_curves(settings, config.curve());
  return config;
}

RedCurve EcnConfig::curve_at(RedCurve curve, BitsPerSecond rate, const LinkConfig& link,
                             Bytes cell_bytes) {
  const auto fifths = [&](int count) {
    return divide_up(count * packets_in_round_trip(link, rate), 5) *
           bytes_in(divide_up(link.framing.largest_frame_bytes(), cell_bytes), cell_bytes);
  };
  if (curve.has_auto_kmax) curve.kmax_bytes = std::max<Bytes>(fifths(4), curve.kmin_bytes);
  if (curve.has_auto_kmin) curve.kmin_bytes = std::min<Bytes>(fifths(1), curve.kmax_bytes);
  return {curve.kmin_bytes, curve.kmax_bytes, curve.pmax};
}

EcnConfig EcnConfig::for_ports(const std::vector<PortConfig>& ports, const LinkConfig& link,
                               Bytes cell_bytes) const {
  Curves general;
  general.fill(curve());
  EcnConfig own = *this;
  own.curves = {};
  std::map<std::tuple<std::size_t, BitsPerSecond, bool>, std::uint16_t> kinds;
  for (PortId id = 0; id < static_cast<PortId>(ports.size()); ++id) {
    const BitsPerSecond rate = ports[id].cable.rate;
    const bool marks = marks_last_hop || !ports[id].far.is_host;
    const auto [kind, is_new] = kinds.try_emplace({curves.kind_of(id), rate, marks}, kinds.size());
    own.curves.kind_of_port.push_back(kind->second);
    if (!is_new) continue;
    for (auto& each : own.curves.kinds.emplace_back(curves.empty() ? general : curves[id]))
      each = each && marks ? std::optional(curve_at(*each, rate, link, cell_bytes)) : std::nullopt;
  }
  return own;
}

EcnMarker::EcnMarker(const EcnConfig& config, std::uint32_t seed)
    : curve_(config.curve()),
      curves_(config.curves.empty() ? nullptr : &config.curves),
      min_frame_bytes_(config.least_frame_bytes),
      thinning_(static_cast<std::uint32_t>(65'536 / (config.packets_between_marks + 1))),
      lfsr_(seed) {}

bool EcnMarker::should_mark(Bytes queue_bytes, Bytes frame_bytes, bool is_victim) {
  const std::uint32_t word = lfsr_.step();
  if (is_victim || frame_bytes < min_frame_bytes_ || (word & 0xFFFF) >= thinning_) return false;
  return curve_.picks(queue_bytes, word >> 16);
}

}  // namespace weft
