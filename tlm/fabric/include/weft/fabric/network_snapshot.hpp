#pragma once

#include <string>
#include <vector>

#include <weft/base/measurements.hpp>
#include <weft/fabric/contention.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/link/device_snapshot.hpp>

namespace weft {

/// The state and the counters of a network at one instant. It is a plain value, and an analysis
/// reads nothing else.
struct NetworkSnapshot {
  const FabricPlan& plan;
  Picoseconds now = 0;
  std::vector<DeviceSnapshot> devices{};  ///< by node
  Measurements measurements{};
  PacketAccount packets{};  ///< summed over all devices and link elements
  /// Broken invariants that must hold at all times, and that belong to no single device.
  std::vector<std::string> violations{};
  /// Broken invariants that must hold once all traffic has drained, and that belong to no single
  /// device.
  std::vector<std::string> leaks{};
  /// The bytes of verified messages that were compared. `wrong_bytes` counts those that differed.
  Bytes checked_bytes = 0;
  Bytes wrong_bytes = 0;
  Contention contention{};  ///< only at flow level

  /// Returns the snapshot of a network in which nothing has happened. It has every port, and all
  /// its counters are zero.
  static NetworkSnapshot idle(const FabricPlan& plan, Picoseconds now) {
    NetworkSnapshot snapshot{plan, now};
    for (NodeId node = 0; node < plan.topology.node_count(); ++node)
      snapshot.devices.emplace_back().ports.resize(plan.topology.node(node).ports.size());
    return snapshot;
  }

  const PortSnapshot& port(PortRef end) const { return devices[end.node].ports[end.port]; }

  /// Calls `visit(end, counters)` for every port, hosts first.
  template <class Visit>
  void for_each_port(Visit visit) const {
    for (PortRef end; end.node < devices.size(); ++end.node) {
      for (end.port = 0; end.port < devices[end.node].ports.size(); ++end.port)
        visit(end, port(end).counters);
    }
  }
};

}  // namespace weft
