#pragma once

#include <weft/explain/losses.hpp>
#include <weft/journeys/journey_recorder.hpp>

namespace weft {

struct Interval {
  Picoseconds from_ps = 0;
  Picoseconds to_ps = 0;
};

/// Attributes a packet's wait at a port to what the port was doing in that time.
struct PortWaits {
  /// Time in which the port was neither held back nor sending other flows' packets is attributed to
  /// `idle`.
  void blame(PortRef port, Lane lane, Interval wait, const Reason& idle, Losses& losses) const;

  /// The time that the port needs, at its planned rate, for the job's data that it sent in the
  /// interval.
  Picoseconds time_needed_for(SourceId group, PortRef port, Interval interval) const;

  const FabricPlan& plan;
  const JourneyRecorder& recorder;
  std::vector<FlowId> own_flows;  ///< sorted
  /// True for a packet behind which the flow would wait on this port even at its best.
  std::function<bool(PortRef, const Occupant&)> is_due_first{};
};

}  // namespace weft
