#pragma once

#include <string>
#include <vector>

#include <weft/compare/comparison.hpp>
#include <weft/runners/captioned_table.hpp>
#include <weft/runners/conclusion.hpp>

namespace weft {

Conclusion conclusion_of(const Comparison& comparison);
/// Cut short for a terminal. More than two designs get an overview, and no table for each.
std::vector<CaptionedTable> tables_of(const Comparison& comparison);
/// One for each design, of its first run.
std::vector<std::string> bottleneck_lines(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);
std::string comparison_page(const Comparison& comparison);

}  // namespace weft
