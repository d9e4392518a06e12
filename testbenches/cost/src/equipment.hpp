#pragma once

#include <map>

#include <weft/fabric/fabric_plan.hpp>

#include "coefficients.hpp"

namespace weft {

/// A rate, and how many ports have it.
using PortsByRate = std::map<BitsPerSecond, std::int64_t>;

BitsPerSecond total_rate_of(const PortsByRate& ports);

/// What must be bought of a fabric. The price and the area both follow it.
class Equipment {
 public:
  Equipment(const FabricPlan& plan, Coefficients& coefficients);

  /// False for a GPU that uses another's adapter, and for a switch that is above only such GPUs in
  /// a tree. They and their links are there only in the model.
  bool is_built(NodeId node) const { return is_built_[node]; }
  bool is_built(PortRef end) const {
    return is_built(end.node) && is_built(plan_.topology.link(end).peer);
  }

  PortsByRate cabled_ports(NodeId node) const;
  /// Of a switch: those, or all that it has if it has a capacity.
  PortsByRate bought_ports(NodeId node) const;

  /// The switches that are built though none of their hosts has an adapter.
  std::int64_t transit_switches() const { return transit_switches_; }

 private:
  void find_needed_switches();

  const FabricPlan& plan_;
  std::vector<bool> is_built_;
  /// By kind of switch that has a capacity.
  std::map<std::uint16_t, std::optional<BitsPerSecond>> port_rates_;
  std::int64_t transit_switches_ = 0;
};

}  // namespace weft
