#pragma once

#include <map>
#include <vector>

#include <weft/base/serial_resource.hpp>

#include "terms.hpp"

namespace weft::nccl {

/// The state that a job's calls share on one host, and the time that they have spent there. Only
/// calls for the hosts of the same server may touch it.
class Gpu {
 public:
  /// The proxy thread of the host's adapter.
  SerialResource proxy;

  /// Records that a term occurs `count` times on a call's longest path, and returns that time.
  Picoseconds spend(const TimeTerm& term, std::int64_t count = 1) {
    spent_ps_[term.resource] += term.time_ps * count;
    return term.time_ps * count;
  }

  /// Records time that a channel spent in copying, or in one kind of fence.
  void spend_in_channel(std::int64_t channel, const Resource* resource, Picoseconds time_ps);

  void offer_resources(const BlockReport& report, const Terms& terms) const;

 private:
  using Spent = std::map<const Resource*, Picoseconds>;

  Spent spent_ps_;
  std::vector<Spent> spent_in_channels_ps_;
};

}  // namespace weft::nccl
