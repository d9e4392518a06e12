#include <algorithm>
#include <cstring>

#include <weft/base/distribution.hpp>
#include <weft/base/units.hpp>

namespace weft {
namespace {

constexpr int kMantissaBits = 52;
constexpr int kBinBits = 10;
constexpr std::size_t kBinsAnOctave = std::size_t{1} << kBinBits;
constexpr std::size_t kOctaves = 2048;

}  // namespace

void Distribution::add(double sample) {
  min_ = count_ == 0 ? sample : std::min(min_, sample);
  max_ = std::max(max_, sample);
  sum_ += sample;
  ++count_;
  if (octaves_.empty()) {
    if (samples_.size() < kExactSamples) {
      samples_.push_back(sample);
      return;
    }
    octaves_.resize(kOctaves);
    for (const double earlier : samples_) add_to_bin(earlier);
    samples_ = std::vector<double>();
  }
  add_to_bin(sample);
}

void Distribution::add_to_bin(double sample) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &sample, sizeof bits);
  std::vector<Bin>& octave = octaves_[(bits >> kMantissaBits) % kOctaves];
  if (octave.empty()) octave.resize(kBinsAnOctave);
  Bin& bin = octave[(bits >> (kMantissaBits - kBinBits)) % kBinsAnOctave];
  ++bin.count;
  bin.max = std::max(bin.max, sample);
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
