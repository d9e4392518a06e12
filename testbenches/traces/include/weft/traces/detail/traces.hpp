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

/// Writes whichever of series.csv, trace.vcd, capture.pcap, timeline.json and senders.csv were
/// asked for.
class Traces {
 public:
  /// Adjusts a plan for the traces. The two ends of a captured link must run in strict time order,
  /// and traced flows need one partition. Throws InputError.
  static void prepare(const TraceRequest& request, RunPlan& plan);

  /// Make it before the simulation starts, for a testbench whose plan has been through `prepare`.
  /// Throws InputError.
  Traces(const TraceRequest& request, OutputFolder& folder, Testbench& bench);

  /// Returns the probes to pass to `run_alone`.
  std::vector<Probe*> probes();

  /// Call it after the run, and before the folder is committed. Returns warnings about what the
  /// files lack.
  std::vector<std::string> finish(Picoseconds end_ps);

  /// Returns the flows that `--trace-flows` chose.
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
