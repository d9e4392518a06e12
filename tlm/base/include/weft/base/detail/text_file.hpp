#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <weft/base/detail/line_reader.hpp>
#include <weft/base/settings.hpp>

namespace weft {

/// Reads a whole file with a LineReader, and joins its lines with "\n". Throws ValueError if the
/// file cannot be opened or is too large, and InputError if it is not text.
std::string read_text_file(const std::string& path, int max_mebibytes = 64);

/// Reads rows of fields that are separated by white space. It skips blank lines and `#` comments.
class RowReader {
 public:
  /// Splits a line into fields. It is called once for each line that is not empty, in order.
  using Splitter = std::function<std::vector<std::string>(std::string_view line)>;

  explicit RowReader(LineReader lines);
  /// Reads text that is in memory. Error messages use `name` as the file's name.
  RowReader(std::string name, const std::string& text);

  /// Moves to the next row, and returns false at the end of the file.
  bool next();

  /// The first field of the next row in lower case, or "" at the end. The following `next` still
  /// returns that row.
  std::string peek_word();

  /// Sets the splitter, for a format with its own comments or punctuation. Call it before `next`.
  void split_with(Splitter splitter);

  /// The whole of the row's line, with its comment.
  const std::string& line() const { return lines_.line(); }
  /// The number of the line that was last read. A splitter may call this.
  int line_number() const { return lines_.origin().line; }

  const std::vector<std::string>& fields() const { return fields_; }
  Origin origin() const { return {lines_.origin().source, row_line_}; }

  /// Throws an InputError that names the current line.
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;

  /// Moves to the next row, and throws InputError if there is none. The file's header has declared
  /// `declared` rows, and `read` of them have been read.
  void expect_row(std::int64_t read, std::int64_t declared, const std::string& noun);

  /// Joins each number and the unit that follows it, as in "400 Gbps", into one field.
  void join_units();

  /// Refuses the row unless it has a field for each word of `layout`.
  void expect_layout(const std::string& layout) const;

  /// Applies `parser` to a field. A ValueError becomes an InputError that names the line and the
  /// field's meaning.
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
