#pragma once

#include <weft/traffic/collective_library.hpp>

namespace weft {

/// The ratio of bus bandwidth to algorithm bandwidth, as nccl-tests defines it.
inline double bus_factor(Collective collective, Rank ranks) {
  if (collective == Collective::kBroadcast) return 1;
  return ratio(ranks - 1, ranks) * (collective == Collective::kAllReduce ? 2 : 1);
}

/// What the source of a collective pattern can say without a run.
class CollectiveSweep {
 public:
  virtual ~CollectiveSweep() = default;

  virtual Collective collective() const = 0;
  virtual const std::vector<HostId>& hosts_by_rank() const = 0;
  /// Says how the library would do a call of this size. The size need not be one of the pattern's.
  virtual CollectiveMethod method_at(Bytes bytes) const = 0;
};

}  // namespace weft
