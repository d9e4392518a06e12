#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/preset.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/servers.hpp>

namespace weft {
namespace {

const ChoiceParameter kServerPreset =
    declare("server.preset", "none",
            "A kind of GPU server. It sets the server's NVLink, and NCCL's settings on that "
            "server. It does not choose the adapters or their links.")
        .one_from([] { return preset_names("server.preset"); });

const PresetEntry kNoServer({"server.preset", "none", "The defaults. It is no product.", {}});

const IntegerParameter kGpus =
    declare("server.gpus", "auto",
            "The number of consecutive hosts that share an NVLink domain, which collectives and "
            "schedules use. `auto` is the number that a `rail` fabric or a SimAI topology gives, "
            "or else one chassis, or else 1. Unless the scenario sets it, it is limited to the "
            "number of hosts.")
        .between("1", "4096")
        .or_word("auto");

const IntegerParameter kGpusPerAdapter =
    declare("server.gpus_per_adapter", "1",
            "This many consecutive hosts all send and receive through the adapter of the first of "
            "them. The links of the other hosts stay idle.")
        .between("1", "16");

const RateParameter kNvlinkRate =
    declare("server.nvlink.rate", "auto",
            "The payload rate at which each GPU can send, and receive, over NVLink. `auto` is the "
            "rate in a SimAI topology, or else 3.6Tbps.")
        .between("1Mbps", "1000Tbps")
        .or_word("auto");

const DurationParameter kNvlinkLatency =
    declare("server.nvlink.latency", "auto",
            "The NVLink latency from one GPU to another. `auto` is the latency in a SimAI "
            "topology, or else 1us.")
        .between("0ns", "1s")
        .or_word("auto");

const RateParameter kNvlinkReductionRate =
    declare("server.nvlink.reduction_rate", "none",
            "The rate of a GPU's link for data that the NVLink switch reduces or multicasts, as in "
            "NCCL's NVLS. `none` means that the switch can do neither.")
        .between("1Mbps", "1000Tbps")
        .or_word("none");

const IntegerParameter kChassis =
    declare(
        "server.nvlink.chassis", "none",
        "The number of GPUs in a chassis, which one tier of NVLink switches joins. A second tier "
        "joins the chassis of a larger domain. With `none`, one tier joins a domain of any size.")
        .between("2", "4096")
        .or_word("none");

const RealParameter kTaper =
    declare("server.nvlink.taper", "1",
            "The oversubscription of the second NVLink tier: the links of a chassis's GPUs, "
            "divided by the links that leave the chassis.")
        .between("1", "4096")
        .unless("server.nvlink.chassis", {"none"});

std::int64_t gpus_of(const Settings& settings, const Servers& own, HostId hosts) {
  if (settings.is_changed("server.gpus") && settings.find(kGpus)) return settings.get(kGpus);
  const std::int64_t usual =
      own.gpus > 1 || own.has_lone_gpus ? own.gpus : settings.find(kChassis).value_or(1);
  return std::min<std::int64_t>(hosts, settings.find(kGpus).value_or(usual));
}

void add_second_tier(Servers& servers, const Settings& settings) {
  const std::int64_t chassis = settings.find(kChassis).value_or(servers.gpus);
  if (servers.gpus <= chassis) {
    if (!settings.is_changed("server.nvlink.taper") || !settings.find(kChassis)) return;
    throw settings.error(kTaper, {"a domain of one chassis has no second tier",
                                  "raise server.gpus, or remove this key"});
  }
  if (servers.gpus % chassis != 0) {
    throw settings.error(kGpus,
                         {fmt::format("{} GPUs do not fill chassis of {}", servers.gpus, chassis),
                          "use a multiple of server.nvlink.chassis, or change that"});
  }
  servers.chassis_gpus = static_cast<HostId>(chassis);
  servers.taper = settings.get(kTaper);
  if (servers.taper > static_cast<double>(chassis)) {
    throw settings.error(kTaper, {"less than one GPU's links would leave a chassis",
                                  fmt::format("use at most {}", chassis)});
  }
}

}  // namespace

std::optional<std::int64_t> Servers::gpus_in(const Settings& settings) {
  const std::optional<std::int64_t> gpus = settings.find(kGpus);
  return gpus ? gpus : settings.find(kChassis);
}

Servers Servers::with(const Settings& settings, HostId hosts) const {
  Servers servers{{static_cast<HostId>(gpus_of(settings, *this, hosts)),
                   settings.find(kNvlinkRate).value_or(nvlink_rate),
                   settings.find(kNvlinkLatency).value_or(nvlink_latency_ps),
                   settings.find(kNvlinkReductionRate)}};
  if (hosts % servers.gpus != 0) {
    throw settings.error(kGpus,
                         {fmt::format("{} hosts do not fill servers of {}", hosts, servers.gpus),
                          "set server.gpus to a number that divides the hosts"});
  }
  for (const char* key :
       {"server.nvlink.rate", "server.nvlink.latency", "server.nvlink.reduction_rate"}) {
    if (servers.gpus > 1 || !settings.is_changed(key)) continue;
    throw settings.error("server.nvlink", {"a server of one GPU has no NVLink",
                                           "set server.gpus, or remove these keys"});
  }
  add_second_tier(servers, settings);
  servers.gpus_per_adapter = static_cast<HostId>(settings.get(kGpusPerAdapter));
  if (servers.gpus % servers.gpus_per_adapter != 0) {
    throw settings.error(kGpusPerAdapter,
                         {fmt::format("a server of {} cannot have {} on each adapter",
                                      counted(servers.gpus, "GPU"), servers.gpus_per_adapter),
                          "use a number that divides server.gpus"});
  }
  return servers;
}

Picoseconds Servers::duration_of(const Message& message) const {
  const BitsPerSecond rate = message.leg == NvlinkLeg::kGpuToGpu ? nvlink_rate : *reduction_rate;
  if (ratio(8 * message.bytes, rate) > ratio(kLatestTime, kSecond)) return kLatestTime;
  return std::max<Picoseconds>(1, time_to_send(message.bytes, rate));
}

/// Each GPU's index on its adapter is encoded in the message's channel.
Message Servers::between_adapters(Message message) const {
  if (gpus_per_adapter == 1) return message;
  for (HostId* end : {&message.source, &message.destination}) {
    message.channel = message.channel * gpus_per_adapter + *end % gpus_per_adapter;
    *end = adapter_of(*end);
  }
  return message;
}

Message Servers::between_gpus(Message message) const {
  if (gpus_per_adapter == 1 || carries(message)) return message;
  for (HostId* end : {&message.destination, &message.source}) {
    *end += message.channel % gpus_per_adapter;
    message.channel /= gpus_per_adapter;
  }
  return message;
}

std::vector<std::vector<HostId>> Servers::adapters_of(
    std::vector<std::vector<HostId>> groups) const {
  for (std::vector<HostId>& group : groups) {
    std::set<HostId> adapters;
    for (HostId& host : group) {
      if (adapters.insert(host = adapter_of(host)).second) continue;
      throw ValueError(
          fmt::format("two members of an aggregation tree share the adapter of host {}", host),
          "make the collective hierarchical, or leave one of them out");
    }
  }
  return groups;
}

}  // namespace weft
