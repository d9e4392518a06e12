#include <fmt/format.h>

#include <weft/base/settings.hpp>
#include <weft/fabric/servers.hpp>

namespace weft {
namespace {

const ChoiceParameter kServerPreset = declare("server.preset", "none", "A kind of GPU server.")
                                          .one_of({"none", "a100", "h100", "b200", "gb200"});

const IntegerParameter kGpus =
    declare("server.gpus", "auto",
            "Consecutive hosts that share an NVLink domain, which collectives and schedules use. "
            "`auto` is a `rail` fabric's or a SimAI topology's own, and otherwise 1.")
        .between("1", "4096")
        .or_word("auto");

const RateParameter kNvlinkRate =
    declare("server.nvlink.rate", "auto",
            "What each GPU can send, and receive. `auto` is a SimAI topology's, or else 3.6Tbps.")
        .between("1Mbps", "1000Tbps")
        .or_word("auto");

const DurationParameter kNvlinkLatency =
    declare("server.nvlink.latency", "auto",
            "From one GPU to another. `auto` is a SimAI topology's, or else 1us.")
        .between("0ns", "1s")
        .or_word("auto");

}  // namespace

std::optional<std::int64_t> Servers::gpus_in(const Settings& settings) {
  return settings.find(kGpus);
}

Servers Servers::with(const Settings& settings, HostId hosts) const {
  const Servers servers{{static_cast<HostId>(settings.find(kGpus).value_or(gpus)),
                         settings.find(kNvlinkRate).value_or(nvlink_rate),
                         settings.find(kNvlinkLatency).value_or(nvlink_latency_ps)}};
  if (hosts % servers.gpus != 0) {
    throw settings.error(kGpus,
                         {fmt::format("{} hosts do not fill servers of {}", hosts, servers.gpus),
                          "use a number that divides the hosts"});
  }
  if (servers.gpus == 1 && (settings.find(kNvlinkRate) || settings.find(kNvlinkLatency))) {
    throw settings.error("server.nvlink", {"a server of one GPU has no NVLink",
                                           "set server.gpus, or remove these keys"});
  }
  return servers;
}

}  // namespace weft
