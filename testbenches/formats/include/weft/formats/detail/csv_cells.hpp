#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// Splits a line of a CSV file, and appends its cells to a row, without their quotes. The line's
/// first cell continues `cells.back()`, so `cells` must not be empty. `is_quoted` says whether the
/// line starts inside quotes, and the result says whether it ends inside quotes.
inline bool append_csv_cells(std::string_view line, char separator, bool is_quoted,
                             std::vector<std::string>& cells) {
  char last = 0;
  for (const char letter : line) {
    if (letter == '"') {
      if (!is_quoted && last == '"') cells.back() += '"';
      is_quoted = !is_quoted;
    } else if (letter == separator && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
    last = letter;
  }
  return is_quoted;
}

}  // namespace weft
