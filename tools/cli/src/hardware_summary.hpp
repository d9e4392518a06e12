#pragma once

#include <string>
#include <utility>
#include <vector>

#include <weft/harness/result.hpp>
#include <weft/harness/run_plan.hpp>

namespace weft {

/// The figures of area, power and cost and their findings, as the label and the text of each row.
/// If `is_brief`, they do not say which of the figures rest on defaults.
std::vector<std::pair<std::string, std::string>> describe_hardware(const RunPlan& plan,
                                                                   const Result& result,
                                                                   bool is_brief);

}  // namespace weft
