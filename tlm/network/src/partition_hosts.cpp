#include <algorithm>

#include <weft/network/partition_hosts.hpp>

namespace weft {

PartitionHosts::PartitionHosts(const FabricPlan& plan, HostRange range,
                               const std::vector<std::unique_ptr<NodeModule>>& devices)
    : first_(range.first) {
  for (HostId host = range.first; host < range.first + range.count; ++host) {
    if (adapters_.emplace_back(dynamic_cast<HostAdapter*>(devices[host].get())) != nullptr)
      continue;
    throw InputError({"hca.model"}, "the model " + plan.model_of(host).name + " is no HostAdapter",
                     "derive its device from that too");
  }
}

bool PartitionHosts::have_reports() const {
  return std::any_of(adapters_.begin(), adapters_.end(),
                     [](const HostAdapter* adapter) { return adapter->has_reports(); });
}

}  // namespace weft
