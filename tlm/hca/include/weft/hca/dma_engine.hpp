#pragma once

#include <array>
#include <list>
#include <unordered_map>

#include <weft/base/measurements.hpp>
#include <weft/base/serial_resource.hpp>
#include <weft/hca/pcie.hpp>
#include <weft/transport/work_request.hpp>

namespace weft {

/// The settings of an adapter's host side: PCIe, the memory, doorbells and the context cache.
struct DmaConfig {
  PcieConfig pcie{};
  /// The path to the memory that holds payload. Descriptors and completions are always in host
  /// memory.
  MemoryPath payload_path{};
  /// The copy rate, if payload is staged: copied between a GPU and host memory at each end.
  std::optional<BitsPerSecond> staging_rate{};
  Picoseconds staging_latency_ps = 0;

  Picoseconds post_interval_ps = 0;
  std::int64_t doorbell_batch = 1;
  double doorbell_share = 0;
  Bytes doorbell_descriptor_bytes = 0;
  Picoseconds message_interval_ps = 0;
  std::optional<std::int64_t> cached_contexts{};
  Picoseconds miss_penalty_ps = 0;
  std::optional<Bytes> send_buffer_bytes{};

  static DmaConfig from(const Settings& settings);

  MemoryPath host_path() const { return {pcie.read_latency_ps}; }

  /// Returns how long the staging copy of one message takes when no other copy is in progress.
  Picoseconds staging_time(Bytes bytes) const {
    return staging_rate ? staging_latency_ps + time_to_send(bytes, *staging_rate) : 0;
  }

  /// True if the host side takes no time at all, so that an adapter needs no DMA engine.
  bool is_instant() const;

  /// Returns the minimum time that the two hosts and their DMA add to a message's completion time.
  Picoseconds min_latency(const Message& message, const DmaConfig& far) const;
};

struct Framing;

/// Returns the size of each lane's send buffer, for a port of this rate.
Bytes send_buffer_bytes(const DmaConfig& dma, BitsPerSecond rate, const Framing& framing);

/// Identifies a queue pair's context in the cache. It is usually the queue pair's number.
using ContextId = std::uint64_t;

/// An adapter's least-recently-used cache of queue-pair contexts.
class ContextCache {
 public:
  explicit ContextCache(std::int64_t entries) : entries_(static_cast<std::size_t>(entries)) {}

  /// Looks up a context, and returns true on a hit. The context becomes the most recently used,
  /// even after a miss.
  bool touch(ContextId context) {
    if (context == newest_[1]) {
      std::swap(newest_[0], newest_[1]);
      is_pair_swapped_ = !is_pair_swapped_;
    }
    return context == newest_[0] || touch_in_list(context);
  }
  void evict(ContextId context);

 private:
  static constexpr ContextId kNoContext = ~ContextId{0};

  [[gnu::noinline]] bool touch_in_list(ContextId context);
  void apply_swap();
  void copy_newest();

  /// A copy of the first two entries of the list. An adapter mostly alternates between one sending
  /// and one receiving queue pair. A swap of those two is applied to the list only when the list is
  /// next needed.
  std::array<ContextId, 2> newest_{kNoContext, kNoContext};
  bool is_pair_swapped_ = false;
  std::size_t entries_;
  std::list<ContextId> newest_first_;
  std::unordered_map<ContextId, std::list<ContextId>::iterator> places_;
};

/// Computes the timing of every step between a host's software and its adapter's packet buffers.
/// Each call schedules one step on the resources that it needs, and returns when the step ends.
class DmaEngine {
 public:
  enum Direction : std::uint8_t { kOutbound, kInbound };

  /// The configuration must outlive the engine.
  explicit DmaEngine(const DmaConfig& config);

  /// Returns the size of a request's descriptor. That is 32 B plus its segments or inline data,
  /// rounded up to a multiple of 64 B.
  static Bytes descriptor_bytes(const WorkRequest& work);

  /// Schedules the copy of a message from a GPU to host memory, if payload is staged.
  Picoseconds stage(Bytes bytes, Picoseconds earliest_ps);

  /// Schedules the host's CPU to write some descriptors and to ring one doorbell for them all.
  Picoseconds post(std::int64_t requests, Picoseconds now);

  /// Returns how long a doorbell takes to reach the adapter. `descriptor_bytes` is the size of the
  /// descriptor that it carries, or 0.
  Picoseconds ring(Bytes descriptor_bytes, Picoseconds now);

  Picoseconds fetch_descriptors(Bytes bytes, Picoseconds now) {
    return pcie_.read(bytes, config_.host_path(), now);
  }

  /// Schedules the lookup of a packet's context. If the packet starts a message, the adapter's
  /// message rate applies too.
  Picoseconds process(Direction direction, ContextId context, bool starts_message, Picoseconds now);

  /// Schedules the read of a packet's payload. An empty `segments` means one segment of `bytes`,
  /// here and in `write_payload`.
  Picoseconds read_payload(const Segments& segments, Bytes bytes, Picoseconds earliest_ps);
  Picoseconds write_payload(const Segments& segments, Bytes bytes, Picoseconds earliest_ps);

  /// Schedules the write of a completion entry, and returns when the host can see it.
  Picoseconds write_completion(Picoseconds now);

  /// Removes a closed queue pair's context from the cache.
  void forget(ContextId context);

  PcieLink& pcie() { return pcie_; }
  const PcieLink& pcie() const { return pcie_; }
  const DmaConfig& config() const { return config_; }

  /// Returns when all the scheduled work will be done.
  Picoseconds busy_until() const;

  std::int64_t cache_misses() const { return misses_[0] + misses_[1]; }
  void report(const BlockReport& report) const;

 private:
  const DmaConfig& config_;
  PcieLink pcie_;
  std::optional<ContextCache> cache_;
  SerialResource cpu_;
  // These arrays are indexed by Direction.
  std::array<SerialResource, 2> copies_{};
  std::array<Picoseconds, 2> processor_free_ps_{};
  std::array<Picoseconds, 2> next_message_ps_{};
  std::array<std::int64_t, 2> messages_{};
  std::array<std::int64_t, 2> misses_{};
};

}  // namespace weft
