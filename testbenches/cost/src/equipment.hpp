#pragma once

#include <map>

#include <weft/fabric/fabric_plan.hpp>

#include "coefficients.hpp"

namespace weft {

/// The number of ports that have each rate.
using PortsByRate = std::map<BitsPerSecond, std::int64_t>;

BitsPerSecond total_rate_of(const PortsByRate& ports);

/// Decides which of a fabric's devices, links and ports must be bought. Both the price and the SRAM
/// area are computed from this.
class Equipment {
 public:
  Equipment(const FabricPlan& plan, Coefficients& coefficients);

  /// False for a GPU that uses another GPU's adapter. Also false for a switch of a tree that has
  /// only such GPUs below it. These nodes and their links exist only in the model.
  bool is_built(NodeId node) const { return is_built_[node]; }
  bool is_built(PortRef end) const {
    return is_built(end.node) && is_built(plan_.topology.link(end).peer);
  }

  /// The ports of a node that have a real cable.
  PortsByRate cabled_ports(NodeId node) const;
  /// The ports of a switch that must be paid for. These are its cabled ports, or all of its ports
  /// if it has a `switch.capacity`.
  PortsByRate bought_ports(NodeId node) const;

  /// The number of switches that are built although none of their hosts has an adapter.
  std::int64_t transit_switches() const { return transit_switches_; }

 private:
  void find_needed_switches();

  const FabricPlan& plan_;
  std::vector<bool> is_built_;
  /// The value of `cost.switch_port.rate` for each kind of switch that has a capacity.
  std::map<std::uint16_t, std::optional<BitsPerSecond>> port_rates_;
  std::int64_t transit_switches_ = 0;
};

}  // namespace weft
