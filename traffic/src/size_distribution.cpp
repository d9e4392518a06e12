#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/message.hpp>
#include <weft/traffic/detail/size_distribution.hpp>

namespace weft {
namespace {

constexpr Bytes kPhostPacketBytes = 1460;

Bytes whole_bytes(double bytes) { return std::max<Bytes>(1, std::llround(bytes)); }

/// Splits a line at its spaces, or else into a spreadsheet's cells, and drops the empty cells. A
/// comma separates fields only if nothing else does, so that a decimal comma is still refused.
std::vector<std::string> fields_of(std::string_view line) {
  line = trim(line.substr(0, line.find('#')));
  const char separator = line.find(';') == std::string_view::npos ? ',' : ';';
  std::vector<std::string> fields;
  for (const std::string& cell : split(line, separator)) {
    if (split_words(cell).size() > 1) return split_words(line);
    std::string_view field = trim(cell);
    if (field.size() > 1 && field.front() == '"' && field.back() == '"')
      field = field.substr(1, field.size() - 2);
    if (!field.empty()) fields.emplace_back(field);
  }
  return fields;
}

}  // namespace

SizeDistribution::SizeDistribution(RowReader& rows, std::optional<Bytes> unit_bytes) {
  rows.split_with(fields_of);
  if (!rows.next()) rows.refuse("the file is empty", "write rows of \"size cumulative\"");
  const Origin first_row = rows.origin();
  std::optional<double> homa_mean;
  if (rows.fields().size() == 1) {
    homa_mean = rows.parse(0, "mean", parse_real);
    if (!unit_bytes)
      rows.refuse("a lone mean starts one of Homa's files, whose unit varies",
                  R"(set cdf_unit in the traffic table, such as "1B")");
    if (!rows.next()) rows.refuse("the file has only a mean", "add rows of \"size cumulative\"");
  }
  const bool is_phost = rows.fields().size() == 3;
  const auto unit = static_cast<double>(unit_bytes.value_or(is_phost ? kPhostPacketBytes : 1));
  do {
    rows.expect_layout(is_phost ? "packets 1 cumulative" : "size cumulative");
    if (is_phost) rows.integer(1, "pHost's middle column", 1, 1);
    const Point point{rows.parse(0, "size", parse_real) * unit,
                      rows.parse(is_phost ? 2 : 1, "cumulative share", parse_real)};
    const Point before = points_.empty() ? Point{0, 0} : points_.back();
    if (point.bytes < before.bytes || point.cumulative < before.cumulative) {
      rows.refuse(point.bytes < before.bytes ? "the size falls" : "the cumulative share falls",
                  "order the rows so that both columns rise from 0");
    }
    if (point.bytes > static_cast<double>(kLargestMessageBytes))
      rows.refuse("the size is too large", "use at most 16 TiB");
    if (homa_mean) points_.push_back({point.bytes, before.cumulative});
    points_.push_back(point);
  } while (rows.next());

  const double whole = points_.back().cumulative;
  if (std::abs(whole - 1) > 1e-4 && std::abs(whole - 100) > 1e-2) {
    rows.refuse(fmt::format("the cumulative share ends at {}", whole),
                "end it at 1, or at 100 for percentages");
  }
  for (Point& point : points_) point.cumulative /= whole;
  if (homa_mean) check_mean(*homa_mean * unit, first_row);
}

void SizeDistribution::check_mean(double stated_bytes, const Origin& origin) {
  const double mean_bytes = mean_of([](Bytes bytes) { return static_cast<double>(bytes); });
  if (std::abs(mean_bytes - stated_bytes) <= mean_bytes / 100) return;
  warnings_.push_back(fmt::format(
      "{}: the mean is given as {:.0f} B, but that of the rows, which are used, is {:.0f} B",
      origin.text(), stated_bytes, mean_bytes));
}

Bytes SizeDistribution::quantile(double fraction) const {
  const auto above = std::partition_point(points_.begin(), points_.end(), [&](const Point& point) {
    return point.cumulative <= fraction;
  });
  if (above == points_.end()) return whole_bytes(points_.back().bytes);
  if (above == points_.begin()) return whole_bytes(above->bytes);
  const Point& below = *(above - 1);
  const double along = (fraction - below.cumulative) / (above->cumulative - below.cumulative);
  return whole_bytes(below.bytes + along * (above->bytes - below.bytes));
}

double SizeDistribution::mean_of(const std::function<double(Bytes)>& function) const {
  // Each segment is sampled on its own, so that a rare, heavy tail is not missed.
  constexpr int kSamples = 256;
  double mean = 0;
  Point below{points_.front().bytes, 0};
  for (const Point& above : points_) {
    for (int i = 0; i < kSamples; ++i) {
      const double bytes = below.bytes + (i + 0.5) / kSamples * (above.bytes - below.bytes);
      mean += function(whole_bytes(bytes)) * (above.cumulative - below.cumulative) / kSamples;
    }
    below = above;
  }
  return mean;
}

}  // namespace weft
