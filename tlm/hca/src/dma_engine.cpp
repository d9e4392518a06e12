#include <algorithm>
#include <cmath>

#include <weft/base/settings.hpp>
#include <weft/hca/dma_engine.hpp>

namespace weft {
namespace {

const DurationParameter kPostInterval =
    declare("hca.post_interval", "0ns",
            "The time that the host's CPU takes to post a request and ring its doorbell. The CPU "
            "posts one request at a time.")
        .between("0ns", "1s");

const IntegerParameter kDoorbellBatch =
    declare("hca.doorbell.batch", "1",
            "The maximum number of a queue pair's waiting requests that share one doorbell and one "
            "descriptor fetch.")
        .between("1", "4096");

const RealParameter kDoorbellShare = declare("hca.doorbell.share", "0.5",
                                             "The fraction of `post_interval` that the doorbell "
                                             "takes. A batch pays this part only once.")
                                         .between("0", "1")
                                         .unless("hca.doorbell.batch", {"1"});

const SizeParameter kDoorbellDescriptor =
    declare(
        "hca.doorbell.descriptor", "256B",
        "The maximum size of a descriptor that is written together with its doorbell, and so is "
        "not fetched (BlueFlame). This applies only to a single request on an idle queue pair.")
        .between("0B", "4KiB");

const RealParameter kMessageRate =
    declare("hca.message_rate", "unlimited",
            "The millions of messages per second that the adapter can start, in each direction.")
        .between("0.001", "100000")
        .or_word("unlimited");

const IntegerParameter kCachedContexts =
    declare("hca.cache.queue_pairs", "unlimited",
            "The number of queue-pair contexts in the adapter's cache. A miss evicts the least "
            "recently used context.")
        .between("1", "16777216")
        .or_word("unlimited");

const DurationParameter kMissPenalty =
    declare("hca.cache.miss_penalty", "400ns",
            "How long a cache miss stalls the adapter, in the direction of the packet that missed.")
        .between("0ns", "1s")
        .unless("hca.cache.queue_pairs", {"unlimited"});

const SizeParameter kSendBuffer =
    declare("hca.send_buffer", "auto",
            "The size of each lane's send buffer, which holds the packets that are being fetched "
            "or are waiting for the wire. `auto` is enough for line rate at the read latency.")
        .between("1B", "1GiB")
        .or_word("auto");

const ChoiceParameter kMemory =
    declare("hca.memory", "host",
            "Where payload is stored. `host` is host memory. `gpu_direct` is GPU memory that the "
            "adapter reaches directly. `gpu_staged` is GPU memory that is copied through host "
            "memory at each end.")
        .one_of({"host", "gpu_direct", "gpu_staged"});

const DurationParameter kGpuReadLatency =
    declare("hca.gpu.read_latency", "1us", "The round-trip time of a read from GPU memory.")
        .between("0ns", "1s")
        .when("hca.memory", {"gpu_direct"});

const RateParameter kGpuRate = declare("hca.gpu.rate", "unlimited",
                                       "The rate of the path to the GPU, in each direction. A path "
                                       "that crosses a CPU can be much slower than PCIe.")
                                   .between("1Mbps", "100Tbps")
                                   .or_word("unlimited")
                                   .when("hca.memory", {"gpu_direct"});

const RateParameter kCopyRate =
    declare("hca.gpu.copy_rate", "200Gbps",
            "The rate of copies between the GPU and host memory, in each direction.")
        .between("1Mbps", "100Tbps")
        .when("hca.memory", {"gpu_staged"});

const DurationParameter kCopyLatency =
    declare(
        "hca.gpu.copy_latency", "5us",
        "The time to launch a copy and to detect its end. This time overlaps for different copies.")
        .between("0ns", "1s")
        .when("hca.memory", {"gpu_staged"});

const Counter kCacheMisses("hca.cache_misses", "Misses in the adapters' context caches.");

constexpr const char* kSlowHostText =
    "the slow host, which held its DMA up {} (see its fault's rate)";
constexpr const char* kMissesText =
    "misses in the context cache, which took {} (see hca.cache.queue_pairs)";
constexpr auto kCapacity = Resource::Kind::kCapacity;

const Resource kToHost{kCapacity, "PCIe to the host, busy {} (see hca.pcie.generation and lanes)",
                       70};
const Resource kFromHost{kCapacity,
                         "PCIe from the host, busy {} (see hca.pcie.generation and lanes)", 80};
const Resource kGpuPath{kCapacity, "the path to the GPU, busy {} (see hca.gpu.rate)", 90};
const Resource kSlowHost{kCapacity, kSlowHostText, 100};
const Resource kStagingCopies{kCapacity, "the staging copies, busy {} (see hca.gpu.copy_rate)",
                              110};
const Resource kPostingCpu{kCapacity, "the CPU that posts, busy {} (see hca.post_interval)", 120};
const Resource kMessageStarts{kCapacity,
                              "the adapter's message rate, used {} (see hca.message_rate)", 130};
const Resource kMisses{kCapacity, kMissesText, 140};
const Resource kRequestRate{
    kCapacity, "the DMA engine's request rate, busy {} (see hca.pcie.request_interval)", 75};
const Resource kReadTags{kCapacity, "the read tags, each held {} (see hca.pcie.tags)", 150,
                         /*can_have_backlog=*/false};
const Resource kWaitForSlowHost{Resource::Kind::kDelay, kSlowHostText, 10};
const Resource kWaitForMisses{Resource::Kind::kDelay, kMissesText, 30};

constexpr Bytes kDescriptorHeaderBytes = 32;
constexpr Bytes kDescriptorSegmentBytes = 16;
constexpr Bytes kInlineHeaderBytes = 4;
constexpr Bytes kDescriptorBlockBytes = 64;
constexpr Bytes kDoorbellBytes = 8;
constexpr Bytes kCompletionBytes = 64;

}  // namespace

DmaConfig DmaConfig::from(const Settings& settings) {
  DmaConfig config{PcieConfig::from(settings)};
  const std::string memory = settings.get(kMemory);
  config.payload_path = memory == "gpu_direct"
                            ? MemoryPath{settings.get(kGpuReadLatency), settings.find(kGpuRate)}
                            : config.host_path();
  if (memory == "gpu_staged") {
    config.staging_rate = settings.get(kCopyRate);
    config.staging_latency_ps = settings.get(kCopyLatency);
  }
  config.post_interval_ps = settings.get(kPostInterval);
  config.doorbell_batch = settings.get(kDoorbellBatch);
  config.doorbell_share = settings.get(kDoorbellShare);
  config.doorbell_descriptor_bytes = settings.get(kDoorbellDescriptor);
  if (const auto millions = settings.find(kMessageRate))
    config.message_interval_ps = std::llround(kMicrosecond / *millions);
  config.cached_contexts = settings.find(kCachedContexts);
  config.miss_penalty_ps = settings.get(kMissPenalty);
  config.send_buffer_bytes = settings.find(kSendBuffer);
  return config;
}

bool DmaConfig::is_instant() const {
  return !pcie.generation && pcie.read_latency_ps == 0 && payload_path.read_latency_ps == 0 &&
         !payload_path.rate && !staging_rate && post_interval_ps == 0 && message_interval_ps == 0 &&
         !cached_contexts && pcie.request_latency_ps == 0 && pcie.request_interval_ps == 0;
}

Picoseconds DmaConfig::min_latency(const Message& message, const DmaConfig& far) const {
  const DmaConfig& source = message.operation == Operation::kRead ? far : *this;
  const Picoseconds fetch_ps =
      message.is_inline() ? 0
                          : source.pcie.request_latency_ps + source.payload_path.read_latency_ps;
  return staging_time(message.bytes) + post_interval_ps + 2 * host_path().one_way_ps() + fetch_ps;
}

DmaEngine::DmaEngine(const DmaConfig& config) : config_(config), pcie_(config.pcie) {
  if (config.cached_contexts) cache_.emplace(*config.cached_contexts);
}

Bytes DmaEngine::descriptor_bytes(const WorkRequest& work) {
  const auto segments = std::max<std::size_t>(1, work.local.size());
  const Bytes body =
      work.is_inline ? kInlineHeaderBytes + work.bytes : segments * kDescriptorSegmentBytes;
  return divide_up(kDescriptorHeaderBytes + body, kDescriptorBlockBytes) * kDescriptorBlockBytes;
}

Picoseconds DmaEngine::stage(Bytes bytes, Picoseconds earliest_ps) {
  if (!config_.staging_rate) return earliest_ps;
  return copies_[kOutbound].book(earliest_ps, time_to_send(bytes, *config_.staging_rate)) +
         config_.staging_time(bytes);
}

Picoseconds DmaEngine::post(std::int64_t requests, Picoseconds now) {
  const double later_share = static_cast<double>(requests - 1) * (1 - config_.doorbell_share);
  cpu_.book(now, config_.post_interval_ps +
                     std::llround(later_share * static_cast<double>(config_.post_interval_ps)));
  return cpu_.free_ps;
}

Picoseconds DmaEngine::ring(Bytes descriptor_bytes, Picoseconds now) {
  return config_.host_path().one_way_ps() +
         pcie_.receive_write(std::max(kDoorbellBytes, descriptor_bytes), now);
}

Picoseconds DmaEngine::process(Direction direction, ContextId context, bool starts_message,
                               Picoseconds now) {
  Picoseconds time = std::max(now, processor_free_ps_[direction]);
  if (cache_ && !cache_->touch(context)) {
    ++misses_[direction];
    time += config_.miss_penalty_ps;
  }
  if (starts_message) {
    ++messages_[direction];
    time = std::max(time, next_message_ps_[direction]);
    next_message_ps_[direction] = time + config_.message_interval_ps;
  }
  return processor_free_ps_[direction] = time;
}

Picoseconds DmaEngine::read_payload(const Segments& segments, Bytes bytes,
                                    Picoseconds earliest_ps) {
  Picoseconds end_ps =
      segments.empty() ? pcie_.read(bytes, config_.payload_path, earliest_ps) : earliest_ps;
  for (const Segment& segment : segments)
    end_ps = pcie_.read(segment.bytes, config_.payload_path, earliest_ps);
  return end_ps;
}

Picoseconds DmaEngine::write_payload(const Segments& segments, Bytes bytes,
                                     Picoseconds earliest_ps) {
  Picoseconds end_ps =
      segments.empty() ? pcie_.write(bytes, config_.payload_path, earliest_ps) : earliest_ps;
  for (const Segment& segment : segments)
    end_ps = pcie_.write(segment.bytes, config_.payload_path, earliest_ps);
  // Host memory accepts data no faster than the staging copies move it on to the GPU.
  return config_.staging_rate
             ? copies_[kInbound].book(end_ps, time_to_send(bytes, *config_.staging_rate))
             : end_ps;
}

Picoseconds DmaEngine::write_completion(Picoseconds now) {
  return pcie_.write(kCompletionBytes, config_.host_path(), now) + config_.host_path().one_way_ps();
}

void DmaEngine::forget(ContextId context) {
  if (cache_) cache_->evict(context);
}

void DmaEngine::report(const BlockReport& report) const {
  const Picoseconds missing_ps = std::max(misses_[0], misses_[1]) * config_.miss_penalty_ps;
  report.add(kCacheMisses, cache_misses());
  report.offer(kToHost, pcie_.busy_to_host_ps());
  report.offer(kFromHost, pcie_.busy_from_host_ps());
  report.offer(kGpuPath, pcie_.slow_path_ps());
  report.offer(kSlowHost, pcie_.slow_host_ps());
  report.offer(kStagingCopies, std::max(copies_[0].busy_ps, copies_[1].busy_ps));
  report.offer(kPostingCpu, cpu_.busy_ps);
  report.offer(kMessageStarts, std::max(messages_[0], messages_[1]) * config_.message_interval_ps);
  report.offer(kMisses, missing_ps);
  report.offer(kRequestRate, pcie_.engine_busy_ps());
  report.offer(kReadTags, pcie_.tags_busy_ps());
  report.offer(kWaitForSlowHost, pcie_.slow_host_ps());
  report.offer(kWaitForMisses, missing_ps);
}

Picoseconds DmaEngine::busy_until() const {
  return std::max({pcie_.busy_until(), copies_[kInbound].free_ps, processor_free_ps_[kOutbound],
                   processor_free_ps_[kInbound]});
}

}  // namespace weft
