#pragma once

#include <string>
#include <vector>

#include <weft/base/detail/line_reader.hpp>

namespace weft {

/// Reads one of Weft's CSV files a row at a time. It also accepts a file that a spreadsheet has
/// saved with another separator or decimal mark. All its functions report errors as InputError.
class CsvReader {
 public:
  /// The headings are in the first line that has all of `needed`.
  CsvReader(const std::string& path, const std::vector<std::string>& needed);

  const std::vector<std::string>& headings() const { return headings_; }
  /// The index of one of the needed headings.
  std::size_t column(const std::string& heading) const;

  /// Moves to the next row that is not blank; false at the end.
  bool next();

  /// A cell's text, without the apostrophe that stops a spreadsheet from reading it as a formula.
  std::string text(std::size_t column) const;
  double number(std::size_t column) const;
  std::int64_t integer(std::size_t column) const;

  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;

 private:
  /// Adds a line to the row. Returns whether it ends inside quotes.
  bool split_line(bool is_quoted);
  template <class Parser>
  auto parse(std::size_t column, Parser parser) const;

  LineReader lines_;
  char separator_ = ',';
  std::vector<std::string> headings_;
  std::vector<std::string> cells_;
};

}  // namespace weft
