#pragma once

#include <map>
#include <optional>
#include <string>

#include <weft/harness/result.hpp>
#include <weft/harness/run_plan.hpp>

namespace weft {

/// Returns Weft's version, as in "0.2.0".
const char* version();

/// The time and memory that this process has used so far.
struct HostUsage {
  double cpu_seconds = 0;
  Bytes peak_rss_bytes = 0;
  double elapsed_seconds = 0;
  double parallel_seconds = 0;  ///< the part of the elapsed time that threads can share
  int threads = 1;

  static HostUsage measure();
  /// Also fills in `threads` and `parallel_seconds`, from a simulation's partitions.
  static HostUsage measure(const Partitions& partitions);
};

/// Returns the text of summary.json.
std::string summary_json(const Result& result, const HostUsage& usage);

/// Returns the metrics, tables and findings that are known without a run.
Result result_of_plan(const RunPlan& plan);

/// Returns the text that `weft check --json` prints. `planned` is from `result_of_plan`.
std::string check_json(const RunPlan& plan, const Result& planned);

/// The parts of a summary.json that a study needs.
struct RunSummary {
  std::string status;
  std::map<std::string, double> metrics{};
  std::vector<std::string> failures{};
  Findings findings{};

  /// Returns nothing if the text is not a summary.
  static std::optional<RunSummary> parse(const std::string& json);
};

}  // namespace weft
