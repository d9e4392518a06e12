#pragma once

#include <weft/cosim/switch_driver.hpp>

namespace weft::shared_buffer {

/// The MACs outside it add these to a frame.
constexpr int kFcsBytes = 4;

// The cycles of its stages, which its ports' rates do not change.

/// From the edge that takes a frame's last beat to the one at which the arbiter has the frame.
constexpr Cycles kParseCycles = 4;
/// From there to the edge at which its account is paused: the lookup's 5, and the buffer's 3.
constexpr Cycles kAdmitCycles = 8;
/// From the edge at which a queue is chosen to the one that loads its first beat.
constexpr Cycles kFetchCycles = 9;
/// From a pause's start, 2 for the verdict and 1 each to push, enqueue and choose; and the fetch,
/// whose last is one of egress.
constexpr Cycles kArbitrateCycles = 5 + kFetchCycles - 1;
/// From one choice of a port's to its next, which waits for the first packet's size.
constexpr Cycles kChoiceCycles = 7;
/// A beat or a PFC frame is loaded at one edge, and taken at the next.
constexpr Cycles kEgressCycles = 2;

/// One compiled shared_buffer_switch in its place.
struct Instance {
  /// Throws ValueError for any setting that it cannot follow.
  explicit Instance(const SwitchDriverContext& context);

  const SwitchConfig& config() const { return plan.switch_config(node); }
  PortId linked_ports() const { return plan.topology.port_count(node); }
  BitsPerSecond rate_of(PortId port) const { return plan.topology.link({node, port}).cable.rate; }
  Picoseconds time_of(Cycles cycles) const { return Clock(clock).min_duration(cycles); }

  /// The buffer's settings, once for each kind of port that the classes tell apart.
  std::vector<BufferClasses> kinds_of_port() const;
  /// What a port still has to send when it chooses its next packet.
  Bytes lookahead_bytes(BitsPerSecond rate) const;
  /// Throws ValueError unless the memory has that many cells for packets.
  void require_cells(Cells cells, const std::string& what) const;

  const FabricPlan& plan;
  NodeId node;
  Hertz clock;
  /// Of a transport's acknowledgements, if its queues have limits.
  std::optional<Priority> control_priority{};
  // From its parameters.
  int ports;
  Cells usable_cells;
  Bytes cell_bytes;
};

/// Throws ValueError, as "the RTL switch " and the fact.
void require(bool holds, const std::string& fact, const std::string& remedy);

}  // namespace weft::shared_buffer
