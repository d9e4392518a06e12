#pragma once

#include <string>
#include <vector>

#include <weft/base/measurements.hpp>
#include <weft/fabric/contention.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/link/device_snapshot.hpp>

namespace weft {

/// A network at one instant. It is a value, and is all that an analysis reads.
struct NetworkSnapshot {
  const FabricPlan& plan;
  Picoseconds now = 0;
  std::vector<DeviceSnapshot> devices{};  ///< by node
  Measurements measurements{};
  PacketAccount packets{};  ///< of all devices and link elements
  /// Broken invariants that belong to no device: those that hold always, and those that hold once
  /// all traffic has drained.
  std::vector<std::string> violations{};
  std::vector<std::string> leaks{};
  /// Of verified messages.
  Bytes checked_bytes = 0;
  Bytes wrong_bytes = 0;
  Contention contention{};  ///< only at flow level

  /// Of a network in which nothing has happened: it has every port, and counts nothing.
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
