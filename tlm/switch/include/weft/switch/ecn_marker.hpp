#pragma once

#include <cstdint>
#include <optional>

#include <weft/base/units.hpp>
#include <weft/switch/lfsr.hpp>
#include <weft/switch/marker.hpp>

namespace weft {

class Settings;

struct EcnConfig {
  Bytes kmin_bytes = 0;
  Bytes kmax_bytes = 0;
  double pmax = 0;

  // InfiniBand's own rules, on top of the curve.
  enum class Victims : std::uint8_t { kNone, kTowardsHosts, kAll };
  std::int64_t packets_between_marks = 0;
  Bytes least_frame_bytes = 0;
  Victims marked_victims = Victims::kNone;

  MarkerScheme marker{};
  bool has_curve = true;  ///< false if the marker takes no notice of kmin, kmax and pmax

  /// True if the victim mask has a port mark even when it is only back-pressured.
  bool marks_victims(bool faces_host) const {
    return marked_victims == Victims::kAll ||
           (marked_victims == Victims::kTowardsHosts && faces_host);
  }

  /// Nothing if marking is off.
  static std::optional<EcnConfig> from(const Settings& settings);
};

/// RED marking on the instantaneous queue: never up to kmin, with a chance that rises to pmax at
/// kmax, and always beyond. It needs no divider, and draws from a 32-bit LFSR once a request.
class EcnMarker final : public Marker {
 public:
  EcnMarker(const EcnConfig& config, std::uint32_t seed);

  /// `queue_bytes` is what waits behind the packet that is leaving. A victim is never marked.
  bool should_mark(Bytes queue_bytes, Bytes frame_bytes = 0, bool is_victim = false);

  bool should_mark(const MarkRequest& request) override {
    return should_mark(request.queue_bytes, request.packet.frame_bytes, request.is_victim);
  }

  /// The share of marks that is kept, and the chance of one at kmax, in 65,536ths.
  std::uint32_t thinning() const { return thinning_; }
  std::int64_t pmax() const { return pmax_; }

  const Lfsr& lfsr() const { return lfsr_; }

 private:
  Bytes kmin_bytes_;
  Bytes kmax_bytes_;
  Bytes min_frame_bytes_;
  std::uint32_t thinning_;
  std::int64_t pmax_;
  Lfsr lfsr_;
};

}  // namespace weft
