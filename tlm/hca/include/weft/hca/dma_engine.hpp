#pragma once

#include <array>

#include <weft/base/measurements.hpp>
#include <weft/base/serial_resource.hpp>
#include <weft/hca/context_cache.hpp>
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
