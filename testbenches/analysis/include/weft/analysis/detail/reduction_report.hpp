#pragma once

#include <weft/base/metrics.hpp>
#include <weft/network/fabric.hpp>

namespace weft {

/// Adds the `reduction.*` and `nvlink.*` metrics.
void report_reduction(const Fabric& fabric, Picoseconds now, Metrics& metrics);

std::int64_t sum_over_engines(const Fabric& fabric, std::int64_t ReductionCounters::*count);

}  // namespace weft
