#pragma once

#include <string>

#include <weft/harness/output_file.hpp>
#include <weft/harness/result_json.hpp>
#include <weft/harness/testbench.hpp>

namespace weft {

/// Writes summary.json, scenario.toml, flows.csv and ports.csv. It opens them before the run, so a
/// folder that cannot be written is refused at once, and streams flows out as they finish.
class ResultFolder : public OutputFolder {
 public:
  /// The testbench must not run after this is gone. Throws InputError.
  ResultFolder(const std::string& folder, Testbench& bench);

  /// Writes the four files, and commits them with any that have been added. Throws InputError.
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
