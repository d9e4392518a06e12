// Parses a CSV table with the columns size_bytes and time_us, and optionally busbw.

#include <algorithm>

#include <weft/base/detail/text.hpp>
#include <weft/formats/detail/csv_cells.hpp>

#include "log_parser.hpp"

namespace weft::benchmark_log {
namespace {

/// Splits a line into cells, without their quotes and the space around them.
Parser::Words cells_of(const std::string& line, char separator) {
  Parser::Words cells(1);
  append_csv_cells(line, separator, false, cells);
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
}

class CsvParser final : public Parser {
 public:
  void read(const std::string& line, const Words& words, const Origin& origin) override {
    if (read_heading(line, origin) || !sweep_ || words.front().find_first_of("#`") == 0) return;
    Words cells = cells_of(line, separator_);
    const auto is_empty = [](const std::string& cell) { return cell.empty(); };
    if (std::all_of(cells.begin(), cells.end(), is_empty)) return;
    if (cells.size() > columns_ && !std::all_of(cells.begin() + columns_, cells.end(), is_empty)) {
      throw ValueError("the row has more cells than the heading",
                       "write numbers with a point, and no separator of thousands");
    }
    cells.resize(columns_ + 1);
    const Printed size = number_of("size_bytes", cells[size_column_]);
    const Printed time = number_of("time_us", cells[time_column_]);
    if (size.rounding != 0.5 && size.value != 0 && !is_whole(cells[size_column_]))
      throw ValueError(excerpt(cells[size_column_]) + " is no whole size", "write all its digits");
    add_row(*sweep_, static_cast<std::int64_t>(std::clamp(size.value, -1e18, 1e18)), time.value);
    if (const auto busbw = number_in(cells[bus_column_]); busbw && size.value > 0) {
      const double algbw = size.value / time.value / 1000;
      note_bus_factor(*sweep_, *busbw, {algbw, algbw * (time.rounding / time.value + kSlack)});
    }
  }

  std::vector<MeasuredSweep> finish() override {
    if (!sweep_ || sweep_->rows.empty()) return {};
    return {*sweep_};
  }

 private:
  /// The relative error allowed in a time. nccl-tests prints only five digits, though a table may
  /// show more.
  static constexpr double kSlack = 1e-4;

  /// True for "1024.0". "1.024" may have a separator of thousands, and "1.02E+03" has lost digits.
  static bool is_whole(const std::string& cell) {
    return cell.size() > 2 && cell.compare(cell.size() - 2, 2, ".0") == 0;
  }

  static Printed number_of(const std::string& column, const std::string& cell) {
    if (const auto number = number_in(cell)) return *number;
    throw ValueError(column + ": " + excerpt(cell) + " is no number",
                     "write it with a point, and no unit or separator of thousands");
  }

  bool read_heading(const std::string& line, const Origin& origin) {
    // Ignore case and punctuation, so that "Time (us)" matches "time_us".
    std::string lower = lowercase(line);
    const auto is_filler = [](char letter) {
      return std::string_view(" _-()[]").find(letter) != std::string_view::npos;
    };
    lower.erase(std::remove_if(lower.begin(), lower.end(), is_filler), lower.end());
    if (lower.find("sizebytes") == std::string::npos) return false;
    for (const char separator : {',', ';', '\t', '|'}) {
      const Words cells = cells_of(lower, separator);
      const auto column = [&](const char* name) {
        return static_cast<std::size_t>(std::find(cells.begin(), cells.end(), name) -
                                        cells.begin());
      };
      if (std::max(column("sizebytes"), column("timeus")) == cells.size()) continue;
      if (sweep_) throw ValueError("a second table begins", "give each a file of its own");
      sweep_ = MeasuredSweep{"csv", origin};
      separator_ = separator;
      columns_ = cells.size();
      size_column_ = column("sizebytes");
      time_column_ = column("timeus");
      bus_column_ = column("busbw");
      return true;
    }
    return false;
  }

  std::optional<MeasuredSweep> sweep_;
  char separator_ = ',';
  std::size_t columns_ = 0;
  std::size_t size_column_ = 0;
  std::size_t time_column_ = 0;
  std::size_t bus_column_ = 0;  ///< `columns_` if there is none
};

}  // namespace

std::unique_ptr<Parser> make_csv_parser() { return std::make_unique<CsvParser>(); }

}  // namespace weft::benchmark_log
