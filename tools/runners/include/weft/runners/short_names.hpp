#pragma once

#include <string>

#include <weft/runners/trial.hpp>

namespace weft {

/// Lists as many of the names as fit on a line, and says how many more there are.
std::string first_of(const Texts& names);

/// Shortens names to fit a chart's legend. A long name first loses the prefix that all the names
/// share, and then its middle.
Texts legend_names(Texts names);

}  // namespace weft
