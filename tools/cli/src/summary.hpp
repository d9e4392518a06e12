#pragma once

#include <string>

#include <weft/harness/result_json.hpp>

namespace weft {

/// True for a finding that `weft run` prints on standard error, and therefore leaves out of its
/// summary.
bool is_warning(const Finding& finding);

/// "where: message".
std::string describe(const Finding& finding);

/// What `weft run` and `weft check` print for people.
std::string run_summary(const RunPlan& plan, const Result& result, const HostUsage& usage);
std::string check_summary(const RunPlan& plan, const Result& planned);

}  // namespace weft
