#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <weft/base/metrics.hpp>
#include <weft/base/units.hpp>

namespace weft {

/// A metric that combines amounts from the blocks of all devices. Every run reports it, even if it
/// is zero. Define it as a constant beside the block.
class Counter : public Metric {
 public:
  /// How the blocks' amounts are combined: as a sum or as a maximum. Blocks give times in
  /// picoseconds, and the metric shows them in nanoseconds.
  enum class Kind : std::uint8_t { kTotal, kPeak, kTotalTime, kPeakTime };

  Counter(std::string name, std::string description, Kind kind = Kind::kTotal);
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// Something that can limit traffic, and so can be named as a run's bottleneck. Define it as a
/// constant beside its block.
struct Resource {
  /// How the bottleneck analysis decides that the resource limits traffic.
  enum class Kind : std::uint8_t {
    kCapacity,  ///< is the bottleneck if it is nearly always busy
    /// It delays a link, so it is named in preference to the pauses and waits that it causes.
    kDelay,
    /// It is the bottleneck if packets wait longer for it than for the links behind it.
    kContention,
    /// Packets are dropped or paused when it runs out. It is the bottleneck if no output is full.
    kShortage,
  };

  Kind kind;
  /// How a finding names it, such as "the lookup pipeline, busy {} (see its.key)". The {} is
  /// replaced by text such as "93% of the time".
  const char* text;
  /// If two resources are about equally used, the one with the lower rank is named.
  int rank = 0;
  /// False if work never queues for the resource, however busy it is, because it only keeps pace
  /// with other resources.
  bool can_have_backlog = true;
};

/// The node or port that spent the most time on something, or did it most often.
struct Busiest {
  std::int64_t amount = 0;
  std::uint32_t node = 0;
  std::optional<std::uint16_t> port{};

  /// Keeps whichever of the two has the larger amount.
  void offer(const Busiest& other) {
    if (other.amount > amount) *this = other;
  }
};

/// The counters and resource use that all of a network's blocks have reported.
class Measurements {
 public:
  void add(const Counter& counter, std::int64_t amount);
  /// Records one place's use of a resource. Only the busiest place is kept.
  void offer(const Resource& resource, const Busiest& use);
  /// Adds another set of measurements, as if its blocks had reported here last.
  void append(const Measurements& other);

  std::int64_t amount_of(const Counter& counter) const;
  /// The resources of this kind that were used at all, in order of rank.
  std::vector<std::pair<const Resource*, Busiest>> resources(Resource::Kind kind) const;

  /// Sets the metric of every declared counter.
  void report(Metrics& metrics) const;

 private:
  std::map<const Counter*, std::int64_t> amounts_;
  std::map<const Resource*, Busiest> uses_;
};

/// Collects what the blocks of one device, or of one port, have done up to `now`.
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

  /// Reports the total time for which the resource has been busy here, or has been waited for.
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

/// The base class of every seam, which is an interface whose implementation a key chooses.
class Block {
 public:
  virtual ~Block() = default;

  /// Adds the block's own counters and resources to the report. It may be called more than once in
  /// a run.
  virtual void report(const BlockReport& /*report*/) const {}
};

}  // namespace weft
