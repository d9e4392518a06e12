#pragma once

#include <cstdint>
#include <vector>

#include <weft/base/released.hpp>

namespace weft {

/// Summarises samples from 0 to 2^63 in bounded memory. The count, minimum, mean and maximum are
/// always exact. Percentiles are exact up to kExactSamples samples, and within 0.1% beyond that. No
/// result depends on the order of the samples, or on how they were divided before a `merge`.
class Distribution : public ReleasedMembers<Distribution> {
 public:
  static constexpr std::size_t kExactSamples = 65'536;

  void add(double sample);
  void merge(const Distribution& other);

  std::int64_t count() const { return count_; }
  double min() const { return min_; }
  double max() const { return max_; }
  double mean() const;

  /// The nearest-rank percentile. There must be at least one sample.
  double percentile(int percent) const;

 private:
  struct Bin {
    std::int64_t count = 0;
    double max = 0;
  };

  void keep(double sample);
  void start_binning();
  void add_to_bin(const Bin& samples);

  std::int64_t count_ = 0;
  double min_ = 0;
  double max_ = 0;
  __int128_t whole_sum_ = 0;
  __int128_t fraction_sum_ = 0;  ///< in units of 2^-62
  std::vector<double> samples_;
  /// The histogram, indexed by binary exponent and then by the top bits of the mantissa. An octave
  /// with no samples is an empty vector.
  std::vector<std::vector<Bin>> octaves_;
};

}  // namespace weft
