#include "subnet_addresses.hpp"

#include <weft/wire/packet_frames.hpp>

namespace weft {

SubnetAddresses::SubnetAddresses(const FabricPlan& plan) : topology_(plan.topology), paths_(plan) {
  std::vector<std::uint16_t> counts(topology_.subnet_count);
  for (HostId host = 0; host < topology_.host_count(); ++host)
    host_lids_.push_back(++counts[topology_.node(host).subnet]);
  for (const NodeId router : topology_.routers()) {
    for (PortRef end{router, 0}; end.port < topology_.port_count(router); ++end.port) {
      const std::optional<SubnetId> subnet = subnet_at(end);
      router_lids_[end] = subnet ? ++counts[*subnet] : end < topology_.far_end(end) ? 1 : 2;
    }
  }
}

std::optional<SubnetId> SubnetAddresses::subnet_at(PortRef end) const {
  for (const NodeId id : {end.node, topology_.link(end).peer}) {
    if (!topology_.node(id).is_router) return topology_.node(id).subnet;
  }
  return std::nullopt;
}

/// The low bits of a GID give the host's LID, which a router takes from there.
Gid SubnetAddresses::gid_at(HostId host) const {
  constexpr std::uint64_t kSiteLocalPrefix = 0xFEC0'0000'0000'0000;
  return {kSiteLocalPrefix + topology_.node(host).subnet,
          gid_of(host_lids_[host] - 1U).interface_id};
}

void SubnetAddresses::readdress(RdmaFrame& frame, const Packet& packet, PortRef sender) const {
  auto& local = std::get<LocalRouteHeader>(frame.network);
  if (topology_.is_host(packet.source)) local.source_lid = host_lids_[packet.source];
  if (topology_.is_host(packet.destination)) local.destination_lid = host_lids_[packet.destination];
  if (!topology_.are_in_two_subnets(packet.source, packet.destination)) {
    if (frame.global) frame.global->source = gid_at(packet.source);
    return;
  }
  GlobalRouteHeader& global = frame.global.emplace();
  global.source = gid_at(packet.source);
  global.destination = gid_at(packet.destination);

  const auto take_router_ends = [&](PortRef from) {
    if (const auto lid = router_lids_.find(from); lid != router_lids_.end())
      local.source_lid = lid->second;
    const auto lid = router_lids_.find(topology_.far_end(from));
    if (lid != router_lids_.end()) local.destination_lid = lid->second;
    return lid != router_lids_.end();
  };
  bool has_arrived = false;  // the path has reached this link's subnet
  for (const PortRef from : paths_.path_of(packet)) {
    if (topology_.node(from.node).is_router) --global.hop_limit;
    has_arrived =
        has_arrived || (subnet_at(sender) ? subnet_at(from) == subnet_at(sender) : from == sender);
    if (has_arrived && take_router_ends(from)) break;
  }
  take_router_ends(sender);
}

}  // namespace weft
