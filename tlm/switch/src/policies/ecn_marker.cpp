#include <cmath>

#include <fmt/format.h>

#include <weft/base/settings.hpp>
#include <weft/switch/ecn_marker.hpp>
#include <weft/wire/framing.hpp>

#include "class_tables.hpp"

namespace weft {
namespace {

const FlagParameter kEnabled = declare("switch.ecn.enabled", "true",
                                       "Marks data packets as they leave a long queue: with ECN on "
                                       "RoCEv2, and with FECN on InfiniBand.")
                                   .default_when("hca.congestion", "infiniband", "true")
                                   .default_when("fabric.protocol", "infiniband", "false");

const ChoiceParameter kMarker =
    declare(
        "switch.ecn.marker", "red",
        "What chooses the packets to mark. `red` follows the curve of `kmin`, `kmax` and `pmax`.")
        .one_from(Markers::names)
        .when("switch.ecn.enabled", {"true"});

const Markers::Shipped kRed("red", [](const Settings&) {
  return MarkerScheme{[](const MarkerContext& context) {
    return std::make_unique<EcnMarker>(context.config, static_cast<std::uint32_t>(context.seed));
  }};
});

const SizeParameter kMin =
    declare("switch.ecn.kmin", "400KB", "The queue above which marking starts.")
        .default_when("fabric.protocol", "infiniband", "32KiB")
        .between("0B", "1TiB")
        .when("switch.ecn.enabled", {"true"})
        .when("switch.ecn.marker", {"red"});

const SizeParameter kMax =
    declare("switch.ecn.kmax", "1600KB", "The queue above which every packet is marked.")
        .default_when("fabric.protocol", "infiniband", "32KiB")
        .between("0B", "1TiB")
        .when("switch.ecn.enabled", {"true"})
        .when("switch.ecn.marker", {"red"});

const RealParameter kPmax = declare("switch.ecn.pmax", "0.2", "The chance of a mark at `kmax`.")
                                .between("0", "1")
                                .when("switch.ecn.enabled", {"true"})
                                .when("switch.ecn.marker", {"red"});

const TableCondition kIsInfiniband("switch.fecn", {"fabric.protocol", {"infiniband"}});
const TableCondition kIsEnabled("switch.fecn", {"switch.ecn.enabled", {"true"}});

const IntegerParameter kMarkingRate =
    declare("switch.fecn.marking_rate", "0",
            "The mean number of packets let through between two marks.")
        .between("0", "65535")
        .when("switch.ecn.marker", {"red"});

const SizeParameter kPacketSize =
    declare("switch.fecn.packet_size", "0B", "Smaller packets are never marked.")
        .between("0B", "64KiB")
        .when("switch.ecn.marker", {"red"});

const ChoiceParameter kVictimMask = declare("switch.fecn.victim_mask", "hosts",
                                            "The ports that mark even when they are short of "
                                            "credits, and so are not the root of the congestion.")
                                        .one_of({"none", "hosts", "all"});

Declaration of_red_marker(Declaration declaration) {
  return declaration.when("switch.ecn.enabled", {"true"}).when("switch.ecn.marker", {"red"});
}

const ChoiceParameter kClassMarks =
    of_red_marker(class_flag("ecn", "If false, its queues mark nothing."));
const SizeParameter kClassMin =
    of_red_marker(class_key("kmin", "In place of `switch.ecn.kmin`.").between("0B", "1TiB"));
const SizeParameter kClassMax =
    of_red_marker(class_key("kmax", "In place of `switch.ecn.kmax`.").between("0B", "1TiB"));
const RealParameter kClassPmax =
    of_red_marker(class_key("pmax", "In place of `switch.ecn.pmax`.").between("0", "1"));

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
    if (const auto pmax = settings.find(kClassPmax, names))
      curve->pmax = RedCurve::fixed_point(*pmax);
  };
  const auto check = [&](const EcnConfig::Curves& curves, Lane priority, const Names& names) {
    const std::optional<RedCurve>& curve = curves[priority];
    if (!curve || curve->kmin_bytes <= curve->kmax_bytes) return;
    throw settings.error(kClassMin,
                         {fmt::format("the kmin of priority {} ({} B) is above its kmax ({} B)",
                                      priority, curve->kmin_bytes, curve->kmax_bytes),
                          "lower kmin or raise kmax"},
                         names);
  };
  return ClassTables(settings).resolve(general, refine, check);
}

}  // namespace

std::optional<EcnConfig> EcnConfig::from(const Settings& settings) {
  if (!settings.get(kEnabled)) return std::nullopt;
  const std::string mask =
      read_protocol(settings) == Protocol::kInfiniband ? settings.get(kVictimMask) : "all";
  EcnConfig config{settings.get(kMin),
                   settings.get(kMax),
                   settings.get(kPmax),
                   settings.get(kMarkingRate),
                   settings.get(kPacketSize),
                   mask == "none"  ? Victims::kNone
                   : mask == "all" ? Victims::kAll
                                   : Victims::kTowardsHosts,
                   Markers::find(settings.get(kMarker))(settings),
                   settings.get(kMarker) == "red"};
  if (config.kmin_bytes > config.kmax_bytes) {
    throw settings.error(
        settings.is_given("switch.ecn.kmin") ? kMin : kMax,
        {fmt::format("kmin ({}) is above kmax ({})", settings.text(kMin), settings.text(kMax)),
         "lower kmin or raise kmax"});
  }
  if (config.has_curve) config.curves = read_curves(settings, config.curve());
  return config;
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
