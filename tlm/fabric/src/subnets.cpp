#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/detail/subnets.hpp>
#include <weft/fabric/detail/tiers.hpp>

namespace weft {
namespace {

const Condition kHasRouters =
    fabric_is_infiniband().because("only InfiniBand has routers between subnets");
const Condition kCanBeCopied =
    Condition{"fabric.topology", {"single_switch", "leaf_spine", "fat_tree", "rail"}}.because(
        "routers are linked to the top of a tree; a topology file has its own");

const IntegerParameter kSubnetCount =
    declare("fabric.subnets", "1",
            "The number of InfiniBand subnets. Each is a copy of the topology with its own hosts, "
            "and routers join them. The switches of subnet 1 have names such as `leaf0_subnet1`.")
        .between("1", "64")
        .when(kHasRouters)
        .when(kCanBeCopied);

const IntegerParameter kRouterCount =
    declare("fabric.routers", "auto",
            "The number of routers. Each router has one link to every subnet, and the routers are "
            "spread round robin over a subnet's top switches. `auto` is one router per top switch "
            "of a subnet.")
        .between("1", "1024")
        .or_word("auto")
        .when(kHasRouters)
        .when(kCanBeCopied)
        .unless("fabric.subnets", {"1"});

constexpr Limit kLidLimit{"a subnet", 49'151, "LIDs for its switches and the ports on them",
                          "divide it into more subnets"};

constexpr NodeId kNoNode = ~NodeId{0};

/// Returns, for each node, the lowest node that it can reach without crossing a router. Only the
/// first link of each host counts.
std::vector<NodeId> first_nodes_of_subnets(const Topology& topology) {
  std::vector<NodeId> firsts(topology.node_count(), kNoNode);
  for (NodeId first = 0; first < topology.node_count(); ++first) {
    if (firsts[first] != kNoNode) continue;
    firsts[first] = first;
    for (std::vector<NodeId> frontier{first}; !frontier.empty();) {
      PortRef end{frontier.back(), 0};
      frontier.pop_back();
      for (; end.port < topology.port_count(end.node); ++end.port) {
        const auto stops_at = [&](PortRef side) {
          return topology.node(side.node).is_router ||
                 (topology.is_host(side.node) && side.port > 0);
        };
        const PortRef far = topology.far_end(end);
        if (stops_at(end) || stops_at(far) || firsts[far.node] != kNoNode) continue;
        firsts[far.node] = first;
        frontier.push_back(far.node);
      }
    }
  }
  return firsts;
}

/// Copies the nodes and links of several topologies into one, and renumbers them.
class Joiner {
 public:
  Joiner(const std::vector<Topology>& pieces, const std::set<NodeId>& left_out)
      : pieces_(pieces), left_out_(left_out), whole_(count_hosts(pieces)), places_(pieces.size()) {}

  Topology join() {
    for (const auto kind : {Kind::kHost, Kind::kSwitch, Kind::kRouter}) {
      for (std::size_t piece = 0; piece < pieces_.size(); ++piece) add_nodes(piece, kind);
    }
    for (std::size_t piece = 0; piece < pieces_.size(); ++piece) {
      add_links(piece);
      const std::vector<std::string>& warnings = pieces_[piece].warnings;
      whole_.warnings.insert(whole_.warnings.end(), warnings.begin(), warnings.end());
    }
    whole_.shape = pieces_.front().shape;
    whole_.servers = pieces_.front().servers;
    return std::move(whole_);
  }

 private:
  enum class Kind : std::uint8_t { kHost, kSwitch, kRouter };

  static std::int64_t count_hosts(const std::vector<Topology>& pieces) {
    std::int64_t hosts = 0;
    for (const Topology& piece : pieces) hosts += piece.host_count();
    return hosts;
  }

  void add_nodes(std::size_t piece, Kind wanted) {
    const Topology& topology = pieces_[piece];
    places_[piece].resize(topology.node_count(), kNoNode);
    for (NodeId id = 0; id < topology.node_count(); ++id) {
      const Topology::Node& node = topology.node(id);
      const Kind kind = topology.is_host(id) ? Kind::kHost
                        : node.is_router     ? Kind::kRouter
                                             : Kind::kSwitch;
      if (kind != wanted || left_out_.count(id) != 0) continue;
      const NodeId place = places_[piece][id] = kind == Kind::kHost     ? next_host_++
                                                : kind == Kind::kRouter ? router_for(node)
                                                                        : switch_for(node, piece);
      Topology::Node& copy = whole_.node(place);
      copy.label = node.label;
      copy.guid = node.guid;
      copy.is_router = node.is_router;
    }
  }

  NodeId add_named(const std::string& name) {
    const NodeId id = whole_.add_switches("", 1);
    whole_.node(id).name = name;
    return id;
  }

  NodeId switch_for(const Topology::Node& node, std::size_t piece) {
    return add_named(piece == 0 ? node.name : fmt::format("{}_subnet{}", node.name, piece));
  }

  NodeId router_for(const Topology::Node& node) {
    const auto [entry, is_new] =
        routers_.try_emplace({node.guid, node.guid != 0 ? "" : node.label});
    if (is_new) entry->second = add_named(fmt::format("router{}", routers_.size() - 1));
    return entry->second;
  }

  void add_links(std::size_t piece) {
    const Topology& topology = pieces_[piece];
    for (NodeId id = 0; id < topology.node_count(); ++id) {
      for (const Topology::Link& link : topology.node(id).ports) {
        const NodeId near = places_[piece][id];
        const NodeId far = places_[piece][link.peer];
        if (link.peer < id || near == kNoNode || far == kNoNode || near == far) continue;
        whole_.connect(near, far, link.cable);
        whole_.node(near).ports.back().number = link.number;
        whole_.node(far).ports.back().number = topology.link({link.peer, link.peer_port}).number;
      }
    }
  }

  const std::vector<Topology>& pieces_;
  const std::set<NodeId>& left_out_;
  Topology whole_;
  std::vector<std::vector<NodeId>> places_;  ///< the new number, by piece and node
  NodeId next_host_ = 0;
  std::map<std::pair<std::uint64_t, std::string>, NodeId> routers_;
};

Topology copy_into_subnets(const Topology& one, std::int64_t count, const Settings& settings) {
  Topology::check_link_count(one.link_count() * count);
  const std::vector<int> tiers = find_tiers(one);
  const int top = *std::max_element(tiers.begin(), tiers.end());
  std::vector<NodeId> tops;
  for (SwitchIndex index = 0; index < tiers.size(); ++index) {
    if (tiers[index] == top) tops.push_back(index);
  }
  Topology whole = join_at_routers(std::vector(static_cast<std::size_t>(count), one));
  const Cable cable = Cable::from(settings);
  const NodeId first =
      whole.add_switches("router", settings.find(kRouterCount).value_or(tops.size()));
  for (NodeId router = first; router < whole.node_count(); ++router) {
    whole.node(router).is_router = true;
    const NodeId place = whole.host_count() + tops[(router - first) % tops.size()];
    for (NodeId subnet = 0; subnet < count; ++subnet)
      whole.connect(place + subnet * one.switch_count(), router, cable);
  }
  return whole;
}

void number_subnets(Topology& topology) {
  const std::vector<NodeId> firsts = first_nodes_of_subnets(topology);
  topology.subnet_count = 0;
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    Topology::Node& node = topology.node(id);
    if (node.is_router) continue;
    node.subnet = firsts[id] == id ? topology.subnet_count++ : topology.node(firsts[id]).subnet;
  }
  std::vector<SubnetId> of_hosts(topology.host_count());
  for (HostId host = 0; host < topology.host_count(); ++host)
    of_hosts[host] = topology.node(host).subnet;
  topology.host_subnets = HostSubnets(std::move(of_hosts));
}

void check_lid_counts(const Topology& topology) {
  std::vector<std::int64_t> lids(topology.subnet_count);
  for (NodeId id = topology.host_count(); id < topology.node_count(); ++id) {
    const Topology::Node& node = topology.node(id);
    if (node.is_router) continue;
    const auto has_lid = [&](const Topology::Link& link) {
      return topology.is_host(link.peer) || topology.node(link.peer).is_router;
    };
    kLidLimit.check(lids[node.subnet] +=
                    1 + std::count_if(node.ports.begin(), node.ports.end(), has_lid));
  }
}

void keep_hosts_to_one_subnet(Topology& topology) {
  std::int64_t count = 0;
  for (HostId host = 0; host < topology.host_count(); ++host) {
    Topology::Node& node = topology.node(host);
    const auto leads_out = [&](const Topology::Link& link) {
      return topology.node(link.peer).is_router || topology.node(link.peer).subnet != node.subnet;
    };
    const PortId used = topology.used_ports(host);
    if (used < 2 || std::none_of(node.ports.begin(), node.ports.begin() + used, leads_out))
      continue;
    node.max_used_ports = 1;
    ++count;
  }
  if (count == 0) return;
  topology.warnings.push_back(counted(count, "host has", "hosts have") +
                              " links in several subnets, and only the first is used");
}

}  // namespace

Topology join_at_routers(const std::vector<Topology>& pieces, const std::set<NodeId>& left_out) {
  return Joiner(pieces, left_out).join();
}

/// A link to another router counts as a subnet too, unless that router is itself lone.
std::set<NodeId> find_lone_routers(const Topology& topology) {
  std::set<NodeId> lone;
  const std::vector<NodeId> routers = topology.routers();
  const std::vector<NodeId> firsts = first_nodes_of_subnets(topology);
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const NodeId router : routers) {
      std::set<NodeId> subnets;
      for (const Topology::Link& link : topology.node(router).ports) {
        if (lone.count(link.peer) == 0) subnets.insert(firsts[link.peer]);
      }
      if (subnets.size() < 2 && lone.insert(router).second) has_grown = true;
    }
  }
  return lone;
}

Topology with_subnets(Topology topology, const Settings& settings) {
  const std::int64_t copies = settings.get(kSubnetCount);
  const std::vector<NodeId> routers = topology.routers();
  if (copies == 1 && routers.empty()) return topology;
  if (!settings.holds_anywhere(kHasRouters)) {
    for (const NodeId router : routers) topology.node(router).is_router = false;
    topology.warnings.emplace_back(
        "only InfiniBand has subnets, so the routers are switches like the others; set "
        "fabric.protocol = \"infiniband\" to have them route");
    return topology;
  }
  if (topology.lane_scheme.rule_of || topology.planes > 1) {
    throw ValueError("routers join neither planes nor subnets whose packets change lanes",
                     "use one plane of a tree, or one subnet");
  }
  if (copies > 1) topology = copy_into_subnets(topology, copies, settings);
  number_subnets(topology);
  check_lid_counts(topology);
  keep_hosts_to_one_subnet(topology);
  return topology;
}

}  // namespace weft
