#pragma once

#include <memory>

#include <weft/formats/detail/benchmark_log.hpp>

namespace weft::benchmark_log {

/// Finds the tables of one format among a log's lines, and ignores all other lines.
class Parser {
 public:
  using Words = std::vector<std::string>;

  virtual ~Parser() = default;

  /// Called for every line, in order. Throws ValueError for an error in that line.
  virtual void read(const std::string& line, const Words& words, const Origin& origin) = 0;
  /// Returns the tables that have rows, with the rows in the log's order. Throws InputError.
  virtual std::vector<MeasuredSweep> finish() = 0;
};

std::unique_ptr<Parser> make_nccl_tests_parser();
std::unique_ptr<Parser> make_perftest_parser();
std::unique_ptr<Parser> make_csv_parser();

/// A printed number, and its rounding error: half a unit in its last digit.
struct Printed {
  double value = 0;
  double rounding = 0;
};

/// Returns nothing unless the word is a finite number.
std::optional<Printed> number_in(const std::string& word);
/// Returns nothing unless the word is 1 to 18 digits.
std::optional<std::int64_t> count_in(const std::string& word);

/// Adds a row, unless its size is 0. Throws ValueError for a size or time that is out of range.
void add_row(MeasuredSweep& sweep, std::int64_t bytes, double time_us);

/// Records the range of busbw / algbw that a row allows, if it is the narrowest so far.
void note_bus_factor(MeasuredSweep& sweep, Printed busbw, Printed algbw);

}  // namespace weft::benchmark_log
