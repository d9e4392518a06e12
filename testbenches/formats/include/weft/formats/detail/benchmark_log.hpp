// What nccl-tests and perftest print, and plain tables of sizes and times.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/base/detail/line_reader.hpp>
#include <weft/base/units.hpp>

namespace weft {

/// One table of a log: a test's time at each of its sizes, and what the log tells of the set-up.
struct MeasuredSweep {
  static constexpr std::int64_t kMaxSizes = 256;

  struct Row {
    Bytes bytes = 0;
    /// Of one call; of one message for a bandwidth test; and as perftest gives it for latency.
    double time_us = 0;
  };

  /// The value of a scenario key that a line implies. `traffic.*` stands for the test's table.
  struct Fact {
    std::string key;
    std::string value;
    Origin origin;
  };

  struct Range {
    double least = 0;
    double most = 0;
  };

  /// "nccl-tests", "perftest" or "csv".
  std::string format;
  Origin origin;
  /// The values of `traffic.NAME.pattern` that it may be. Empty if it does not say.
  std::vector<std::string> patterns{};
  /// In order of size, with none of size 0. A size that is repeated has its median.
  std::vector<Row> rows{};
  std::vector<Fact> facts{};

  std::optional<std::int64_t> ranks{};
  /// Where busbw over algbw lies, given the digits that were printed.
  std::optional<Range> bus_factor{};
  /// How many machines the ranks are on, if every rank is listed.
  std::optional<std::int64_t> machines{};
  std::string gpu_name{};

  /// The lines of rows that were cut short, and so left out.
  std::vector<int> broken_lines{};
};

/// Every table of a log, in any of the formats. There is at least one. Throws InputError.
std::vector<MeasuredSweep> read_benchmark_log(LineReader lines);
std::vector<MeasuredSweep> read_benchmark_log(const std::string& path);

}  // namespace weft
