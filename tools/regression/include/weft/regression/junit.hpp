#pragma once

#include <string>
#include <vector>

#include <weft/regression/regression.hpp>

namespace weft {

/// The outcomes as a JUnit XML report, which CI systems read.
std::string junit_xml(const std::vector<TestOutcome>& outcomes);

}  // namespace weft
