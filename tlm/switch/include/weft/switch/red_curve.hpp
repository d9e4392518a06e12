#pragma once

#include <cmath>
#include <cstdint>

#include <weft/base/units.hpp>

namespace weft {

/// The curve of random early detection (RED). No packet is picked while the queue is at most kmin.
/// The probability then rises linearly to pmax at kmax, and is 1 above kmax. The test needs no
/// divider.
struct RedCurve {
  static std::int64_t fixed_point(double chance) { return std::llround(chance * 65'536); }

  /// Returns true if a packet is to be marked or dropped. `draw` is 16 random bits.
  bool picks(Bytes queue_bytes, std::int64_t draw) const {
    if (queue_bytes <= kmin_bytes) return false;
    return queue_bytes > kmax_bytes ||
           draw * (kmax_bytes - kmin_bytes) < pmax * (queue_bytes - kmin_bytes);
  }

  Bytes kmin_bytes = 0;
  Bytes kmax_bytes = 0;
  std::int64_t pmax = 0;  ///< in units of 1/65,536
  // These flags stay set until EcnConfig::curve_at has computed the thresholds for a port.
  bool has_auto_kmin = false;
  bool has_auto_kmax = false;
};

}  // namespace weft
