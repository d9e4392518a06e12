#include "gpu.hpp"

#include <algorithm>

namespace weft::nccl {

void Gpu::spend_in_channel(std::int64_t channel, const Resource* resource, Picoseconds time_ps) {
  if (channel >= static_cast<std::int64_t>(spent_in_channels_ps_.size()))
    spent_in_channels_ps_.resize(channel + 1);
  spent_in_channels_ps_[channel][resource] += time_ps;
}

/// A channel copies and fences by turns. It is offered as one resource, under the name of whichever
/// took longest.
void Gpu::offer_resources(const BlockReport& report, const Terms& terms) const {
  report.offer(*terms.proxy_post.resource, proxy.busy_ps);
  for (const auto& [resource, time_ps] : spent_ps_) report.offer(*resource, time_ps);
  for (const Spent& channel : spent_in_channels_ps_) {
    Picoseconds busy_ps = 0;
    for (const auto& entry : channel) busy_ps += entry.second;
    const auto longest =
        std::max_element(channel.begin(), channel.end(), [](const auto& a, const auto& b) {
          return std::pair(a.second, a.first->rank) < std::pair(b.second, b.first->rank);
        });
    if (longest != channel.end()) report.offer(*longest->first, busy_ps);
  }
}

}  // namespace weft::nccl
