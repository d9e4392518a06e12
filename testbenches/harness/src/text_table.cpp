#include <algorithm>
#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/harness/detail/text_table.hpp>

namespace weft {
namespace {

bool is_negative_number(const std::string& text) {
  return text.size() > 1 && text[0] == '-' && text.find_first_not_of("0123456789.", 1) == text.npos;
}

/// Returns the number of UTF-8 characters.
std::size_t width_of(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string csv_text(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0 && !is_negative_number(text)) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

bool TextTable::is_numeric(std::size_t column) const {
  std::size_t filled = 0;
  std::size_t numbers = 0;
  for (const Row& row : rows) {
    const std::string& cell = row[column];
    filled += cell.empty() ? 0 : 1;
    const char first = cell.c_str()[cell.find_first_of("+-") == 0 ? 1 : 0];
    numbers += std::isdigit(static_cast<unsigned char>(first)) != 0 ? 1 : 0;
  }
  return 4 * numbers > 3 * filled;
}

std::string csv_line(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = csv_text(cell);
  return fmt::format("{}\n", fmt::join(cells, ","));
}

std::string TextTable::csv() const {
  std::string text = csv_line(headings);
  for (const Row& row : rows) text += csv_line(row);
  return text;
}

std::string TextTable::aligned() const {
  std::vector<std::string> lines(rows.size() + 1);
  for (std::size_t column = 0; column < headings.size(); ++column) {
    std::size_t width = width_of(headings[column]);
    for (const Row& row : rows) width = std::max(width, width_of(row[column]));
    const bool is_right = is_numeric(column);
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string& cell = (line == 0 ? headings : rows[line - 1])[column];
      const std::string padding(width - width_of(cell), ' ');
      lines[line].append("  ").append(is_right ? padding + cell : cell + padding);
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace weft
