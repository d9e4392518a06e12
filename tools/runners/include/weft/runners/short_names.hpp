#pragma once

#include <string>

#include <weft/runners/trial.hpp>

namespace weft {

/// As many of the names as fit a line, and how many more there are.
std::string first_of(const Texts& names);

/// Names that fit a chart's legend. Long ones lose the start that all share, and then their middle.
Texts legend_names(Texts names);

}  // namespace weft
