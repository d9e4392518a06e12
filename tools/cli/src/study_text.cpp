#include "study_text.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "terminal.hpp"

namespace weft {

std::string paragraphs(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += wrap("  ", line);
  return text;
}

std::string text_of(const Conclusion& conclusion) {
  return conclusion.headline + "\n" + paragraphs(conclusion.lines);
}

std::string text_of(TextTable table) {
  constexpr std::size_t kMaxRowsPrinted = 60;
  if (table.rows.empty()) return "";
  const std::size_t rest = table.rows.size() - std::min(table.rows.size(), kMaxRowsPrinted);
  table.rows.resize(table.rows.size() - rest);
  return "\n" + table.aligned() + (rest > 0 ? fmt::format("  and {} more\n", rest) : "");
}

std::string text_of(const std::vector<CaptionedTable>& tables) {
  std::string text;
  for (const auto& [title, caption, table] : tables)
    text += "\n" + title + "\n" + paragraphs({caption}) + "\n" + table.aligned();
  return text;
}

}  // namespace weft
