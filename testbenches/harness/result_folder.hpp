#pragma once

#include <string>

#include <weft/harness/output_file.hpp>
#include <weft/harness/result_json.hpp>
#include <weft/harness/testbench.hpp>

namespace weft {

/// Writes summary.json, scenario.toml, flows.csv and ports.csv. It opens them before the run, so a
/// folder that cannot be written is refused at once, and streams flows out as they finish.
class ResultFolder {
 public:
  /// The testbench must not run after this is gone. Throws InputError.
  ResultFolder(const std::string& folder, Testbench& bench);

  /// True if flows can no longer be written, so that there is no point in running on.
  bool has_failed() const { return flows_.has_failed(); }

  /// No earlier file is replaced until all four have been written. Throws InputError.
  void finish(const Result& result, const HostUsage& usage);

 private:
  void write_flow(const Flow& flow);
  void write_ports(Picoseconds end_ps);

  const Testbench& bench_;
  OutputFile summary_;
  OutputFile scenario_;
  OutputFile flows_;
  OutputFile ports_;
};

}  // namespace weft
