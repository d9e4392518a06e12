#pragma once

#include <array>
#include <list>
#include <unordered_map>

#include <weft/base/measurements.hpp>
#include <weft/base/serial_resource.hpp>
#include <weft/hca/pcie.hpp>
#include <weft/transport/work_request.hpp>

namespace weft {

struct DmaConfig {
  PcieConfig pcie{};
  /// Where payload is. Descriptors and completions are always in host memory.
  MemoryPath payload_path{};
  /// Set if payload is copied between a GPU and host memory at each end.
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

  /// How long one message's copy takes by itself.
  Picoseconds staging_time(Bytes bytes) const {
    return staging_rate ? staging_latency_ps + time_to_send(bytes, *staging_rate) : 0;
  }

  /// True if nothing here takes any time, so that an adapter can do without the engine.
  bool is_instant() const;

  /// The least time that the two hosts and their DMA add to a message's completion.
  Picoseconds min_latency(const Message& message, const DmaConfig& far) const;
};

struct Framing;

/// Of each lane of a port of this rate.
Bytes send_buffer_bytes(const DmaConfig& dma, BitsPerSecond rate, const Framing& framing);

/// Usually a queue pair's number.
using ContextId = std::uint64_t;

/// The contexts of the queue pairs used last.
class ContextCache {
 public:
  explicit ContextCache(std::int64_t entries) : entries_(static_cast<std::size_t>(entries)) {}

  /// Returns true on a hit. Either way, the context is then the newest.
  bool touch(ContextId context) {
    if (context == newest_[1]) {
      std::swap(newest_[0], newest_[1]);
      is_pair_swapped_ = !is_pair_swapped_;
    }
    return context == newest_[0] || touch_older(context);
  }
  void evict(ContextId context);

 private:
  static constexpr ContextId kNoContext = ~ContextId{0};

  [[gnu::noinline]] bool touch_older(ContextId context);
  void settle_pair();
  void note_pair();

  /// An adapter mostly goes between one that sends and one that receives. So the first two of the
  /// list are here too, and change places in it only when it is next needed.
  std::array<ContextId, 2> newest_{kNoContext, kNoContext};
  bool is_pair_swapped_ = false;
  std::size_t entries_;
  std::list<ContextId> newest_first_;
  std::unordered_map<ContextId, std::list<ContextId>::iterator> places_;
};

/// The timing of everything between a host's software and its adapter's packet buffers. Each call
/// books the resources that a step needs, and returns when the step ends.
class DmaEngine {
 public:
  enum Direction : std::uint8_t { kOutbound, kInbound };

  /// The configuration must outlive the engine.
  explicit DmaEngine(const DmaConfig& config);

  /// A descriptor is 32 B and then its segments or inline data, in blocks of 64 B.
  static Bytes descriptor_bytes(const WorkRequest& work);

  /// Copies a message from a GPU to host memory, if that is the path.
  Picoseconds stage(Bytes bytes, Picoseconds earliest_ps);

  /// The host's CPU writes some descriptors and rings once for them all.
  Picoseconds post(std::int64_t requests, Picoseconds now);

  /// Returns how long a doorbell takes, with a descriptor of this size if it carries one.
  Picoseconds ring(Bytes descriptor_bytes, Picoseconds now);

  Picoseconds fetch_descriptors(Bytes bytes, Picoseconds now) {
    return pcie_.read(bytes, config_.host_path(), now);
  }

  /// The adapter looks up a packet's context, and starts a message if the packet does.
  Picoseconds process(Direction direction, ContextId context, bool starts_message, Picoseconds now);

  /// No segments stand for one of `bytes`.
  Picoseconds read_payload(const Segments& segments, Bytes bytes, Picoseconds earliest_ps);
  Picoseconds write_payload(const Segments& segments, Bytes bytes, Picoseconds earliest_ps);

  /// Returns when the host can see the entry.
  Picoseconds write_completion(Picoseconds now);

  void forget(ContextId context);

  PcieLink& pcie() { return pcie_; }
  const PcieLink& pcie() const { return pcie_; }
  const DmaConfig& config() const { return config_; }

  /// When all that has been booked will be done.
  Picoseconds busy_until() const;

  std::int64_t cache_misses() const { return misses_[0] + misses_[1]; }
  void report(const BlockReport& report) const;

 private:
  const DmaConfig& config_;
  PcieLink pcie_;
  std::optional<ContextCache> cache_;
  SerialResource cpu_;
  // By direction.
  std::array<SerialResource, 2> copies_{};
  std::array<Picoseconds, 2> processor_free_ps_{};
  std::array<Picoseconds, 2> next_message_ps_{};
  std::array<std::int64_t, 2> messages_{};
  std::array<std::int64_t, 2> misses_{};
};

}  // namespace weft
