#pragma once

#include <memory>

#include <weft/formats/detail/benchmark_log.hpp>

namespace weft::benchmark_log {

/// Finds the tables of one format among a log's lines, and passes over all else.
class Parser {
 public:
  using Words = std::vector<std::string>;

  virtual ~Parser() = default;

  /// Sees every line in order. Throws ValueError for a fault in that line.
  virtual void read(const std::string& line, const Words& words, const Origin& origin) = 0;
  /// The tables that have rows, with those as they came. Throws InputError.
  virtual std::vector<MeasuredSweep> finish() = 0;
};

std::unique_ptr<Parser> make_nccl_tests_parser();
std::unique_ptr<Parser> make_perftest_parser();
std::unique_ptr<Parser> make_csv_parser();

/// A number, and half of the place of its last digit.
struct Printed {
  double value = 0;
  double rounding = 0;
};

/// Nothing unless the word is a finite number.
std::optional<Printed> number_in(const std::string& word);
/// Nothing unless it is up to 18 digits.
std::optional<std::int64_t> count_in(const std::string& word);

/// Passes over a row of size 0. Throws ValueError for a size or time that is out of range.
void add_row(MeasuredSweep& sweep, std::int64_t bytes, double time_us);

/// Keeps the range that these give for busbw over algbw, if it is the narrowest so far.
void note_bus_factor(MeasuredSweep& sweep, Printed busbw, Printed algbw);

}  // namespace weft::benchmark_log
