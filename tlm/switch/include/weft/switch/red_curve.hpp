#pragma once

#include <cmath>
#include <cstdint>

#include <weft/base/units.hpp>

namespace weft {

/// Random early detection: it never picks a packet up to kmin, does so with a chance that rises to
/// pmax at kmax, and always does beyond. It needs no divider.
struct RedCurve {
  static std::int64_t fixed_point(double chance) { return std::llround(chance * 65'536); }

  /// `draw` is 16 random bits.
  bool picks(Bytes queue_bytes, std::int64_t draw) const {
    if (queue_bytes <= kmin_bytes) return false;
    return queue_bytes > kmax_bytes ||
           draw * (kmax_bytes - kmin_bytes) < pmax * (queue_bytes - kmin_bytes);
  }

  Bytes kmin_bytes = 0;
  Bytes kmax_bytes = 0;
  std::int64_t pmax = 0;  ///< in 65,536ths
  // Until EcnConfig::curve_at has worked them out for a port.
  bool has_auto_kmin = false;
  bool has_auto_kmax = false;
};

}  // namespace weft
