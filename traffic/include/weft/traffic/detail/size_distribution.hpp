#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <weft/base/detail/text_file.hpp>
#include <weft/base/units.hpp>

namespace weft {

/// A distribution of message sizes, linear between the points of its cumulative curve. A step is
/// two points of one size.
class SizeDistribution {
 public:
  /// Every message has this size.
  explicit SizeDistribution(Bytes bytes) : points_{{static_cast<double>(bytes), 1}} {}

  /// Reads rows of "size cumulative", or of pHost's "packets 1 cumulative". The last row tells
  /// fractions from percentages. Unless `unit_bytes` is given, a size is in bytes, or in pHost's
  /// packets of 1,460. A file of Homa's starts with its mean, and has only the sizes that it lists.
  SizeDistribution(RowReader& rows, std::optional<Bytes> unit_bytes);

  /// The size that this fraction of messages do not exceed; at least 1.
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
