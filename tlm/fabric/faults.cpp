#include <algorithm>

#include <fmt/core.h>

#include <weft/base/settings.hpp>
#include <weft/fabric/faults.hpp>

namespace weft {
namespace {

const ChoiceParameter kKind =
    declare("fault.*.kind", "",
            "`slow_host`: a host's memory serves its adapter slowly, or not at all.")
        .one_of({"slow_host"});
const IntegerParameter kHost =
    declare("fault.*.host", "", "The host's number.").between("0", "262143");
const DurationParameter kStart =
    declare("fault.*.start", "0us", "When the fault begins.").between("0us", "100000s");
const DurationParameter kDuration =
    declare("fault.*.duration", "1ms", "How long it lasts.").between("1ps", "100000s");
const RateParameter kRate =
    declare("fault.*.rate", "stalled", "What the host's DMA carries meanwhile, each way.")
        .between("1Mbps", "100Tbps")
        .or_word("stalled");

}  // namespace

std::vector<SlowHost> read_slow_hosts(const Settings& settings, const Topology& topology) {
  std::vector<SlowHost> faults;
  for (const std::string& name : settings.names_in("fault")) {
    if (settings.get(kKind, {name}) != "slow_host") continue;
    const auto host = static_cast<HostId>(settings.get(kHost, {name}));
    if (host >= topology.host_count()) {
      throw settings.error(kHost,
                           {fmt::format("host {} does not exist", host),
                            fmt::format("the fabric has hosts 0 to {}", topology.host_count() - 1)},
                           {name});
    }
    const Picoseconds start_ps = settings.get(kStart, {name});
    faults.push_back(
        {host,
         {start_ps, start_ps + settings.get(kDuration, {name}), settings.find(kRate, {name})}});
  }
  std::stable_sort(faults.begin(), faults.end(), [](const SlowHost& a, const SlowHost& b) {
    return a.spell.start_ps < b.spell.start_ps;
  });
  return faults;
}

}  // namespace weft
