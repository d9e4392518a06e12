#pragma once

#include <cstdint>

namespace weft {

/// A 32-bit xorshift generator: a maximal-length LFSR that renews the whole word at each step.
class Lfsr {
 public:
  explicit Lfsr(std::uint32_t seed) : state_(seed == 0 ? 1 : seed) {}

  std::uint32_t step() {
    state_ ^= state_ << 13;
    state_ ^= state_ >> 17;
    state_ ^= state_ << 5;
    return state_;
  }

  std::uint32_t state() const { return state_; }

 private:
  std::uint32_t state_;
};

}  // namespace weft
