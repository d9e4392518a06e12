#pragma once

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

  static HostUsage measure();
};

/// The text of summary.json.
std::string summary_json(const Result& result, const HostUsage& usage);

/// What `weft check --json` prints.
std::string check_json(const RunPlan& plan);

/// The `failures` of a summary; none if the text is not one.
std::vector<std::string> failures_in_summary(const std::string& json);

}  // namespace weft
