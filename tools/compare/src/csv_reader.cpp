#include "csv_reader.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/formats/detail/csv_cells.hpp>

#include "stored_files.hpp"

namespace weft {
namespace {

LineReader lines_of(const std::string& path) {
  try {
    return {path, LineReader::Bounds{1 << 20, 64}};
  } catch (const ValueError& error) {
    throw error.at({});
  }
}

/// True if the comma could separate thousands, as in "1,234" but not in "0,234" or "1234,567".
bool may_mark_thousands(const std::string& number, std::size_t comma) {
  return comma >= 1 && comma <= 3 && number[0] != '0' && number.size() == comma + 4;
}

}  // namespace

CsvReader::CsvReader(const std::string& path, const std::vector<std::string>& needed)
    : lines_(lines_of(path)) {
  while (lines_.next()) {
    for (const char separator : {',', ';', '\t'}) {
      separator_ = separator;
      cells_.assign(1, "");
      split_line(false);
      headings_.clear();
      for (std::size_t i = 0; i < cells_.size(); ++i) headings_.push_back(text(i));
      while (!headings_.empty() && headings_.back().empty()) headings_.pop_back();
      if (std::all_of(needed.begin(), needed.end(),
                      [&](const std::string& name) { return column(name) < headings_.size(); }))
        return;
    }
  }
  throw InputError({path}, fmt::format("no line has the headings {}", fmt::join(needed, ", ")),
                   kRestoreRemedy);
}

std::size_t CsvReader::column(const std::string& heading) const {
  const auto is_it = [&](const std::string& each) { return lowercase(each) == heading; };
  return std::find_if(headings_.begin(), headings_.end(), is_it) - headings_.begin();
}

bool CsvReader::split_line(bool is_quoted) {
  return append_csv_cells(lines_.line(), separator_, is_quoted, cells_);
}

bool CsvReader::next() {
  while (lines_.next()) {
    const Origin start = lines_.origin();
    cells_.assign(1, "");
    for (bool is_quoted = split_line(false); is_quoted; is_quoted = split_line(true)) {
      if (!lines_.next()) throw InputError(start, "a quote is never closed", kRestoreRemedy);
      cells_.back() += '\n';
    }
    std::size_t filled = cells_.size();
    while (filled > 0 && trim(cells_[filled - 1]).empty()) --filled;
    if (filled == 0) continue;
    // Some programs leave out the empty cells at a row's end, and the last column may be empty.
    if (filled > headings_.size() || cells_.size() + 1 < headings_.size()) {
      refuse(
          fmt::format("the row has {}, and the headings {}",
                      counted(static_cast<std::int64_t>(cells_.size()), "cell"), headings_.size()),
          kRestoreRemedy);
    }
    cells_.resize(headings_.size());
    return true;
  }
  return false;
}

std::string CsvReader::text(std::size_t column) const {
  const std::string_view cell = trim(cells_[column]);
  const bool is_guarded = starts_with(cell, "'") && cell.find_first_of("=+-@\t\r") == 1;
  return std::string(cell.substr(is_guarded ? 1 : 0));
}

template <class Parser>
auto CsvReader::parse(std::size_t column, Parser parser) const {
  std::string number = text(column);
  const std::size_t comma = number.find(',');
  if (comma != std::string::npos && comma == number.rfind(',') &&
      number.find('.') == std::string::npos &&
      (separator_ == ';' || !may_mark_thousands(number, comma)))
    number[comma] = '.';
  try {
    return parser(number);
  } catch (const ValueError& error) {
    throw error.at(lines_.origin(), headings_[column]);
  }
}

double CsvReader::number(std::size_t column) const { return parse(column, parse_real); }

std::int64_t CsvReader::integer(std::size_t column) const { return parse(column, parse_integer); }

void CsvReader::refuse(const std::string& cause, const std::string& remedy) const {
  throw InputError(lines_.origin(), cause, remedy);
}

}  // namespace weft
