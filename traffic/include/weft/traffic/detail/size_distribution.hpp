#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <weft/base/detail/text_file.hpp>
#include <weft/base/units.hpp>

namespace weft {

/// A distribution of message sizes. Its cumulative curve is linear between its points. A step in
/// the curve is two points with the same size.
class SizeDistribution {
 public:
  /// Every message has this size.
  explicit SizeDistribution(Bytes bytes) : points_{{static_cast<double>(bytes), 1}} {}

  /// Reads rows of "size cumulative", or pHost's rows of "packets 1 cumulative". The last row shows
  /// whether the file has fractions or percentages. Unless `unit_bytes` is given, a size is in
  /// bytes, or in pHost's packets of 1,460 B. A file in Homa's format starts with its mean, and its
  /// messages have only the sizes that it lists.
  SizeDistribution(RowReader& rows, std::optional<Bytes> unit_bytes);

  /// The size that this fraction of the messages do not exceed. It is at least 1.
  Bytes quantile(double fraction) const;

  /// The mean of a function of the size.
  double mean_of(const std::function<double(Bytes)>& function) const;

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Point {
    double bytes;
    double cumulative;
  };

  void check_mean(double stated_bytes, const Origin& origin);

  std::vector<Point> points_;
  std::vector<std::string> warnings_;
};

}  // namespace weft
