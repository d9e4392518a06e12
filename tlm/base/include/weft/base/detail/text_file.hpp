#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <weft/base/detail/line_reader.hpp>
#include <weft/base/settings.hpp>

namespace weft {

/// A whole file, as a LineReader gives it, with "\n" line ends. Throws ValueError if it cannot be
/// opened or is too large, and InputError if it is not text.
std::string read_text_file(const std::string& path, int max_mebibytes = 64);

/// Reads a table of fields separated by white space, passing over blank lines and `#` comments.
class RowReader {
 public:
  /// Finds the fields of a line. It sees every line once, in order.
  using Splitter = std::function<std::vector<std::string>(std::string_view line)>;

  explicit RowReader(LineReader lines);
  /// `name` stands for the text in messages.
  RowReader(std::string name, const std::string& text);

  /// Moves to the next row; false at the end.
  bool next();

  /// The first field of the next row in lower case, or "" at the end, without moving there.
  std::string peek_word();

  /// For a format with comments or punctuation of its own. Call it before `next`.
  void split_with(Splitter splitter);

  /// The whole of the row's line, with its comment.
  const std::string& line() const { return lines_.line(); }
  /// Of the line that was last read, which a splitter may ask for.
  int line_number() const { return lines_.origin().line; }

  const std::vector<std::string>& fields() const { return fields_; }
  Origin origin() const { return {lines_.origin().source, row_line_}; }

  /// Throws an InputError that names the current line.
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;

  /// Moves to the next of the rows that a header has declared, of which `read` are behind.
  void expect_row(std::int64_t read, std::int64_t declared, const std::string& noun);

  /// Makes one field of a number and a unit that follows it after a space.
  void join_units();

  /// Refuses the row unless it has a field for each word of `layout`.
  void expect_layout(const std::string& layout) const;

  /// Applies `parser` to a field, adding the line and the field's meaning to any ValueError.
  template <class Parser>
  auto parse(std::size_t field, const std::string& meaning, Parser parser) const {
    try {
      return parser(fields_.at(field));
    } catch (const ValueError& error) {
      throw error.at(origin(), meaning);
    }
  }

  std::int64_t integer(std::size_t field, const std::string& meaning, std::int64_t min,
                       std::int64_t max) const;

 private:
  LineReader lines_;
  Splitter splitter_;
  int row_line_ = 0;
  bool has_peeked_ = false;
  std::vector<std::string> fields_;
};

/// Opens the file that a key names. If it cannot be read, the InputError points at the key.
RowReader open_rows(const Settings& settings, const PathParameter& path, const Names& names = {});

}  // namespace weft
