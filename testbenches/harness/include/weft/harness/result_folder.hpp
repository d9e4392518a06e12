#pragma once

#include <string>

#include <weft/harness/output_file.hpp>
#include <weft/harness/result_json.hpp>
#include <weft/harness/testbench.hpp>

namespace weft {

/// Writes a run's result folder: summary.json, scenario.toml, flows.csv and ports.csv.
///
/// It opens the files before the run, so that a folder that cannot be written is refused at once.
/// Each flow is written as it finishes.
class ResultFolder : public OutputFolder {
 public:
  /// The testbench must not run after this object is destroyed. Throws InputError.
  ResultFolder(const std::string& folder, Testbench& bench);

  /// Completes the four files, and commits them with any other files that were added. Throws
  /// InputError.
  void finish(const Result& result, const HostUsage& usage);

 private:
  void write_flow(const Flow& flow);
  void write_ports(Picoseconds end_ps);

  Testbench& bench_;
  OutputFile& flows_;
  OutputFile& ports_;
  OutputFile& scenario_;
  OutputFile& summary_;
};

}  // namespace weft
