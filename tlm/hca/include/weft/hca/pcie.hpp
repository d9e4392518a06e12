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

struct PcieConfig {
  std::optional<int> generation{};  ///< unset: the link's rate is no limit
  int lanes = 16;
  Bytes max_payload_bytes = 256;
  Bytes max_read_request_bytes = 512;
  std::optional<std::int64_t> tags{};
  Picoseconds read_latency_ps = 0;
  // Of the DMA engine.
  Picoseconds request_latency_ps = 0;
  Picoseconds request_interval_ps = 0;

  static PcieConfig from(const Settings& settings);

  /// Bits a second that are left for TLPs in each direction, after line coding, link-layer
  /// acknowledgements, credit updates and clock compensation. There must be a generation.
  double usable_rate() const;
};

/// What is at the far end of a transfer.
struct MemoryPath {
  Picoseconds read_latency_ps = 0;      ///< a round trip
  std::optional<BitsPerSecond> rate{};  ///< of payload, in each direction

  /// How long a posted write, in either direction, takes to arrive.
  Picoseconds one_way_ps() const { return read_latency_ps / 2; }
};

/// A time in which a host's memory serves the adapter slowly, or not at all.
struct SlowdownInterval {
  Picoseconds start_ps = 0;
  Picoseconds end_ps = 0;
  std::optional<BitsPerSecond> rate{};  ///< unset: it stalls
};

/// The part of a DMA engine that cuts reads into PCIe requests, and keeps their tags. `outstanding`
/// is how many requests are: all older ones are complete.
class ReadEngine {
 public:
  virtual ~ReadEngine() = default;

  virtual void start_read(Bytes /*bytes*/, Picoseconds /*earliest_ps*/) {}
  /// When the next request is ready, which is not before `earliest_ps`. kNever makes it wait for
  /// the oldest, of which there must be one; that is complete at `oldest_done_ps`.
  virtual Picoseconds request_time(std::size_t outstanding, Picoseconds earliest_ps,
                                   Picoseconds oldest_done_ps) = 0;
  /// From 1 B to what is left of the read.
  virtual Bytes next_request_bytes(std::size_t outstanding, Bytes bytes_left) = 0;
};

/// Makes each request as large as it may be, as long as it has tags.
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

/// The timing of an adapter's PCIe link. Each direction carries one TLP at a time. Writes and read
/// requests share the direction to the host; completions and doorbells share the other.
class PcieLink {
 public:
  explicit PcieLink(const PcieConfig& config);

  /// During elaboration, another may take the place of TaggedReads. The tags must then be limited.
  void replace_read_engine(std::unique_ptr<ReadEngine> engine) { own_engine_ = std::move(engine); }

  /// Slowdowns must be added in order of start.
  void add_slowdown(const SlowdownInterval& slowdown) { slowdowns_.push_back(slowdown); }

  /// Reads in pipelined requests, each of which holds a tag until its last completion. Returns when
  /// all the data has arrived.
  Picoseconds read(Bytes bytes, const MemoryPath& path, Picoseconds earliest_ps);

  /// Posts writes, and returns when the last has left the adapter.
  Picoseconds write(Bytes bytes, const MemoryPath& path, Picoseconds earliest_ps);

  /// The host writes to the adapter. Returns how long the link takes to carry that.
  Picoseconds receive_write(Bytes bytes, Picoseconds now);

  // The two halves of one read request, for a caller that gets its latency elsewhere and keeps its
  // own tags. Each returns when its TLPs have crossed the link.
  Picoseconds send_request(Picoseconds earliest_ps);
  Picoseconds return_data(Bytes bytes, const MemoryPath& path, Picoseconds earliest_ps);
  void count_tag_time(Picoseconds time) { tag_time_ps_ += time; }

  const PcieConfig& config() const { return config_; }
  void prefetch_tags() const { tags_free_ps_.prefetch_ends(); }

  /// When all that has been asked for will be done.
  Picoseconds busy_until() const { return std::max(writes_free_ps_, completions_free_ps_); }

  Picoseconds busy_to_host_ps() const { return busy_to_host_ps_; }
  Picoseconds busy_from_host_ps() const { return busy_from_host_ps_; }
  /// How long the DMA engine's interval has kept it from another request.
  Picoseconds engine_busy_ps() const { return requests_ * config_.request_interval_ps; }
  /// How long the average tag has been held.
  Picoseconds tags_busy_ps() const { return config_.tags ? tag_time_ps_ / *config_.tags : 0; }
  /// Time by which slowdowns and a slow path have held up the busier direction.
  Picoseconds slow_host_ps() const {
    return std::max(slowed_[0].by_host_ps, slowed_[1].by_host_ps);
  }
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
  Picoseconds request_spacing_ps_;  ///< that, or the engine's interval
  Picoseconds full_completion_ps_;  ///< of the answer to a request of the largest size
  Picoseconds requests_free_ps_ = 0;
  Picoseconds writes_free_ps_ = 0;
  Picoseconds completions_free_ps_ = 0;
  Fifo<Picoseconds> tags_free_ps_;  ///< of those in use, in order
  std::vector<SlowdownInterval> slowdowns_;
  Picoseconds busy_to_host_ps_ = 0;
  Picoseconds busy_from_host_ps_ = 0;
  Picoseconds tag_time_ps_ = 0;
  std::int64_t requests_ = 0;
  std::array<Slowed, 2> slowed_{};
};

}  // namespace weft
