#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <weft/base/units.hpp>
#include <weft/switch/by_port.hpp>
#include <weft/switch/lfsr.hpp>
#include <weft/switch/marker.hpp>
#include <weft/switch/red_curve.hpp>

namespace weft {

class Settings;
struct LinkConfig;
struct PortConfig;

/// The settings of congestion marking, from the `switch.ecn` and `switch.fecn` keys.
struct EcnConfig {
  Bytes kmin_bytes = 0;
  Bytes kmax_bytes = 0;
  double pmax = 0;

  // InfiniBand's FECN rules, which apply in addition to the RED curve.
  enum class Victims : std::uint8_t { kNone, kTowardsHosts, kAll };
  std::int64_t packets_between_marks = 0;
  Bytes least_frame_bytes = 0;
  Victims marked_victims = Victims::kNone;

  MarkerScheme marker{};
  bool has_curve = true;  ///< false if the marker ignores kmin, kmax and pmax

  /// The curve of each priority at one port. A priority that does not mark has no value.
  using Curves = std::array<std::optional<RedCurve>, kEthernetPriorities>;
  ByPort<Curves> curves{};

  bool has_auto_kmin = false;
  bool has_auto_kmax = false;
  bool marks_last_hop = true;

  /// Returns the curve of the queues for which no class gives another.
  RedCurve curve() const {
    return {kmin_bytes, kmax_bytes, RedCurve::fixed_point(pmax), has_auto_kmin, has_auto_kmax};
  }

  /// Returns the curve for a port of this rate, with each `auto` threshold replaced by a size.
  static RedCurve curve_at(RedCurve curve, BitsPerSecond rate, const LinkConfig& link,
                           Bytes cell_bytes);
  /// True if the marker needs the per-port configuration that `for_ports` returns.
  bool follows_ports() const { return has_auto_kmin || has_auto_kmax || !marks_last_hop; }
  EcnConfig for_ports(const std::vector<PortConfig>& ports, const LinkConfig& link,
                      Bytes cell_bytes) const;

  /// True if the victim mask makes a port mark even when it only suffers back-pressure.
  bool marks_victims(bool faces_host) const {
    return marked_victims == Victims::kAll ||
           (marked_victims == Victims::kTowardsHosts && faces_host);
  }

  /// Reads the keys, and returns no value if marking is off.
  static std::optional<EcnConfig> from(const Settings& settings);
};

/// The default marker: random early detection (RED) on the instantaneous queue length. It draws one
/// word from a 32-bit LFSR for each request.
class EcnMarker final : public Marker {
 public:
  /// A configuration that has classes must outlive the marker.
  EcnMarker(const EcnConfig& config, std::uint32_t seed);

  /// `queue_bytes` is the data that waits behind the departing packet. A victim is never marked.
  bool should_mark(Bytes queue_bytes, Bytes frame_bytes = 0, bool is_victim = false);

  bool should_mark(const MarkRequest& request) override {
    return use_curve_of(request) &&
           should_mark(request.queue_bytes, request.packet.frame_bytes, request.is_victim);
  }

  /// Selects the curve of the request's queue for later calls. Returns false if that queue does not
  /// mark.
  bool use_curve_of(const MarkRequest& request) {
    if (curves_ == nullptr) return true;
    const std::optional<RedCurve>& own = (*curves_)[request.egress][request.lane];
    curve_ = own.value_or(curve_);
    return own.has_value();
  }
  const RedCurve& curve() const { return curve_; }

  /// Returns the fraction of marks that InfiniBand's marking rate keeps, in units of 1/65,536.
  std::uint32_t thinning() const { return thinning_; }
  /// Returns the probability of a mark at kmax, in units of 1/65,536.
  std::int64_t pmax() const { return curve_.pmax; }

  const Lfsr& lfsr() const { return lfsr_; }

 private:
  RedCurve curve_;
  const ByPort<EcnConfig::Curves>* curves_;  ///< null if all queues have the same curve
  Bytes min_frame_bytes_;
  std::uint32_t thinning_;
  Lfsr lfsr_;
};

}  // namespace weft
