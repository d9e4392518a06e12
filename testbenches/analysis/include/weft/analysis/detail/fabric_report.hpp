#pragma once

#include <weft/base/metrics.hpp>
#include <weft/network/fabric.hpp>

namespace weft {

/// Calls `visit(node, port_number, port)` for every port, hosts first.
template <class Visit>
void for_each_port(const Fabric& fabric, Visit visit) {
  for (NodeId node = 0; node < fabric.plan().topology.node_count(); ++node) {
    const Device& device = fabric.device(node);
    for (PortId id = 0; id < device.port_count(); ++id) visit(node, id, device.port(id));
  }
}

/// The longest that one port has had a packet and no leave to send it, in all.
Picoseconds longest_blockage_ps(const Fabric& fabric, Picoseconds now);

/// Adds the metrics that the devices count, and a finding for each cause of drops.
void report_counters(const Fabric& fabric, Picoseconds now, Metrics& metrics, Findings& findings);

/// Adds a violation for each broken invariant: every packet is delivered, dropped or still held,
/// and the link checkers are silent. Once `is_drained`, every cell and credit must be back too.
void audit(const Fabric& fabric, bool is_drained, Findings& findings);

}  // namespace weft
