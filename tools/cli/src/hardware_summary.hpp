#pragma once

#include <string>
#include <utility>
#include <vector>

#include <weft/harness/result.hpp>
#include <weft/harness/run_plan.hpp>

namespace weft {

/// The summary's rows on area, power and price, each as a label and a text. If `is_brief`, the rows
/// do not say which figures depend on default values.
std::vector<std::pair<std::string, std::string>> describe_hardware(const RunPlan& plan,
                                                                   const Result& result,
                                                                   bool is_brief);

}  // namespace weft
