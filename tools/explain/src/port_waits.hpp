#pragma once

#include <weft/explain/losses.hpp>
#include <weft/journeys/journey_recorder.hpp>

namespace weft {

struct Interval {
  Picoseconds from_ps = 0;
  Picoseconds to_ps = 0;
};

/// Says what a port did while a packet of a flow waited for it.
struct PortWaits {
  /// Time in which the port was neither held nor sending for others goes to `idle`.
  void blame(PortRef port, Lane lane, Interval wait, const Reason& idle, Losses& losses) const;

  /// How long the port needs, at the rate that was planned, for what it sent of a job's in this
  /// time.
  Picoseconds time_needed_for(SourceId group, PortRef port, Interval interval) const;

  const FabricPlan& plan;
  const JourneyRecorder& recorder;
  std::vector<FlowId> own_flows;  ///< in order
  /// Holds for a packet that the flow must follow on this port even at its best.
  std::function<bool(PortRef, const Occupant&)> is_due_first{};
};

}  // namespace weft
