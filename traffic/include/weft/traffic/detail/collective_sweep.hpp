#pragma once

#include <weft/traffic/collective_library.hpp>

namespace weft {

/// nccl-tests' busbw over its algbw.
inline double bus_factor(Collective collective, Rank ranks) {
  if (collective == Collective::kBroadcast) return 1;
  return ratio(ranks - 1, ranks) * (collective == Collective::kAllReduce ? 2 : 1);
}

/// What the source of a collective pattern can tell without a run.
class CollectiveSweep {
 public:
  virtual ~CollectiveSweep() = default;

  virtual Collective collective() const = 0;
  virtual const std::vector<HostId>& hosts_by_rank() const = 0;
  /// How its library would do a call of any size, whether or not that is among its own.
  virtual CollectiveMethod method_at(Bytes bytes) const = 0;
};

}  // namespace weft
