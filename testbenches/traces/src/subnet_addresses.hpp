#pragma once

#include <map>
#include <vector>

#include <weft/fabric/path_model.hpp>
#include <weft/wire/frame.hpp>

namespace weft {

/// The addresses in a fabric that has routers. Each subnet numbers its LIDs from 1: first its
/// hosts, and then its routers' ports.
class SubnetAddresses {
 public:
  /// The plan must outlive this object.
  explicit SubnetAddresses(const FabricPlan& plan);

  /// Gives a packet's frame the LIDs, GIDs and hop limit that it has as it leaves by `sender`.
  void readdress(RdmaFrame& frame, const Packet& packet, PortRef sender) const;

 private:
  Gid gid_at(HostId host) const;
  /// Returns the subnet of a link, or nothing if the link joins two routers.
  std::optional<SubnetId> subnet_at(PortRef end) const;

  const Topology& topology_;
  PathModel paths_;
  std::vector<std::uint16_t> host_lids_;
  std::map<PortRef, std::uint16_t> router_lids_;
};

}  // namespace weft
