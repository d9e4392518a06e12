#include "cluster.hpp"

#include <set>

namespace weft::nccl {

Cluster::Cluster(const Communicator& communicator, const ServerHardware& its_hardware,
                 BitsPerSecond its_adapter_rate, const Terms& terms)
    : hardware(its_hardware),
      adapter_rate(its_adapter_rate),
      communicator_(communicator),
      heads_(communicator.layout.ranks_by_server.size()),
      rails_(communicator.ranks()) {
  std::set<HostId> adapters;
  for (Rank rank = 0; rank < ranks(); ++rank) {
    const HostId adapter = hardware.adapter_of(host_of(rank));
    if (!adapters.insert(adapter).second && servers() > 1) continue;
    heads_[layout().places[rank].server].push_back(layout().places[rank].gpu);
    if (terms.has_pxn) ranks_by_adapter_.emplace(adapter, rank);
  }
  for (const std::vector<Rank>& heads : heads_)
    rails_ = std::min(rails_, static_cast<Rank>(heads.size()));
}

Rank Cluster::outlet_for(Rank sender, Rank receiver) const {
  const HostId own = host_of(sender);
  const HostId on_rail =
      hardware.adapter_of(own - own % hardware.gpus + host_of(receiver) % hardware.gpus);
  const auto entry = ranks_by_adapter_.find(on_rail);
  return entry == ranks_by_adapter_.end() || on_rail == hardware.adapter_of(own) ? sender
                                                                                 : entry->second;
}

}  // namespace weft::nccl
