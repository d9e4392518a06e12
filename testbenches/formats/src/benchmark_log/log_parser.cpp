#include "log_parser.hpp"

#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>

namespace weft::benchmark_log {
namespace {

constexpr std::int64_t kLargestSize = std::int64_t{1} << 44;
constexpr double kShortestUs = 1e-6;
constexpr double kLongestUs = 1e10;
constexpr Limit kRowLimit{"the table", 100'000, "rows", "measure fewer sizes"};

}  // namespace

std::optional<Printed> number_in(const std::string& word) {
  double value = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  if (word.find_first_of("eE") != std::string::npos) return Printed{value, std::abs(value) / 20};
  const std::size_t point = word.find('.');
  const std::size_t decimals = point == std::string::npos ? 0 : word.size() - point - 1;
  return Printed{value, std::pow(0.1, decimals) / 2};
}

std::optional<std::int64_t> count_in(const std::string& word) {
  if (word.empty() || word.size() > 18 || word.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  return parse_integer(word);
}

void add_row(MeasuredSweep& sweep, std::int64_t bytes, double time_us) {
  if (bytes == 0) return;
  if (bytes < 0 || bytes > kLargestSize)
    throw ValueError(fmt::format("a size of {} B is out of range", bytes), "use 1 B to 16 TiB");
  if (std::isnan(time_us) || time_us < kShortestUs || time_us > kLongestUs) {
    throw ValueError(fmt::format("a time of {:g} us is out of range", time_us),
                     "use 1 ps to 10,000 s, or remove the row");
  }
  sweep.rows.push_back({bytes, time_us});
  kRowLimit.check(static_cast<std::int64_t>(sweep.rows.size()));
}

void note_bus_factor(MeasuredSweep& sweep, Printed busbw, Printed algbw) {
  if (algbw.value <= algbw.rounding || busbw.value <= 0) return;
  const MeasuredSweep::Range range{(busbw.value - busbw.rounding) / (algbw.value + algbw.rounding),
                                   (busbw.value + busbw.rounding) / (algbw.value - algbw.rounding)};
  const auto& known = sweep.bus_factor;
  if (!known || range.max - range.min < known->max - known->min) sweep.bus_factor = range;
}

}  // namespace weft::benchmark_log
