#include "terms.hpp"

#include <fmt/format.h>

namespace weft::nccl {
namespace {

const TableCondition kOnlyWithNccl("nccl", {"traffic.*.library", {"nccl"}});

/// The resource that stands for a key in a bottleneck finding. It does not take its work from a
/// link, so no backlog forms behind it.
class NamedResource {
 public:
  NamedResource(const std::string& what, const std::string& key)
      : text_(what + " (see nccl." + key + ")"),
        resource_{Resource::Kind::kCapacity, text_.c_str(), next_rank()++, false} {}
  NamedResource(const NamedResource&) = delete;
  NamedResource& operator=(const NamedResource&) = delete;

  const Resource* get() const { return &resource_; }

 private:
  static int& next_rank() {
    static int rank = 100;
    return rank;
  }

  std::string text_;
  Resource resource_;
};

// A key that gives a time, with its resource.
class TimeKey {
 public:
  TimeKey(const std::string& key, const std::string& default_text, const std::string& what,
          const std::string& description)
      : parameter_(declare("nccl." + key, default_text, description).between("0ns", "1s")),
        resource_(what + ", for {}", key) {}

  TimeTerm read(const Settings& settings) const {
    return {settings.get(parameter_), resource_.get()};
  }

 private:
  DurationParameter parameter_;
  NamedResource resource_;
};

const TimeKey kLaunch("launch", "10us", "NCCL's kernel launches",
                      "The time from a call until its kernel starts to work. It includes the "
                      "kernel's own start and end.");
const TimeKey kIssue("issue", "4.3us", "one thread's issuing of calls to several GPUs",
                     "A CPU thread's time to issue a call to one GPU. No call takes less than this "
                     "time multiplied by `gpus_per_thread`.");
const TimeKey kPeer(
    "peer", "320ns", "NCCL's work for each peer",
    "The time that an all-to-all or an NVLS call adds for each of a GPU's peers in the call.");
const TimeKey kProxyPost(
    "proxy_post", "800ns", "NCCL's proxy thread",
    "The CPU's time to post one slice. An adapter's proxy thread posts one slice at a time.");
const TimeKey kNvlsBarrier(
    "nvls_barrier", "14us", "NVLS's barriers",
    "The time for a server's GPUs to learn that all of them have reached a slice. They do so "
    "before the NVLink switch reduces the slice, and again after it multicasts the result.");

const IntegerParameter kGpusPerThread =
    declare("nccl.gpus_per_thread", "1",
            "The number of GPUs that one CPU thread drives, as nccl-tests' `-g` sets it.")
        .between("1", "256");

class ProtocolKeys {
 public:
  struct Defaults {
    const char* rate;
    const char* nvlink_fence;
    const char* network_fence;
    const char* nvlink_hop;
    const char* network_hop;
  };

  ProtocolKeys(const std::string& table, const std::string& name, const Defaults& defaults)
      : rate_(
            declare("nccl." + table + ".channel_rate", defaults.rate,
                    "The rate at which one channel sends payload to its peers. Every copy counts.")
                .between("1Gbps", "1000Tbps")),
        channel_(fmt::format("an NCCL channel, mostly copying under {}, for {{}}", name),
                 table + ".channel_rate"),
        nvlink_fence_(table + ".nvlink_fence", defaults.nvlink_fence,
                      "an NCCL channel, mostly in " + name + "'s fences for NVLink",
                      "A channel's wait after each slice that it sends only by NVLink."),
        network_fence_(table + ".network_fence", defaults.network_fence,
                       "an NCCL channel, mostly in " + name + "'s fences for the network",
                       "A channel's wait after each slice that it sends to an adapter, until the "
                       "CPU may see the data."),
        nvlink_hop_(
            table + ".nvlink_hop", defaults.nvlink_hop, name + "'s hops over NVLink",
            "The time from when data arrives in a GPU over NVLink until the channel works on it."),
        network_hop_(table + ".network_hop", defaults.network_hop,
                     name + "'s hops over the network",
                     "The time from when a slice arrives from an adapter until the channel works "
                     "on it. It includes the polling of both proxy threads and any flush. It does "
                     "not include the fabric's own time, which is simulated.") {}

  ProtocolTerms read(const Settings& settings) const {
    return {settings.get(rate_),          channel_.get(),
            nvlink_fence_.read(settings), network_fence_.read(settings),
            nvlink_hop_.read(settings),   network_hop_.read(settings)};
  }

 private:
  RateParameter rate_;
  NamedResource channel_;
  TimeKey nvlink_fence_;
  TimeKey network_fence_;
  TimeKey nvlink_hop_;
  TimeKey network_hop_;
};

const ProtocolKeys kLl("ll", "LL", {"32Gbps", "0ns", "0ns", "500ns", "4us"});
const ProtocolKeys kLl128("ll128", "LL128", {"120Gbps", "1.5us", "5us", "1.4us", "6us"});
const ProtocolKeys kSimple("simple", "Simple", {"190Gbps", "3us", "6us", "2us", "22us"});

const ChoiceParameter kGeneration =
    declare("nccl.generation", "hopper",
            "The generation of GPUs whose figures NCCL uses to choose an algorithm.")
        .one_of({"ampere", "hopper", "blackwell"});

const IntegerParameter kDomainChannels =
    declare("nccl.server_channels", "24",
            "The number of channels of a communicator inside one server. It is also the maximum "
            "that NCCL chooses for a communicator between servers.")
        .between("1", "256");

const IntegerParameter kNvlsChannels =
    declare("nccl.nvls_channels", "16", "Channels under `nvls` and `nvls_tree`.")
        .between("1", "256");

const SizeParameter kBuffer =
    declare("nccl.buffer", "4MiB",
            "The size of a connection's buffer under Simple, as NCCL_BUFFSIZE sets it. The buffer "
            "has eight slots, and a ring sends two at once.")
        .between("64KiB", "1GiB");

const IntegerParameter kQueuePairs = declare("nccl.queue_pairs", "1",
                                             "The number of queue pairs among which each slice is "
                                             "split, as NCCL_IB_QPS_PER_CONNECTION sets it.")
                                         .between("1", std::to_string(kMaxQueuePairs));

const FlagParameter kNotifiesApart =
    declare("nccl.adaptive_routing", "false",
            "A slice over 8 KiB goes as a plain write and then a notifying one, as under "
            "NCCL_IB_ADAPTIVE_ROUTING. It does not set the switches' routing.")
        .default_when({"fabric.protocol", {"infiniband", "omni_path"}}, "true");

const FlagParameter kPxn =
    declare("nccl.pxn", "true",
            "Data for another rail first crosses NVLink to the GPU on that rail, and leaves by its "
            "adapter.");

const FlagParameter kCollnet =
    declare("nccl.collnet", "false",
            "Lets `auto` choose the algorithms that reduce in the fabric's switches, as "
            "NCCL_COLLNET_ENABLE.");

Generation generation_in(const Settings& settings) {
  const std::string name = settings.get(kGeneration);
  return name == "ampere"   ? Generation::kAmpere
         : name == "hopper" ? Generation::kHopper
                            : Generation::kBlackwell;
}

}  // namespace

Terms::Terms(const Settings& settings)
    : launch(kLaunch.read(settings)),
      issue(kIssue.read(settings)),
      peer(kPeer.read(settings)),
      proxy_post(kProxyPost.read(settings)),
      nvls_barrier(kNvlsBarrier.read(settings)),
      protocols{{kLl.read(settings), kLl128.read(settings), kSimple.read(settings)}},
      gpus_per_thread(settings.get(kGpusPerThread)),
      generation(generation_in(settings)),
      domain_channels(settings.get(kDomainChannels)),
      nvls_channels(settings.get(kNvlsChannels)),
      buffer_bytes(settings.get(kBuffer)),
      queue_pairs(settings.get(kQueuePairs)),
      notifies_apart(settings.get(kNotifiesApart)),
      has_pxn(settings.get(kPxn)),
      has_collnet(settings.get(kCollnet)) {}

}  // namespace weft::nccl
