#pragma once

#include <map>
#include <optional>
#include <string>

#include <weft/harness/result.hpp>
#include <weft/harness/run_plan.hpp>

namespace weft {

/// Weft's version, as in "0.1.0".
const char* version();

/// What this process has used so far.
struct HostUsage {
  double cpu_seconds = 0;
  Bytes peak_rss_bytes = 0;
  double elapsed_seconds = 0;
  double parallel_seconds = 0;  ///< of those, spent on work that threads can share
  int threads = 1;

  static HostUsage measure();
  /// With the threads of a simulation.
  static HostUsage measure(const Partitions& partitions);
};

/// The text of summary.json.
std::string summary_json(const Result& result, const HostUsage& usage);

/// The metrics, tables and findings that need no run.
Result result_of_plan(const RunPlan& plan);

/// What `weft check --json` prints of that.
std::string check_json(const RunPlan& plan, const Result& planned);

/// What a study needs of a summary.json.
struct RunSummary {
  std::string status;
  std::map<std::string, double> metrics{};
  std::vector<std::string> failures{};
  Findings findings{};

  /// Nothing if the text is not a summary.
  static std::optional<RunSummary> parse(const std::string& json);
};

}  // namespace weft
