#include "uet_config.hpp"

#include <weft/base/settings.hpp>

#include "uet_frames.hpp"

namespace weft::uet {
namespace {

const TableCondition kIsChosen("hca.uet", {"hca.transport", {"uet"}});

// PFC is off by default, because the specification advises against it under Ultra Ethernet's
// congestion control.
const DefaultRule kPfcIfNamed("switch.pfc.enabled", {"link.flow_control", {"pfc"}}, "true");
const DefaultRule kOtherwiseNoPfc("switch.pfc.enabled", fabric_is_ultra_ethernet(), "false");

const IntegerParameter kControlPriority =
    declare("hca.uet.control_priority", "7", "The priority of ACKs, NACKs and credit.")
        .between("0", "7");

const FlagParameter kInferLosses =
    declare("hca.uet.infer_losses", "true",
            "Lets a sender infer that a packet is lost, from how many others have overtaken it and "
            "from probes. Otherwise only a NACK or a timeout reveals a loss.")
        .default_when("switch.trim.enabled", "true", "false")
        .default_when("switch.pfc.enabled", "true", "false")
        .default_when("link.flow_control", "credits", "false");

const FlagParameter kCrc =
    declare("hca.uet.crc", "true",
            "Adds a CRC of 4 B to the end of each packet, before Ethernet's own CRC.")
        .when("link.overhead", {"auto"});

const SizeParameter kGrant =
    declare("hca.uet.grant", "16KiB",
            "The maximum credit that a receiver gives one sender in one grant.")
        .between("256B", "16MiB")
        .when(congestion_scheme_has(&CongestionTraits::grants_credit));

}  // namespace

Config Config::from(const Settings& settings) {
  if (!settings.holds_anywhere(fabric_is_ultra_ethernet())) {
    throw settings.error("hca.transport", {"this is Ultra Ethernet's transport",
                                           R"(set fabric.protocol = "ultra_ethernet")"});
  }
  Config config{congestion_scheme_in(settings),
                congestion_traits_in(settings).grants_credit,
                path_selector_in(settings),
                path_traits_in(settings).avoids_losses,
                static_cast<Priority>(settings.get(kControlPriority)),
                settings.get(kInferLosses),
                settings.get(kGrant)};
  if (config.congestion.notices || config.congestion.make_receiver ||
      congestion_traits_in(settings).uses_telemetry) {
    throw settings.error("hca.congestion",
                         {"this needs notifications or telemetry, and Ultra Ethernet has neither",
                          R"(use "nscc", "rccc" or "nscc_rccc")"});
  }
  return config;
}

TransportWire wire_in(const Settings& settings) {
  return wire_of(Framing::from(settings),
                 {congestion_traits_in(settings).grants_credit, settings.get(kCrc)});
}

}  // namespace weft::uet
