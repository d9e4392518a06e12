// Checks and records multicast groups, and checks the messages that are sent to them.

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/multicast.hpp>

namespace weft {
namespace {

void check_fabric_multicasts(const FabricPlan& plan) {
  if (!plan.has_packets) throw ValueError("multicast needs packets", R"(set fidelity = "packet")");
  if (!plan.hca_configs.front().transport_traits.multicasts) {
    throw ValueError("multicast needs RDMA's datagrams, which this transport lacks",
                     "use RDMA's transport, on InfiniBand, Omni-Path or RoCEv2");
  }
  if (const Framing& framing = plan.link.framing;
      framing.global_header_bytes() > 0 && !framing.has_global_packets) {
    throw ValueError("the buffers have no room for a multicast packet's global route header",
                     "set link.multicast = true");
  }
  if (plan.topology.servers.gpus_per_adapter > 1) {
    throw ValueError("the members of a multicast group each need an adapter of their own",
                     "remove server.gpus_per_adapter");
  }
  if (plan.multicast_groups.size() == kMaxMulticastGroups) {
    throw ValueError(
        fmt::format("there are more than {} multicast groups", with_commas(kMaxMulticastGroups)),
        "use fewer");
  }
}

void check_members(const FabricPlan& plan, const std::vector<HostId>& members) {
  const Topology& topology = plan.topology;
  if (members.size() < 2 || std::adjacent_find(members.begin(), members.end()) != members.end() ||
      members.back() >= topology.host_count()) {
    throw ValueError("a multicast group needs two hosts or more",
                     fmt::format("list each once, from 0 to {}", topology.host_count() - 1));
  }
  for (const HostId host : members) {
    if (topology.are_in_two_subnets(members.front(), host)) {
      throw ValueError(
          fmt::format("hosts {} and {} are in two subnets, and no router passes a multicast on",
                      members.front(), host),
          "choose the ranks of one subnet");
    }
    if (topology.first_host_of_part(host) == topology.first_host_of_part(members.front())) continue;
    throw ValueError(
        fmt::format("no multicast tree can join hosts {} and {}, since no path joins their first "
                    "links",
                    members.front(), host),
        "choose other ranks");
  }
}

/// Checks the members and every switch, since a fault can move a tree to any switch.
void check_devices_multicast(const FabricPlan& plan, const std::vector<HostId>& members) {
  const auto check = [&](NodeId node) {
    if (plan.model_of(node).follows_config) return;
    throw ValueError("the model of " + plan.topology.node(node).name + " does not multicast",
                     "use Weft's own switches and adapters");
  };
  for (const HostId host : members) check(host);
  if (!plan.multicast_groups.empty()) return;
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node)
    check(node);
}

}  // namespace

HostId add_multicast_group(FabricPlan& plan, std::vector<HostId> members) {
  std::sort(members.begin(), members.end());
  check_fabric_multicasts(plan);
  check_members(plan, members);
  check_devices_multicast(plan, members);
  plan.multicast_groups.push_back(std::move(members));
  return kFirstMulticastGroup + static_cast<HostId>(plan.multicast_groups.size() - 1);
}

void check_multicast(const FabricPlan& plan, const Message& message) {
  const HostId index = message.destination - kFirstMulticastGroup;
  if (index >= plan.multicast_groups.size()) {
    throw ValueError(fmt::format("host {} does not exist", message.destination),
                     fmt::format("the fabric has hosts 0 to {}, and no multicast group {}",
                                 plan.topology.host_count() - 1, index));
  }
  const std::vector<HostId>& members = plan.multicast_groups[index];
  if (!std::binary_search(members.begin(), members.end(), message.source)) {
    throw ValueError(
        fmt::format("host {} sends to a multicast group that it is not in", message.source),
        "make it a member");
  }
  if (message.is_atomic())
    throw ValueError("an atomic has one responder, and cannot be multicast", "remove op");
  if (message.transport != ServiceType::kDatagram)
    throw ValueError("only datagrams can be multicast", R"(set transport = "ud")");
}

}  // namespace weft
