#pragma once

#include <cstdint>
#include <optional>

#include <weft/base/units.hpp>

namespace weft {

class Settings;

struct EcnConfig {
  Bytes kmin_bytes = 0;
  Bytes kmax_bytes = 0;
  double pmax = 0;

  /// Nothing if marking is off.
  static std::optional<EcnConfig> from(const Settings& settings);
};

/// RED marking on the instantaneous queue: never up to kmin, with a chance that rises to pmax at
/// kmax, and always beyond. It needs no divider, and draws from a 32-bit LFSR once a request.
class EcnMarker {
 public:
  EcnMarker(const EcnConfig& config, std::uint32_t seed);

  /// `queue_bytes` is what waits behind the packet that is leaving.
  bool should_mark(Bytes queue_bytes);

 private:
  Bytes kmin_bytes_;
  Bytes kmax_bytes_;
  std::int64_t pmax_;  ///< in 65,536ths
  std::uint32_t lfsr_;
};

}  // namespace weft
