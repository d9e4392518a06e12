#pragma once

#include <cstdint>
#include <memory>

#include <weft/base/pluggable.hpp>
#include <weft/base/released.hpp>
#include <weft/switch/lfsr.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

/// What a router can see of its switch's outputs.
class PortLoads {
 public:
  virtual ~PortLoads() = default;
  /// The bytes bound for a port, and those that it has sent and not yet had credit back for, in
  /// levels of `switch.routing.quantum`. A paused port is at the top level.
  virtual std::int64_t level(PortId port) const = 0;
};

/// Chooses the least loaded of some ports, which are in rising order. There is at least one.
class LoadComparator {
 public:
  virtual ~LoadComparator() = default;
  virtual PortId least_loaded(const PortGroup& ports, const PortLoads& loads) = 0;
};

/// Among the ports that tie, one draw a request decides.
class RandomTieComparator final : public LoadComparator {
 public:
  explicit RandomTieComparator(std::uint32_t seed) : lfsr_(seed) {}

  PortId least_loaded(const PortGroup& ports, const PortLoads& loads) override {
    std::int64_t least = kUnlimited;
    for (const PortId port : ports) {
      const std::int64_t level = loads.level(port);
      if (level < least) ties_.clear();
      if (level > least) continue;
      least = level;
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
  /// It can be replaced, or wrapped, during elaboration.
  Pluggable<LoadComparator, RandomTieComparator>& comparator() { return comparator_; }

 private:
  Pluggable<LoadComparator, RandomTieComparator> comparator_;
};

}  // namespace weft
