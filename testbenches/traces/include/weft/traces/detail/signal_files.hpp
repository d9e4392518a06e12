#pragma once

#include <weft/harness/detail/signals.hpp>
#include <weft/harness/output_file.hpp>
#include <weft/harness/probe.hpp>
#include <weft/traces/detail/sampler.hpp>

namespace weft {

/// Writes a Sample and some signals as a row of CSV, at each multiple of an interval. It skips a
/// row if no event has run since the previous row, so idle time costs nothing.
class SeriesFile final : public Probe {
 public:
  SeriesFile(OutputFile& file, Testbench& bench, Picoseconds interval_ps,
             std::vector<Signal> signals);

  Picoseconds look(Picoseconds now) override;

 private:
  OutputFile& file_;
  Testbench& bench_;
  Sampler sampler_;
  Picoseconds interval_ps_;
  std::vector<Signal> signals_;
};

/// Writes every change of some signals, at its exact time, to a VCD file.
class WaveformFile final : public Probe {
 public:
  WaveformFile(OutputFile& file, const EventWheel& wheel, std::vector<Signal> signals);

  Picoseconds look(Picoseconds now) override;

 private:
  OutputFile& file_;
  const EventWheel& wheel_;
  std::vector<Signal> signals_;
  std::vector<std::int64_t> values_;
  Picoseconds stamped_ps_ = -1;
};

}  // namespace weft
