#include <algorithm>
#include <stdexcept>

#include <weft/network/partition_hosts.hpp>

namespace weft {

PartitionHosts::PartitionHosts(const FabricPlan& plan, const PartitionMap& partition_map,
                               PartitionId partition,
                               const std::vector<std::unique_ptr<NodeModule>>& devices)
    : partition_map_(partition_map), partition_(partition) {
  for (const HostId host : partition_map.hosts_in(partition)) {
    if (adapters_.emplace_back(dynamic_cast<HostAdapter*>(devices[host].get())) != nullptr)
      continue;
    throw InputError({"hca.model"}, "the model " + plan.model_of(host).name + " is no HostAdapter",
                     "derive its device from that too");
  }
}

HostAdapter& PartitionHosts::operator[](HostId host) const {
  if (partition_map_.of(host) != partition_)
    throw std::out_of_range("a host was reached from another partition than its own");
  return *adapters_[partition_map_.place_of(host)];
}

bool PartitionHosts::have_reports() const {
  return std::any_of(adapters_.begin(), adapters_.end(),
                     [](const HostAdapter* adapter) { return adapter->has_reports(); });
}

}  // namespace weft
