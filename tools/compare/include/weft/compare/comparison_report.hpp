#pragma once

#include <string>
#include <vector>

#include <weft/compare/comparison.hpp>
#include <weft/runners/captioned_table.hpp>
#include <weft/runners/conclusion.hpp>

namespace weft {

Conclusion conclusion_of(const Comparison& comparison);
/// The tables for a terminal, with long ones cut short. With more than two designs, one overview
/// replaces the tables of changes.
std::vector<CaptionedTable> tables_of(const Comparison& comparison);
/// A line for each design, which names the bottleneck of its first run.
std::vector<std::string> bottleneck_lines(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);
std::string comparison_page(const Comparison& comparison);

}  // namespace weft
