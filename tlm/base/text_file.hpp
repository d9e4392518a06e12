#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <weft/base/settings.hpp>

namespace weft {

/// A file's text as UTF-8 with "\n" line ends, whichever byte-order mark and line ends it was saved
/// with. Throws ValueError if it cannot be read.
std::string read_text_file(const std::string& path);

/// Reads a table of fields separated by white space, passing over blank lines and `#` comments.
class RowReader {
 public:
  /// `name` stands for the text in messages.
  RowReader(std::string name, std::string text);

  /// Moves to the next row; false at the end.
  bool next();

  const std::vector<std::string>& fields() const { return fields_; }
  Origin origin() const { return {name_, line_}; }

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

  std::int64_t integer(std::size_t field, const std::string& meaning, std::int64_t least,
                       std::int64_t most) const;

 private:
  std::string name_;
  std::string text_;
  std::size_t position_ = 0;
  int lines_read_ = 0;
  int line_ = 0;
  std::vector<std::string> fields_;
};

/// Opens the file that a key names. If it cannot be read, the InputError points at the key.
RowReader open_rows(const Settings& settings, const PathParameter& path, const Names& names = {});

}  // namespace weft
