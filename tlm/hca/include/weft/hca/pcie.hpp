#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <vector>

#include <weft/base/fifo.hpp>
#include <weft/base/units.hpp>

namespace weft {

class Settings;

/// The settings of an adapter's PCIe link, from the `hca.pcie` keys.
struct PcieConfig {
  std::optional<int> generation{};  ///< unset: the link's rate is unlimited
  int lanes = 16;
  Bytes max_payload_bytes = 256;
  Bytes max_read_request_bytes = 512;
  std::optional<std::int64_t> tags{};
  Picoseconds read_latency_ps = 0;
  // The DMA engine's timing for read requests.
  Picoseconds request_latency_ps = 0;
  Picoseconds request_interval_ps = 0;

  static PcieConfig from(const Settings& settings);

  /// Returns the bits per second that are left for TLPs in each direction. This excludes line
  /// coding, link-layer acknowledgements, credit updates and clock compensation. `generation` must
  /// be set.
  double usable_rate() const;
};

/// The latency and the rate of the path to a memory, beyond the adapter's PCIe link.
struct MemoryPath {
  Picoseconds read_latency_ps = 0;      ///< the round trip of a read
  std::optional<BitsPerSecond> rate{};  ///< the payload rate in each direction

  /// Returns how long a posted write takes to arrive, in either direction.
  Picoseconds one_way_ps() const { return read_latency_ps / 2; }
};

/// An interval in which a host's memory serves the adapter slowly, or not at all.
struct SlowdownInterval {
  Picoseconds start_ps = 0;
  Picoseconds end_ps = 0;
  std::optional<BitsPerSecond> rate{};  ///< unset: the memory stalls
};

/// The part of a DMA engine that splits reads into PCIe requests and manages their tags. In each
/// call, `outstanding` is the number of requests in flight. They are always the newest, since
/// requests complete in order.
class ReadEngine {
 public:
  virtual ~ReadEngine() = default;

  /// Called before the first request of each read.
  virtual void start_read(Bytes /*bytes*/, Picoseconds /*earliest_ps*/) {}
  /// Returns when the next request is ready, which must not be before `earliest_ps`. Returning
  /// kNever makes the request wait for the oldest outstanding request, which must exist. That
  /// request completes at `oldest_done_ps`.
  virtual Picoseconds request_time(std::size_t outstanding, Picoseconds earliest_ps,
                                   Picoseconds oldest_done_ps) = 0;
  /// Returns the size of the next request, from 1 B to `bytes_left`.
  virtual Bytes next_request_bytes(std::size_t outstanding, Bytes bytes_left) = 0;
};

/// The default read engine. It makes requests of the maximum size for as long as it has free tags.
class TaggedReads final : public ReadEngine {
 public:
  explicit TaggedReads(const PcieConfig& config)
      : tags_(config.tags.value_or(kUnlimited)), max_bytes_(config.max_read_request_bytes) {}

  bool has_tag(std::size_t outstanding) const {
    return static_cast<std::int64_t>(outstanding) < tags_;
  }
  Picoseconds request_time(std::size_t outstanding, Picoseconds earliest_ps,
                           Picoseconds /*oldest_done_ps*/) override {
    return has_tag(outstanding) ? earliest_ps : kNever;
  }
  Bytes next_request_bytes(std::size_t /*outstanding*/, Bytes bytes_left) override {
    return std::min(bytes_left, max_bytes_);
  }

 private:
  std::int64_t tags_;
  Bytes max_bytes_;
};

/// Computes the timing of an adapter's PCIe link. Each direction carries one transaction-layer
/// packet (TLP) at a time. Writes and read requests share the direction to the host. Completions
/// and doorbells share the other direction.
class PcieLink {
 public:
  explicit PcieLink(const PcieConfig& config);

  /// Replaces TaggedReads with another engine, during elaboration. The number of tags must then be
  /// limited.
  void replace_read_engine(std::unique_ptr<ReadEngine> engine) { own_engine_ = std::move(engine); }

  /// Slowdowns must be added in order of their start times.
  void add_slowdown(const SlowdownInterval& slowdown) { slowdowns_.push_back(slowdown); }

  /// Schedules a read as pipelined requests, each of which holds a tag until its last completion.
  /// Returns when all the data has arrived.
  Picoseconds read(Bytes bytes, const MemoryPath& path, Picoseconds earliest_ps);

  /// Schedules posted writes, and returns when the last has left the adapter.
  Picoseconds write(Bytes bytes, const MemoryPath& path, Picoseconds earliest_ps);

  /// Schedules a write from the host to the adapter. Returns how long the link takes to carry it.
  Picoseconds receive_write(Bytes bytes, Picoseconds now);

  // The two halves of one read request. They are for a caller that models the memory's latency and
  // the tags itself. Each returns when its TLPs have crossed the link.
  Picoseconds send_request(Picoseconds earliest_ps);
  Picoseconds return_data(Bytes bytes, const MemoryPath& path, Picoseconds earliest_ps);
  void count_tag_time(Picoseconds time) { tag_time_ps_ += time; }

  const PcieConfig& config() const { return config_; }
  void prefetch_tags() const { tags_free_ps_.prefetch_ends(); }

  /// Returns when all the scheduled transfers will be done.
  Picoseconds busy_until() const { return std::max(writes_free_ps_, completions_free_ps_); }

  Picoseconds busy_to_host_ps() const { return busy_to_host_ps_; }
  Picoseconds busy_from_host_ps() const { return busy_from_host_ps_; }
  /// Returns the total time that the DMA engine has spent in its interval between requests.
  Picoseconds engine_busy_ps() const { return requests_ * config_.request_interval_ps; }
  /// Returns the total time for which a tag has been held, averaged over the tags.
  Picoseconds tags_busy_ps() const { return config_.tags ? tag_time_ps_ / *config_.tags : 0; }
  /// Returns the time that slowdowns have cost the direction that they delayed more.
  Picoseconds slow_host_ps() const {
    return std::max(slowed_[0].by_host_ps, slowed_[1].by_host_ps);
  }
  /// Returns the time that the memory path's limited rate has taken, in the busier direction.
  Picoseconds slow_path_ps() const {
    return std::max(slowed_[0].by_path_ps, slowed_[1].by_path_ps);
  }

 private:
  struct Slowed {
    Picoseconds by_host_ps = 0;
    Picoseconds by_path_ps = 0;
  };

  template <class Engine>
  Picoseconds read_with(Engine& engine, Bytes bytes, const MemoryPath& path,
                        Picoseconds earliest_ps);
  Picoseconds wire_ps(Bytes bytes, Bytes header_bytes) const;
  Picoseconds end_of(Bytes bytes, Picoseconds wire_ps, const MemoryPath& path, Picoseconds start_ps,
                     Slowed& slowed) const {
    return path.rate || !slowdowns_.empty() ? slowed_end_of(bytes, wire_ps, path, start_ps, slowed)
                                            : start_ps + wire_ps;
  }
  [[gnu::noinline]] Picoseconds slowed_end_of(Bytes bytes, Picoseconds wire_ps,
                                              const MemoryPath& path, Picoseconds start_ps,
                                              Slowed& slowed) const;

  PcieConfig config_;
  std::unique_ptr<ReadEngine> own_engine_;
  double ps_per_byte_;
  Picoseconds request_ps_;
  Picoseconds request_spacing_ps_;  ///< the longer of `request_ps_` and the engine's interval
  Picoseconds full_completion_ps_;  ///< the wire time of the answer to a maximum request
  Picoseconds requests_free_ps_ = 0;
  Picoseconds writes_free_ps_ = 0;
  Picoseconds completions_free_ps_ = 0;
  Fifo<Picoseconds> tags_free_ps_;  ///< when each tag in use becomes free, oldest first
  std::vector<SlowdownInterval> slowdowns_;
  Picoseconds busy_to_host_ps_ = 0;
  Picoseconds busy_from_host_ps_ = 0;
  Picoseconds tag_time_ps_ = 0;
  std::int64_t requests_ = 0;
  std::array<Slowed, 2> slowed_{};
};

}  // namespace weft
