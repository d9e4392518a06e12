#pragma once

#include <weft/network/aggregation_manager.hpp>

namespace weft {

using Aggregator = AggregationManager;

}  // namespace weft
