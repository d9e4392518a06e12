#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>

namespace weft {
namespace {

std::vector<std::string> words_before_comment(std::string_view line) {
  return split_words(line.substr(0, line.find('#')));
}

bool is_unit(const std::string& word) {
  const auto first = static_cast<unsigned char>(word.front());
  // A name such as "NDR" is a whole rate, not a unit.
  return (std::isalpha(first) != 0 || first >= 0x80) && !is_infiniband_rate_name(word);
}

}  // namespace

std::string read_text_file(const std::string& path, int max_mebibytes) {
  LineReader lines(path, LineReader::Bounds{max_mebibytes, max_mebibytes});
  std::string text;
  while (lines.next()) {
    if (lines.origin().line > 1) text += '\n';
    text += lines.line();
  }
  return text;
}

RowReader::RowReader(LineReader lines)
    : lines_(std::move(lines)), splitter_(words_before_comment) {}

RowReader::RowReader(std::string name, const std::string& text)
    : RowReader(LineReader(std::move(name), text)) {}

bool RowReader::next() {
  if (!std::exchange(has_peeked_, false)) fields_.clear();
  while (fields_.empty()) {
    if (!lines_.next()) return false;
    if (!lines_.line().empty()) fields_ = splitter_(lines_.line());
  }
  row_line_ = lines_.origin().line;
  return true;
}

std::string RowReader::peek_word() {
  has_peeked_ = next();
  return has_peeked_ ? lowercase(fields_.front()) : "";
}

void RowReader::split_with(Splitter splitter) {
  splitter_ = std::move(splitter);
  if (has_peeked_) fields_ = splitter_(lines_.line());
}

void RowReader::refuse(const std::string& cause, const std::string& remedy) const {
  throw InputError(origin(), cause, remedy);
}

void RowReader::expect_row(std::int64_t read, std::int64_t declared, const std::string& noun) {
  if (next()) return;
  refuse(fmt::format("the file ends after {} of the {} that it declares", read,
                     counted(declared, noun)),
         "add the rest, or correct the count");
}

void RowReader::join_units() {
  std::vector<std::string> joined;
  for (std::string& field : fields_) {
    if (!joined.empty() && is_unit(field)) {
      joined.back() += field;
    } else {
      joined.push_back(std::move(field));
    }
  }
  fields_ = std::move(joined);
}

void RowReader::expect_layout(const std::string& layout) const {
  const auto wanted = static_cast<std::size_t>(std::count(layout.begin(), layout.end(), ' ')) + 1;
  if (fields_.size() == wanted) return;
  refuse(fmt::format("the line has {}, not {}",
                     counted(static_cast<std::int64_t>(fields_.size()), "field"), wanted),
         fmt::format("write \"{}\", separated by spaces", layout));
}

std::int64_t RowReader::integer(std::size_t field, const std::string& meaning, std::int64_t min,
                                std::int64_t max) const {
  const std::int64_t value = parse(field, meaning, parse_integer);
  if (value < min || value > max) {
    refuse(fmt::format("{} {} is out of range", meaning, value),
           fmt::format("use {} to {}", min, max));
  }
  return value;
}

RowReader open_rows(const Settings& settings, const PathParameter& path, const Names& names) {
  const std::string name = settings.get(path, names);
  try {
    return RowReader(LineReader(name, LineReader::Bounds{}));
  } catch (const ValueError& cause) {
    throw settings.error(path, cause, names);
  }
}

}  // namespace weft
