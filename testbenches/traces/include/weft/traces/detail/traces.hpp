#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/traces/detail/capture.hpp>
#include <weft/traces/detail/flow_traces.hpp>
#include <weft/traces/detail/rank_tracks.hpp>
#include <weft/traces/detail/signal_files.hpp>
#include <weft/traces/detail/trace_request.hpp>

namespace weft {

/// Writes series.csv, trace.vcd, capture.pcap, timeline.json and senders.csv, as far as they are
/// asked for.
class Traces {
 public:
  /// Has a plan run the ends of a captured link in the order of time, and traced flows in one
  /// partition. Throws InputError.
  static void prepare(const TraceRequest& request, RunPlan& plan);

  /// The testbench's plan must have been prepared. Must be made before the simulation starts.
  /// Throws InputError.
  Traces(const TraceRequest& request, OutputFolder& folder, Testbench& bench);

  /// For `run_alone`.
  std::vector<Probe*> probes();

  /// After the run, and before the folder is committed. Returns warnings of what the files lack.
  std::vector<std::string> finish(Picoseconds end_ps);

  /// Those of `--trace-flows`.
  const std::map<FlowId, FollowedFlow>& flows() const;

 private:
  std::optional<SeriesFile> series_;
  std::optional<WaveformFile> waveform_;
  std::optional<Capture> capture_;
  std::optional<TimelineFile> timeline_;
  std::optional<RankTracks> ranks_;
  std::optional<FlowTraces> flows_;
};

}  // namespace weft
