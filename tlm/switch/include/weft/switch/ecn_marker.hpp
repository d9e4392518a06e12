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

  /// Each port's and priority's own curve, or none if it does not mark.
  using Curves = std::array<std::optional<RedCurve>, kEthernetPriorities>;
  ByPort<Curves> curves{};

  bool has_auto_kmin = false;
  bool has_auto_kmax = false;
  bool marks_last_hop = true;

  /// Where no class gives another.
  RedCurve curve() const {
    return {kmin_bytes, kmax_bytes, RedCurve::fixed_point(pmax), has_auto_kmin, has_auto_kmax};
  }

  /// A curve at a port of this rate, with nothing left that is `auto`.
  static RedCurve curve_at(RedCurve curve, BitsPerSecond rate, const LinkConfig& link,
                           Bytes cell_bytes);
  /// True if a marker needs the configuration that `for_ports` gives.
  bool follows_ports() const { return has_auto_kmin || has_auto_kmax || !marks_last_hop; }
  EcnConfig for_ports(const std::vector<PortConfig>& ports, const LinkConfig& link,
                      Bytes cell_bytes) const;

  /// True if the victim mask has a port mark even when it is only back-pressured.
  bool marks_victims(bool faces_host) const {
    return marked_victims == Victims::kAll ||
           (marked_victims == Victims::kTowardsHosts && faces_host);
  }

  /// Nothing if marking is off.
  static std::optional<EcnConfig> from(const Settings& settings);
};

/// RED marking on the instantaneous queue. It draws from a 32-bit LFSR once a request.
class EcnMarker final : public Marker {
 public:
  /// A configuration that has classes must outlive the marker.
  EcnMarker(const EcnConfig& config, std::uint32_t seed);

  /// `queue_bytes` is what waits behind the packet that is leaving. A victim is never marked.
  bool should_mark(Bytes queue_bytes, Bytes frame_bytes = 0, bool is_victim = false);

  bool should_mark(const MarkRequest& request) override {
    return use_curve_of(request) &&
           should_mark(request.queue_bytes, request.packet.frame_bytes, request.is_victim);
  }

  /// Follows the curve of a request's queue from now on. False if that queue does not mark.
  bool use_curve_of(const MarkRequest& request) {
    if (curves_ == nullptr) return true;
    const std::optional<RedCurve>& own = (*curves_)[request.egress][request.lane];
    curve_ = own.value_or(curve_);
    return own.has_value();
  }
  const RedCurve& curve() const { return curve_; }

  /// The share of marks that is kept, and the chance of one at kmax, in 65,536ths.
  std::uint32_t thinning() const { return thinning_; }
  std::int64_t pmax() const { return curve_.pmax; }

  const Lfsr& lfsr() const { return lfsr_; }

 private:
  RedCurve curve_;
  const ByPort<EcnConfig::Curves>* curves_;  ///< null if all queues have the same
  Bytes min_frame_bytes_;
  std::uint32_t thinning_;
  Lfsr lfsr_;
};

}  // namespace weft
