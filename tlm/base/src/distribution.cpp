#include <algorithm>
#include <cstring>

#include <weft/base/distribution.hpp>
#include <weft/base/units.hpp>

namespace weft {
namespace {

constexpr int kMantissaBits = 52;
constexpr int kBinBits = 10;
constexpr std::size_t kBinsPerOctave = std::size_t{1} << kBinBits;
constexpr std::size_t kOctaves = 2048;
constexpr double kFractionUnits = 0x1p62;

}  // namespace

void Distribution::add(double sample) {
  min_ = count_ == 0 ? sample : std::min(min_, sample);
  max_ = std::max(max_, sample);
  const auto whole = static_cast<std::int64_t>(sample);
  whole_sum_ += whole;
  fraction_sum_ +=
      static_cast<std::int64_t>((sample - static_cast<double>(whole)) * kFractionUnits);
  ++count_;
  keep(sample);
}

void Distribution::merge(const Distribution& other) {
  if (other.count_ == 0) return;
  min_ = count_ == 0 ? other.min_ : std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  whole_sum_ += other.whole_sum_;
  fraction_sum_ += other.fraction_sum_;
  count_ += other.count_;
  for (const double sample : other.samples_) keep(sample);
  if (!other.octaves_.empty() && octaves_.empty()) start_binning();
  for (const std::vector<Bin>& octave : other.octaves_) {
    for (const Bin& bin : octave) {
      if (bin.count != 0) add_to_bin(bin);
    }
  }
}

double Distribution::mean() const {
  const long double sum = static_cast<long double>(whole_sum_) +
                          static_cast<long double>(fraction_sum_) / kFractionUnits;
  return static_cast<double>(sum / static_cast<long double>(count_));
}

inline void Distribution::keep(double sample) {
  if (octaves_.empty()) {
    if (samples_.size() < kExactSamples) return samples_.push_back(sample);
    start_binning();
  }
  add_to_bin({1, sample});
}

void Distribution::start_binning() {
  octaves_.resize(kOctaves);
  for (const double sample : samples_) add_to_bin({1, sample});
  samples_ = std::vector<double>();
}

inline void Distribution::add_to_bin(const Bin& samples) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &samples.max, sizeof bits);
  std::vector<Bin>& octave = octaves_[(bits >> kMantissaBits) % kOctaves];
  if (octave.empty()) octave.resize(kBinsPerOctave);
  Bin& bin = octave[(bits >> (kMantissaBits - kBinBits)) % kBinsPerOctave];
  bin.count += samples.count;
  bin.max = std::max(bin.max, samples.max);
}

double Distribution::percentile(int percent) const {
  std::int64_t rank = std::max<std::int64_t>(1, divide_up(count_ * percent, 100));
  if (octaves_.empty()) {
    std::vector<double> ordered = samples_;
    const auto ranked = ordered.begin() + (rank - 1);
    std::nth_element(ordered.begin(), ranked, ordered.end());
    return *ranked;
  }
  for (const std::vector<Bin>& octave : octaves_) {
    for (const Bin& bin : octave) {
      rank -= bin.count;
      if (rank <= 0) return bin.max;
    }
  }
  return max_;
}

}  // namespace weft
