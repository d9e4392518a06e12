#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

namespace weft {

/// Scrambles 64 bits so that every input bit moves every output bit (the SplitMix64 finaliser).
constexpr std::uint64_t mix_bits(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// A stream of random numbers that depends only on the seed and its owner's name. The standard
/// library's distributions differ between implementations, so this class has the few that Weft
/// needs.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view name) : state_(mix_bits(seed + kStride)) {
    for (const char letter : name) state_ = mix_bits(state_ ^ static_cast<unsigned char>(letter));
  }

  std::uint64_t bits() { return mix_bits(state_ += kStride); }

  /// Uniform over 0 to bound - 1.
  std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(bits()) * bound >> 64);
  }

  /// Uniform over [0, 1).
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  bool chance(double probability) { return fraction() < probability; }

  double exponential(double mean) { return -mean * std::log(1 - fraction()); }

 private:
  static constexpr std::uint64_t kStride = 0x9E3779B97F4A7C15;
  std::uint64_t state_;
};

}  // namespace weft
