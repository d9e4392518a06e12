#pragma once

// A study's results, as a terminal shows them.

#include <string>
#include <vector>

#include <weft/runners/captioned_table.hpp>
#include <weft/runners/conclusion.hpp>

namespace weft {

std::string paragraphs(const std::vector<std::string>& lines);
std::string text_of(const Conclusion& conclusion);
/// A long table is cut short.
std::string text_of(TextTable table);
std::string text_of(const std::vector<CaptionedTable>& tables);

}  // namespace weft
