#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <weft/base/metrics.hpp>
#include <weft/base/units.hpp>

namespace weft {

/// A metric to which the blocks of all devices contribute. Every run has it, if only as zero.
/// Define it as a constant beside the block.
class Counter : public Metric {
 public:
  /// How the blocks' amounts are combined. A time is given in picoseconds, and shown in
  /// nanoseconds.
  enum class Kind : std::uint8_t { kTotal, kPeak, kTotalTime, kPeakTime };

  Counter(std::string name, std::string description, Kind kind = Kind::kTotal);
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// Something that can limit traffic, and so be named as a run's bottleneck. Define it as a constant
/// beside its block.
struct Resource {
  enum class Kind : std::uint8_t {
    kCapacity,    ///< it limits if it is nearly always busy
    kDelay,       ///< it holds a link back, and so comes before the pauses and waits that it causes
    kContention,  ///< it limits if packets wait for it longer than for the links behind it
    kShortage,    ///< packets are dropped or paused for want of it; it limits if no output is full
  };

  Kind kind;
  /// "the lookup pipeline, busy {} (see its.key)", where {} becomes "93% of the time".
  const char* text;
  /// Of two that are about equally used, the lower rank is named.
  int rank = 0;
  /// False if it merely keeps pace with other resources, however full it is.
  bool can_have_backlog = true;
};

/// The place that spent the most time on something, or did it most often.
struct Busiest {
  std::int64_t amount = 0;
  std::uint32_t node = 0;
  std::optional<std::uint16_t> port{};

  void offer(const Busiest& other) {
    if (other.amount > amount) *this = other;
  }
};

/// What all of a network's blocks have reported.
class Measurements {
 public:
  void add(const Counter& counter, std::int64_t amount);
  void offer(const Resource& resource, const Busiest& use);
  /// As if the other's blocks had reported here, after those that have.
  void append(const Measurements& other);

  std::int64_t amount_of(const Counter& counter) const;
  /// Those that were used at all, in order of rank.
  std::vector<std::pair<const Resource*, Busiest>> resources(Resource::Kind kind) const;

  /// Sets every declared counter.
  void report(Metrics& metrics) const;

 private:
  std::map<const Counter*, std::int64_t> amounts_;
  std::map<const Resource*, Busiest> uses_;
};

/// Takes what the blocks of one device, or of one of its ports, have done up to `now`.
class BlockReport {
 public:
  BlockReport(Measurements& measurements, Picoseconds now)
      : measurements_(measurements), now_(now) {}

  BlockReport at_node(std::uint32_t node) const { return {measurements_, now_, {0, node}}; }
  BlockReport at_port(std::uint16_t port) const {
    return {measurements_, now_, {0, place_.node, port}};
  }

  Picoseconds now() const { return now_; }

  void add(const Counter& counter, std::int64_t amount) const {
    measurements_.add(counter, amount);
  }

  /// The resource has been busy here, or waited for, for this long in all.
  void offer(const Resource& resource, Picoseconds time) const {
    if (time > 0) measurements_.offer(resource, {time, place_.node, place_.port});
  }

 private:
  BlockReport(Measurements& measurements, Picoseconds now, const Busiest& place)
      : measurements_(measurements), now_(now), place_(place) {}

  Measurements& measurements_;
  Picoseconds now_;
  Busiest place_;
};

/// The base of every seam's interface.
class Block {
 public:
  virtual ~Block() = default;

  /// Adds the block's own counters and resources. It may be asked more than once in a run.
  virtual void report(const BlockReport& /*report*/) const {}
};

}  // namespace weft
