#pragma once

#include <vector>

#include <weft/base/distribution.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// Measures the payload that reaches hosts, in all and for each traffic source. A partition may
/// keep one of its own, since they merge exactly.
class DeliveryStatistics {
 public:
  struct Tally {
    Bytes bytes = 0;  ///< after the warm-up
    Bytes warmup_bytes = 0;
    Picoseconds last_ps = 0;
    Distribution latency_ns{};
  };

  explicit DeliveryStatistics(Picoseconds warmup_ps) : warmup_ps_(warmup_ps) {}

  void add_source();
  void on_delivered(const Delivery& delivery, Picoseconds now);
  /// Moves all that another has measured into this one. They must have the same sources.
  void take_from(DeliveryStatistics& other);

  const Tally& all() const { return all_; }
  /// For its latency, ask `latency_ns`.
  const Tally& of(SourceId source) const { return sources_[source]; }
  const Distribution& latency_ns(SourceId source) const {
    return (sources_.size() > 1 ? sources_[source] : all_).latency_ns;
  }

 private:
  Picoseconds warmup_ps_;
  Tally all_;
  std::vector<Tally> sources_;  ///< a lone source's latency is kept only in `all_`
};

}  // namespace weft
