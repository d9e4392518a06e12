#pragma once

#include <memory>
#include <vector>

#include <weft/fabric/partition_map.hpp>
#include <weft/hca/host_adapter.hpp>
#include <weft/link/node_module.hpp>

namespace weft {

/// The adapters of one partition's hosts.
class PartitionHosts {
 public:
  /// Throws InputError if a host's device is not a HostAdapter. The map must outlive this object.
  PartitionHosts(const FabricPlan& plan, const PartitionMap& partition_map, PartitionId partition,
                 const std::vector<std::unique_ptr<NodeModule>>& devices);

  HostId count() const { return static_cast<HostId>(adapters_.size()); }
  /// Throws std::out_of_range for a host of another partition.
  HostAdapter& operator[](HostId host) const;
  /// True while some adapter has a completion that its host has not yet seen.
  bool have_reports() const;

 private:
  const PartitionMap& partition_map_;
  PartitionId partition_;
  std::vector<HostAdapter*> adapters_;
};

}  // namespace weft
