#pragma once

#include <string>
#include <vector>

#include <weft/base/detail/limit.hpp>
#include <weft/compare/stored_design.hpp>

namespace weft {

constexpr Limit kDesignLimit{"the comparison", 256, "designs",
                             "compare fewer; a sweep's own report shows its whole grid"};

/// A design for each point of a sweep's results.csv. Throws InputError.
std::vector<StoredDesign> read_sweep(const std::string& folder);

}  // namespace weft
