#pragma once

#include <cstdint>
#include <memory>

#include <weft/base/pluggable.hpp>
#include <weft/base/released.hpp>
#include <weft/switch/lfsr.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

/// The loads of a switch's outputs, as its router sees them.
class PortLoads {
 public:
  virtual ~PortLoads() = default;
  /// Returns a port's load, in units of `switch.routing.quantum`. The load is the bytes that are
  /// routed to the port, plus the bytes that it has sent and whose credits have not come back. A
  /// paused port is at the highest level.
  virtual std::int64_t level(PortId port) const = 0;
};

/// Chooses the least loaded of some ports. The ports are in ascending order, and there is at least
/// one.
class LoadComparator {
 public:
  virtual ~LoadComparator() = default;
  virtual PortId least_loaded(const PortGroup& ports, const PortLoads& loads) = 0;
};

/// The default comparator. It breaks ties with one random draw per request.
class RandomTieComparator final : public LoadComparator {
 public:
  explicit RandomTieComparator(std::uint32_t seed) : lfsr_(seed) {}

  PortId least_loaded(const PortGroup& ports, const PortLoads& loads) override {
    std::int64_t min_level = kUnlimited;
    for (const PortId port : ports) {
      const std::int64_t level = loads.level(port);
      if (level < min_level) ties_.clear();
      if (level > min_level) continue;
      min_level = level;
      ties_.push_back(port);
    }
    return ties_[(lfsr_.step() >> 16) * ties_.size() >> 16];
  }

  const Lfsr& lfsr() const { return lfsr_; }

 private:
  Lfsr lfsr_;
  PortGroup ties_;
};

/// The part of an adaptive routing policy that compares loads.
class RouteSelector : public ReleasedMembers<RouteSelector> {
 public:
  explicit RouteSelector(std::uint32_t seed)
      : comparator_(std::make_unique<RandomTieComparator>(seed)) {}

  PortId least_loaded(const PortGroup& ports, const PortLoads& loads) {
    return comparator_.visit(
        [&](auto& comparator) { return comparator.least_loaded(ports, loads); });
  }
  /// Gives access to the comparator, which can be replaced or wrapped during elaboration.
  Pluggable<LoadComparator, RandomTieComparator>& comparator() { return comparator_; }

 private:
  Pluggable<LoadComparator, RandomTieComparator> comparator_;
};

}  // namespace weft
