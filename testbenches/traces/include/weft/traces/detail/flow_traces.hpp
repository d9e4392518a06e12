#pragma once

#include <weft/journeys/journey_recorder.hpp>
#include <weft/traces/detail/number_choice.hpp>
#include <weft/traces/detail/timeline_file.hpp>

namespace weft {

/// Traces chosen flows. The timeline gets their chosen packets. Both the timeline and a CSV table
/// get their senders' rates, windows and round trips.
class FlowTraces {
 public:
  /// Must be made before the simulation starts, for a bench that has one partition.
  FlowTraces(TimelineFile& timeline, OutputFile& table, Testbench& bench, const NumberChoice& flows,
             const NumberChoice& packets);

  /// Writes the traces, after the run has ended. Returns warnings about what the files lack.
  std::vector<std::string> write(Picoseconds end_ps);

  const std::map<FlowId, FollowedFlow>& flows() const { return recorder_.flows(); }

 private:
  std::vector<std::string> warnings() const;

  TimelineFile& timeline_;
  OutputFile& table_;
  const Testbench& bench_;
  std::optional<std::int64_t> highest_flow_;
  std::int64_t multicasts_ = 0;  ///< chosen flows that are multicasts, which cannot be followed
  JourneyRecorder recorder_;
};

}  // namespace weft
