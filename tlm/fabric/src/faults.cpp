#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/detail/device_names.hpp>
#include <weft/fabric/faults.hpp>

namespace weft {
namespace {

/// In the order of Fault::Kind.
std::vector<std::string> kind_names() {
  return {"link_down", "link_degrade", "pause_storm", "slow_host"};
}

const ChoiceParameter kKind =
    declare("fault.*.kind", "",
            "A link drops all that it is given, or runs slowly; a host pauses its link without a "
            "break, or its memory serves its adapter slowly.")
        .one_of(kind_names());
const IntegerParameter kFaultyHost =
    declare("fault.*.host", "none", "The host's number; for a link's fault, that host's link.")
        .between("0", "262143")
        .or_word("none");
const TextParameter kLink =
    declare("fault.*.link", "none",
            R"(The link's two devices, as in ["leaf0", "spine1"]. Of parallel links, the first.)")
        .or_word("none")
        .when("fault.*.kind", {"link_down", "link_degrade"});
const DurationParameter kStart =
    declare("fault.*.start", "0us", "When the fault begins.").between("0us", "100000s");
const DurationParameter kDuration =
    declare("fault.*.duration", "forever",
            "How long it lasts. A pause storm or slow host must end.")
        .between("1ps", "100000s")
        .or_word("forever")
        .default_when("fault.*.kind", "pause_storm", "1ms")
        .default_when("fault.*.kind", "slow_host", "1ms");
const RateParameter kRate = declare("fault.*.rate", "auto",
                                    "What the link, or the host's DMA, carries meanwhile. `auto` "
                                    "is half of a link's rate, and nothing for a host.")
                                .between("1Mbps", "100Tbps")
                                .or_word("auto")
                                .when("fault.*.kind", {"link_degrade", "slow_host"});
const DurationParameter kRerouteDelay =
    declare("fault.*.reroute_delay", "100us",
            "How long the routes take to follow the link's going down, and its return.")
        .between("0us", "100000s")
        .when("fault.*.kind", {"link_down"});

Fault read_fault(const Settings& settings, const Names& names, const Topology& topology,
                 const LinkConfig& link) {
  const std::vector<std::string> kinds = kind_names();
  const auto kind = static_cast<Fault::Kind>(
      std::find(kinds.begin(), kinds.end(), settings.get(kKind, names)) - kinds.begin());
  const auto host = settings.find(kFaultyHost, names);
  const auto link_text = settings.find(kLink, names);
  if (host.has_value() == link_text.has_value())
    throw ValueError("the fault needs one place", "give it a host, or for a link's fault a link");
  if (host && *host >= topology.host_count()) {
    throw ValueError(fmt::format("host {} does not exist", *host),
                     fmt::format("the fabric has hosts 0 to {}", topology.host_count() - 1));
  }
  const Picoseconds start_ps = settings.get(kStart, names);
  const auto duration_ps = settings.find(kDuration, names);
  Fault fault{kind,
              host ? PortRef{static_cast<NodeId>(*host), 0} : link_named(topology, *link_text),
              start_ps,
              duration_ps ? start_ps + *duration_ps : kNever,
              settings.find(kRate, names),
              settings.get(kRerouteDelay, names)};
  if (!duration_ps && !fault.is_of_link())
    throw ValueError("this fault must end", "give it a duration");
  if (kind == Fault::Kind::kPauseStorm &&
      link.pausable_lanes(topology.link(fault.place).cable) == 0) {
    throw ValueError("a pause storm needs PFC", "use slow_host, which holds any fabric back");
  }
  if (kind != Fault::Kind::kLinkDegrade) return fault;
  const BitsPerSecond full_rate = topology.link(fault.place).cable.rate;
  fault.rate = fault.rate.value_or(full_rate / 2);
  if (*fault.rate >= full_rate)
    throw ValueError("the degraded rate is not below the link's", "lower it");
  return fault;
}

}  // namespace

DownLinks links_down(const std::vector<Fault>& faults, const Topology& topology, Picoseconds time,
                     bool as_routed) {
  DownLinks down;
  for (const Fault& fault : faults) {
    const Picoseconds known_ps = as_routed ? time - fault.reroute_ps : time;
    if (fault.kind == Fault::Kind::kLinkDown && known_ps >= fault.start_ps &&
        known_ps < fault.end_ps) {
      down.insert({fault.place, topology.far_end(fault.place)});
    }
  }
  return down;
}

std::vector<Fault> read_faults(const Settings& settings, const Topology& topology,
                               const LinkConfig& link) {
  std::vector<Fault> faults;
  for (const std::string& name : settings.names_in("fault")) {
    try {
      faults.push_back(read_fault(settings, {name}, topology, link));
    } catch (const ValueError& fault) {
      throw settings.error("fault." + name, fault);
    }
  }
  std::stable_sort(faults.begin(), faults.end(),
                   [](const Fault& a, const Fault& b) { return a.start_ps < b.start_ps; });
  return faults;
}

}  // namespace weft
