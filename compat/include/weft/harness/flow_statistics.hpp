#pragma once

#include <weft/analysis/flow_statistics.hpp>
