#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/traces/detail/capture.hpp>
#include <weft/traces/detail/signal_files.hpp>
#include <weft/traces/detail/trace_request.hpp>

namespace weft {

/// Writes series.csv, trace.vcd and capture.pcap, as far as they are asked for.
class Traces {
 public:
  /// Has a plan run the ends of a captured link in the order of time. Throws InputError.
  static void prepare(const TraceRequest& request, FabricPlan& plan);

  /// The testbench's plan must have been prepared. Must be made before the simulation starts.
  /// Throws InputError.
  Traces(const TraceRequest& request, OutputFolder& folder, Testbench& bench);

  /// For `run_alone`.
  std::vector<Probe*> probes();

 private:
  std::optional<SeriesFile> series_;
  std::optional<WaveformFile> waveform_;
  std::optional<Capture> capture_;
};

}  // namespace weft
