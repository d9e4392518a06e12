#pragma once

#include <string>
#include <vector>

namespace weft {

/// A field of a CSV file. Quotes what needs it, and keeps a spreadsheet from taking text for a
/// formula.
std::string csv_text(std::string text);

/// A line of such fields.
std::string csv_line(std::vector<std::string> cells);

/// Cells of text under headings, for a terminal, a CSV file or a page.
struct TextTable {
  using Row = std::vector<std::string>;

  Row headings;
  std::vector<Row> rows{};

  /// True if the column holds quantities, which are set to the right.
  bool is_numeric(std::size_t column) const;

  std::string csv() const;
  /// In columns, indented by two spaces.
  std::string aligned() const;
};

}  // namespace weft
