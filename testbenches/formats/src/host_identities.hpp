#pragma once

#include <map>
#include <optional>
#include <string>

#include <weft/fabric/topology.hpp>

#include "forwarding_tables.hpp"

namespace weft {

/// Finds the host that a forwarding table's comment refers to, by its description and its GUID.
/// Neither is reliable alone: adapters share descriptions and change them, and a port's GUID is
/// only close to its adapter's.
class HostIdentities {
 public:
  /// The topology must outlive this object.
  explicit HostIdentities(const Topology& topology);

  /// Returns `likely`, unless another host matches better. Returns nothing if the comment has a
  /// name and matches no host.
  std::optional<HostId> find(const ForwardingTable::Destination& comment, HostId likely) const;

 private:
  int matches_of(HostId host, const ForwardingTable::Destination& comment) const;

  const Topology& topology_;
  std::map<std::uint64_t, HostId> by_guid_;
  std::map<std::string, HostId> by_name_;
};

}  // namespace weft
