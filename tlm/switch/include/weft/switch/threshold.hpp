#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <weft/base/units.hpp>

namespace weft {

/// The settings of a threshold. It limits a queue's share of a pool to a fixed size, to alpha times
/// the free pool, or to the lower of the two.
struct ThresholdConfig {
  std::optional<double> alpha{};
  std::optional<Bytes> limit_bytes{};
};

/// A threshold in cells, with alpha in 16.16 fixed point.
class Threshold {
 public:
  Threshold(const ThresholdConfig& config, Bytes cell_bytes)
      : alpha_(std::llround(config.alpha.value_or(0) * 65'536)),
        limit_(config.limit_bytes ? *config.limit_bytes / cell_bytes : kUnlimited) {}

  /// Returns the limit that applies while the pool has this many free cells.
  Cells at(Cells free_pool) const {
    if (alpha_ == 0) return limit_;
    return std::min(limit_, static_cast<Cells>(static_cast<__int128_t>(free_pool) * alpha_ >> 16));
  }
  /// Returns alpha in fixed point, or 0 if the threshold is only static.
  std::int64_t alpha() const { return alpha_; }
  Cells limit() const { return limit_; }

 private:
  std::int64_t alpha_;
  Cells limit_;
};

}  // namespace weft
