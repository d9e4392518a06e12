// Shows a metric in the unit that the end of its name gives.
#pragma once

#include <string>

#include <weft/report/figures.hpp>

namespace weft {

/// An axis for a metric, in the unit that its name ends in.
Axis axis_of_metric(const std::string& name);

/// A metric's value with a suitable unit, such as "2.544 ms", "197.9 Gb/s" or "10,344".
std::string format_metric(const std::string& name, double value);

}  // namespace weft
