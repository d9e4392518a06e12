#include <algorithm>
#include <array>
#include <map>

#include <weft/base/detail/limit.hpp>

#include "log_parser.hpp"

namespace weft {
namespace {

constexpr Limit kSweepSizeLimit{"the table", MeasuredSweep::kMaxSizes, "sizes",
                                "measure fewer, as with nccl-tests' -f 2"};

void merge_repeated_sizes(MeasuredSweep& sweep) {
  std::map<Bytes, std::vector<double>> times_us;
  for (const auto& [bytes, time_us] : sweep.rows) times_us[bytes].push_back(time_us);
  kSweepSizeLimit.check(static_cast<std::int64_t>(times_us.size()), sweep.origin);
  sweep.rows.clear();
  for (auto& [bytes, times] : times_us) {
    std::sort(times.begin(), times.end());
    sweep.rows.push_back({bytes, (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2});
  }
}

}  // namespace

std::vector<MeasuredSweep> read_benchmark_log(LineReader lines) {
  const std::array parsers{benchmark_log::make_nccl_tests_parser(),
                           benchmark_log::make_perftest_parser(), benchmark_log::make_csv_parser()};
  while (lines.next()) {
    const std::vector<std::string> words = split_words(lines.line());
    if (words.empty()) continue;
    try {
      for (const auto& parser : parsers) parser->read(lines.line(), words, lines.origin());
    } catch (const ValueError& error) {
      throw error.at(lines.origin());
    }
  }
  std::vector<MeasuredSweep> sweeps;
  for (const auto& parser : parsers) {
    for (MeasuredSweep& sweep : parser->finish()) {
      merge_repeated_sizes(sweep);
      sweeps.push_back(std::move(sweep));
    }
  }
  if (!sweeps.empty()) return sweeps;
  throw InputError({lines.origin().source}, "it has no row of results with a size above 0",
                   "give what nccl-tests or perftest prints, or a CSV file with the columns "
                   "size_bytes and time_us");
}

std::vector<MeasuredSweep> read_benchmark_log(const std::string& path) {
  try {
    return read_benchmark_log(LineReader(path, LineReader::Bounds{}));
  } catch (const ValueError& error) {
    throw error.at({});
  }
}

}  // namespace weft
