#include "time_account.hpp"

#include <cmath>

namespace weft::nccl {

Picoseconds TimeAccount::add(const TimeTerm& term, std::int64_t count) {
  if (count > 0) common_.emplace_back(&term, count);
  return term.time_ps * count;
}

void TimeAccount::add(Rank rank, const Channel& channel) {
  if (channel.busy_ps() > ranks_[rank].busiest.busy_ps()) ranks_[rank].busiest = channel;
}

void TimeAccount::operator()() const {
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    Gpu& gpu = *group_.gpus[rank];
    for (const auto& [term, count] : common_) gpu.spend(*term, count);
    group_.adapters[rank]->proxy.busy_ps += std::llround(ranks_[rank].posts_ps);
    const Channel& channel = ranks_[rank].busiest;
    const ProtocolTerms& protocol = terms_.protocols.of(channel.protocol);
    const auto spend = [&](const Resource* resource, double time_ps) {
      if (time_ps > 0) gpu.spend_in_channel(channel.number, resource, std::llround(time_ps));
    };
    spend(protocol.channel, channel.copying_ps);
    spend(protocol.nvlink_fence.resource, channel.nvlink_fences_ps);
    spend(protocol.network_fence.resource, channel.network_fences_ps);
  }
}

}  // namespace weft::nccl
