#pragma once

#include <string>
#include <vector>

namespace weft {

/// Returns text as a field of a CSV file. It adds quotes if needed, and stops a spreadsheet from
/// reading the text as a formula.
std::string csv_text(std::string text);

/// Returns a line of CSV fields.
std::string csv_line(std::vector<std::string> cells);

/// Cells of text under headings, for a terminal, a CSV file or a page.
struct TextTable {
  using Row = std::vector<std::string>;

  Row headings;
  std::vector<Row> rows{};

  /// True if the column holds mostly numbers, which are then aligned to the right.
  bool is_numeric(std::size_t column) const;

  std::string csv() const;
  /// Returns the table in aligned columns, indented by two spaces.
  std::string aligned() const;
};

}  // namespace weft
