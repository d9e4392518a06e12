// Reads the output of nccl-tests and perftest, and CSV tables of sizes and times.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/base/detail/line_reader.hpp>
#include <weft/base/units.hpp>

namespace weft {

/// One table of a log: a test's time at each message size, and what the log says about the set-up.
struct MeasuredSweep {
  static constexpr std::int64_t kMaxSizes = 256;

  struct Row {
    Bytes bytes = 0;
    /// The time of one collective call, of one message in a bandwidth test, or the latency that
    /// perftest prints.
    double time_us = 0;
  };

  /// A scenario key and value that a line of the log implies. `traffic.*` stands for the test's
  /// traffic table.
  struct Fact {
    std::string key;
    std::string value;
    Origin origin;
  };

  struct Range {
    double min = 0;
    double max = 0;
  };

  /// "nccl-tests", "perftest" or "csv".
  std::string format;
  Origin origin;
  /// The values of `traffic.NAME.pattern` that could have produced the table. Empty if the log does
  /// not say.
  std::vector<std::string> patterns{};
  /// In order of size, without size 0. A size that the log repeats has the median of its times.
  std::vector<Row> rows{};
  std::vector<Fact> facts{};

  std::optional<std::int64_t> ranks{};
  /// The range of busbw / algbw that is consistent with the printed digits.
  std::optional<Range> bus_factor{};
  /// How many machines the ranks are on, if every rank is listed.
  std::optional<std::int64_t> machines{};
  std::string gpu_name{};

  /// The line numbers of rows that were incomplete, and were left out.
  std::vector<int> broken_lines{};
};

/// Returns every table of a log, in any of the formats. Throws InputError, as it does if the log
/// has no table.
std::vector<MeasuredSweep> read_benchmark_log(LineReader lines);
std::vector<MeasuredSweep> read_benchmark_log(const std::string& path);

}  // namespace weft
