#pragma once

#include <vector>

#include <weft/base/distribution.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// Measures the payload that reaches hosts, in total and for each traffic source. Each partition
/// may keep its own statistics, because they merge exactly.
class DeliveryStatistics {
 public:
  /// What has been delivered for one source, or for all sources.
  struct Tally {
    Bytes bytes = 0;  ///< delivered after the warm-up
    Bytes warmup_bytes = 0;
    Picoseconds last_ps = 0;
    Distribution latency_ns{};
  };

  explicit DeliveryStatistics(Picoseconds warmup_ps) : warmup_ps_(warmup_ps) {}

  void add_source();
  void on_delivered(const Delivery& delivery, Picoseconds now);
  /// Moves the measurements of `other` into this object. Both must have the same sources.
  void take_from(DeliveryStatistics& other);

  const Tally& all() const { return all_; }
  /// The tally of one source. Its latency may be empty, so use `latency_ns` for that.
  const Tally& of(SourceId source) const { return sources_[source]; }
  const Distribution& latency_ns(SourceId source) const {
    return (sources_.size() > 1 ? sources_[source] : all_).latency_ns;
  }

 private:
  Picoseconds warmup_ps_;
  Tally all_;
  /// If there is only one source, its latency is kept only in `all_`.
  std::vector<Tally> sources_;
};

}  // namespace weft
