#pragma once

#include <weft/explain/losses.hpp>
#include <weft/journeys/journey_recorder.hpp>

namespace weft {

constexpr std::string_view kReplayed = "the link's retry sent frames again";

struct Interval {
  Picoseconds from_ps = 0;
  Picoseconds to_ps = 0;
};

/// Says what a port did while a packet of a flow waited for it.
struct PortWaits {
  /// Time in which the port was neither held nor sending for others goes to `idle`.
  void blame(PortRef port, Lane lane, Interval wait, const Reason& idle, Losses& losses) const;

  const Topology& topology;
  const JourneyRecorder& recorder;
  std::vector<FlowId> own_flows;  ///< in order
};

}  // namespace weft
