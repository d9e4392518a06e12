#pragma once

#include <weft/cosim/switch_driver.hpp>

namespace weft::shared_buffer {

/// The size of the FCS, which the MACs outside the design add to each frame.
constexpr int kFcsBytes = 4;

// The cycles of the design's stages. They do not depend on the ports' rates.

/// From the edge that takes a frame's last beat to the one at which the arbiter has the frame.
constexpr Cycles kParseCycles = 4;
/// From that edge to the one at which the input is paused: 5 for the lookup, and 3 for the buffer.
constexpr Cycles kAdmitCycles = 8;
/// From the edge at which a queue is chosen to the one that loads its first beat.
constexpr Cycles kFetchCycles = 9;
/// From the start of a pause: 2 for the verdict, 1 each to push, enqueue and choose, and then the
/// fetch. The last cycle of the fetch counts as egress.
constexpr Cycles kArbitrateCycles = 5 + kFetchCycles - 1;
/// From one choice of a packet at a port to the next. The second choice waits for the first
/// packet's size.
constexpr Cycles kChoiceCycles = 7;
/// A beat or a PFC frame is loaded at one edge, and taken at the next.
constexpr Cycles kEgressCycles = 2;

/// One compiled shared_buffer_switch, as a node of a plan.
struct Instance {
  /// Throws ValueError for any setting that the design cannot follow.
  explicit Instance(const SwitchDriverContext& context);

  const SwitchConfig& config() const { return plan.switch_config(node); }
  PortId linked_ports() const { return plan.topology.port_count(node); }
  BitsPerSecond rate_of(PortId port) const { return plan.topology.link({node, port}).cable.rate; }
  Picoseconds time_of(Cycles cycles) const { return Clock(clock).min_duration(cycles); }

  /// Returns the buffer's class settings, with one entry for each group of ports that has its own.
  std::vector<BufferClasses> kinds_of_port() const;
  /// The bytes that a port still has to send when it chooses its next packet.
  Bytes lookahead_bytes(BitsPerSecond rate) const;
  /// Throws ValueError unless the memory has at least `cells` cells for packets.
  void require_cells(Cells cells, const std::string& what) const;

  const FabricPlan& plan;
  NodeId node;
  Hertz clock;
  /// The priority of the transport's acknowledgements. It is set only if `switch.trim` is in use.
  std::optional<Priority> control_priority{};
  // These come from the design's parameters.
  int ports;
  Cells usable_cells;
  Bytes cell_bytes;
};

}  // namespace weft::shared_buffer
