#pragma once

#include <cstdint>
#include <vector>

#include <weft/base/released.hpp>

namespace weft {

/// Summarises non-negative samples in bounded memory. The count, least, mean and greatest are
/// always exact. Percentiles are exact up to kExactSamples samples, and within 0.1% beyond.
class Distribution : public ReleasedMembers<Distribution> {
 public:
  static constexpr std::size_t kExactSamples = 65'536;

  void add(double sample);

  std::int64_t count() const { return count_; }
  double min() const { return min_; }
  double max() const { return max_; }
  double mean() const { return static_cast<double>(sum_ / static_cast<long double>(count_)); }

  /// The nearest-rank percentile. There must be a sample.
  double percentile(int percent) const;

 private:
  struct Bin {
    std::int64_t count = 0;
    double max = 0;
  };

  void add_to_bin(double sample);

  std::int64_t count_ = 0;
  double min_ = 0;
  double max_ = 0;
  long double sum_ = 0;
  std::vector<double> samples_;
  /// By binary exponent, then by the top bits of the mantissa. An unused octave is empty.
  std::vector<std::vector<Bin>> octaves_;
};

}  // namespace weft
