#pragma once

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

/// Chooses the least loaded of some ports. Among those that tie, one draw a request decides.
class RouteSelector {
 public:
  class StandIn {
   public:
    virtual ~StandIn() = default;
    virtual PortId least_loaded(const PortGroup& ports, const PortLoads& loads) = 0;
  };

  explicit RouteSelector(std::uint32_t seed) : lfsr_(seed) {}

  /// The ports are in rising order, and there is at least one.
  PortId least_loaded(const PortGroup& ports, const PortLoads& loads) {
    if (stand_in_ != nullptr) return stand_in_->least_loaded(ports, loads);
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
  void hand_over_to(StandIn& stand_in) { stand_in_ = &stand_in; }

 private:
  Lfsr lfsr_;
  PortGroup ties_;
  StandIn* stand_in_ = nullptr;
};

}  // namespace weft
