#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/stop_time.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/detail/device_names.hpp>
#include <weft/fabric/faults.hpp>

namespace weft {
namespace {

/// In the order of Fault::Kind.
std::vector<std::string> kind_names() {
  return {"link_down", "link_degrade", "pause_storm", "slow_host", "link_errors"};
}

const ChoiceParameter kKind =
    declare(
        "fault.*.kind", "",
        "The kind of fault. `link_down` drops every frame on a link, and `link_degrade` slows a "
        "link down. `pause_storm` makes a host pause its link continuously. `slow_host` makes a "
        "host's memory serve its adapter slowly. `link_errors` makes a link corrupt frames.")
        .one_of(kind_names());
const IntegerParameter kFaultyHost =
    declare(
        "fault.*.host", "none",
        "The number of the faulty host. For a fault of a link, this selects the host's first link.")
        .between("0", "262143")
        .or_word("none");
const TextParameter kLink = declare("fault.*.link", "none",
                                    R"(The link's two devices, as in ["leaf0", "spine1"]. )"
                                    "If they have parallel links, the first is used.")
                                .or_word("none")
                                .when("fault.*.kind", {"link_down", "link_degrade", "link_errors"});
const IntegerParameter kFaultyPlane =
    declare("fault.*.plane", "none",
            "With `host`, this selects that host's link to this plane. Without `host`, it selects "
            "every host's link to this plane.")
        .between("0", "15")
        .or_word("none")
        .unless("fabric.planes", {"1"})
        .unless("fault.*.kind", {"slow_host"});
const DurationParameter kStart =
    declare("fault.*.start", "0us", "When the fault begins.").between("0us", "100000s");
const DurationParameter kDuration =
    declare("fault.*.duration", "forever",
            "How long the fault lasts. A pause storm or a slow host must have an end.")
        .between("1ps", "100000s")
        .or_word("forever")
        .default_when("fault.*.kind", "pause_storm", "1ms")
        .default_when("fault.*.kind", "slow_host", "1ms");
const RateParameter kRate =
    declare("fault.*.rate", "auto",
            "The rate of the link, or of the host's DMA, during the fault. `auto` is half of the "
            "link's rate, or a complete stall for a host.")
        .between("1Mbps", "100Tbps")
        .or_word("auto")
        .when("fault.*.kind", {"link_degrade", "slow_host"});
const DurationParameter kRerouteDelay = declare("fault.*.reroute_delay", "100us",
                                                "How long the routes take to change after the link "
                                                "goes down, and again after it comes back.")
                                            .between("0us", "100000s")
                                            .when("fault.*.kind", {"link_down"});

const RealParameter kFaultLoss =
    declare("fault.*.loss", "0",
            "The probability that the link corrupts a frame, in addition to `link.loss`.")
        .between("0", "0.99")
        .when("fault.*.kind", {"link_errors"});
const RealParameter kBitErrorRate =
    declare("fault.*.bit_error_rate", "0",
            "The probability that the link corrupts each bit, after error correction. Longer "
            "frames are corrupted more often.")
        .between("0", "0.001")
        .when("fault.*.kind", {"link_errors"});
const DurationParameter kPeriod =
    declare("fault.*.period", "none",
            "Makes the fault repeat, or flap. This is the time from one start to the next.")
        .between("1ns", "100000s")
        .or_word("none");
const IntegerParameter kFlaps =
    declare("fault.*.count", "auto",
            "How many times the fault begins. `auto` repeats it until `stop`.")
        .between("1", "10000")
        .or_word("auto")
        .unless("fault.*.period", {"none"});

constexpr Limit kFlapLimit{"the scenario", 10'000, "flaps", "give a longer period, or a count"};

/// Returns the links that a fault applies to. A fault on a whole plane has several.
std::vector<PortRef> read_places(const Settings& settings, const Names& names,
                                 const Topology& topology) {
  const auto host = settings.find(kFaultyHost, names);
  const auto link_text = settings.find(kLink, names);
  const auto plane = settings.find(kFaultyPlane, names);
  if ((host || plane) == link_text.has_value())
    throw ValueError("the fault needs one place", "give it a host, or for a link's fault a link");
  if (link_text) return {link_named(topology, *link_text)};
  if (host) topology.check_host(*host);
  if (plane >= topology.planes) {
    throw ValueError(fmt::format("plane {} does not exist", *plane),
                     fmt::format("the fabric has planes 0 to {}", topology.planes - 1));
  }
  std::vector<PortRef> places;
  const auto end = static_cast<HostId>(host ? *host + 1 : topology.host_count());
  for (auto each = static_cast<HostId>(host.value_or(0)); each < end; ++each) {
    const int links = topology.port_count(each) / topology.planes;
    for (int link = 0; link < (host ? 1 : links); ++link)
      places.push_back({each, static_cast<PortId>(plane.value_or(0) * links + link)});
  }
  return places;
}

Fault read_fault(const Settings& settings, const Names& names, PortRef place,
                 const Topology& topology, const LinkConfig& link) {
  const std::vector<std::string> kinds = kind_names();
  const auto kind = static_cast<Fault::Kind>(
      std::find(kinds.begin(), kinds.end(), settings.get(kKind, names)) - kinds.begin());
  const Picoseconds start_ps = settings.get(kStart, names);
  const auto duration_ps = settings.find(kDuration, names);
  Fault fault{kind,
              place,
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
  fault.errors = {settings.get(kFaultLoss, names), settings.get(kBitErrorRate, names)};
  if (kind == Fault::Kind::kLinkErrors && fault.errors.of_frame == 0 && fault.errors.of_bit == 0)
    throw ValueError("the link would corrupt nothing", "give the fault a loss or a bit_error_rate");
  if (kind != Fault::Kind::kLinkDegrade) return fault;
  const BitsPerSecond full_rate = topology.link(fault.place).cable.rate;
  fault.rate = fault.rate.value_or(full_rate / 2);
  if (*fault.rate >= full_rate)
    throw ValueError("the degraded rate is not below the link's", "lower it");
  return fault;
}

/// Returns how many times a flapping fault begins.
std::int64_t count_flaps(const Settings& settings, const Names& names, const Fault& first,
                         Picoseconds period_ps) {
  if (first.end_ps == kNever || first.end_ps - first.start_ps >= period_ps)
    throw ValueError("a fault that flaps must end before it begins again",
                     "give it a duration below its period");
  const auto count = settings.find(kFlaps, names);
  if (count && *count <= kLatestTime / period_ps) return *count;
  if (count) throw ValueError("it would flap for too long", "lower the count or the period");
  const auto stop_ps = read_stop_time(settings);
  if (!stop_ps)
    throw ValueError("the fault would flap for ever",
                     R"(give it a count, or set a top-level stop, as in stop = "1ms")");
  return std::max<std::int64_t>(1, divide_up(*stop_ps - first.start_ps, period_ps));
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
  std::int64_t flaps = 0;
  for (const std::string& name : settings.names_in("fault")) {
    try {
      for (const PortRef place : read_places(settings, {name}, topology)) {
        Fault fault = faults.emplace_back(read_fault(settings, {name}, place, topology, link));
        const auto period_ps = settings.find(kPeriod, {name});
        if (!period_ps) continue;
        const std::int64_t count = count_flaps(settings, {name}, fault, *period_ps);
        kFlapLimit.check(flaps += count);
        for (std::int64_t flap = 1; flap < count; ++flap) {
          fault.start_ps += *period_ps;
          fault.end_ps += *period_ps;
          faults.push_back(fault);
        }
      }
    } catch (const ValueError& error) {
      throw settings.error("fault." + name, error);
    }
  }
  std::stable_sort(faults.begin(), faults.end(),
                   [](const Fault& a, const Fault& b) { return a.start_ps < b.start_ps; });
  return faults;
}

}  // namespace weft
