#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/detail/subnets.hpp>
#include <weft/fabric/topology.hpp>

namespace weft {
namespace {

const ChoiceParameter kTopology =
    declare("fabric.topology", "single_switch",
            "The shape of the fabric. `direct` is two hosts and a cable. `fat_tree` has three "
            "tiers. `rail` gives each of a server's GPUs its own leaf switches.")
        .one_from(Topologies::names);

const IntegerParameter kPlanes =
    declare("fabric.planes", "1",
            "The number of planes. Each plane is a copy of the topology, and each adapter has a "
            "port on each plane. The switches of plane 1 have names such as `leaf0_plane1`.")
        .between("1", "16");

const ChoiceParameter kHostLinks =
    declare("fabric.host_links", "all",
            "Which of its links a host uses, if a topology file gives it several.")
        .one_of({"all", "first"})
        .when("fabric.topology", {"file"})
        .when("fabric.planes", {"1"});

constexpr Limit kHostLimit{"the fabric", kMaxHosts, "hosts", "make it smaller"};
constexpr Limit kSwitchLimit{"the fabric", kMaxSwitches, "switches", "make it smaller"};
constexpr Limit kLinkLimit{"the fabric", kMaxLinks, "links", "make it smaller"};

}  // namespace

Topology::Topology(std::int64_t hosts) : host_count_(static_cast<HostId>(hosts)) {
  kHostLimit.check(hosts);
  if (hosts < 2) throw ValueError("the fabric has " + counted(hosts, "host"), "give it at least 2");
  for (HostId host = 0; host < host_count_; ++host) {
    nodes_.push_back({"host" + std::to_string(host), {}});
  }
}

NodeId Topology::add_switches(const std::string& kind, std::int64_t count) {
  kSwitchLimit.check(switch_count() + count);
  const NodeId first = node_count();
  for (std::int64_t i = 0; i < count; ++i) nodes_.push_back({kind + std::to_string(i), {}});
  return first;
}

void Topology::connect(NodeId a, NodeId b, const Cable& cable, std::int64_t parallel_links) {
  if (a == b) throw ValueError(nodes_[a].name + " is linked to itself", "remove the link");
  kLinkLimit.check(link_count_ += parallel_links);
  for (const NodeId end : {a, b}) {
    const Limit port_limit{nodes_[end].name.c_str(), kMaxPorts, "ports", "give it fewer links"};
    port_limit.check(static_cast<std::int64_t>(nodes_[end].ports.size()) + parallel_links);
  }
  for (; parallel_links > 0; --parallel_links) {
    const auto port_of_a = static_cast<PortId>(nodes_[a].ports.size());
    const auto port_of_b = static_cast<PortId>(nodes_[b].ports.size());
    nodes_[a].ports.push_back({b, port_of_b, cable, port_of_a});
    nodes_[b].ports.push_back({a, port_of_a, cable, port_of_b});
  }
}

void Topology::set_cable(PortRef end, const Cable& cable) {
  for (const PortRef side : {end, far_end(end)}) nodes_[side.node].ports[side.port].cable = cable;
}

Topology Topology::from(const Settings& settings) {
  try {
    Topology topology = Topologies::find(settings.get(kTopology))(settings);
    if (topology.shape == Shape::kDragonfly && !topology.lane_scheme.rule_of)
      topology.lane_scheme = group_lanes();
    if (const int lanes = topology.lane_scheme.lanes_needed(true); lanes > LaneScheme::kMaxLanes) {
      throw ValueError(fmt::format("its lane scheme needs {} lanes for a priority", lanes),
                       fmt::format("use at most {}", LaneScheme::kMaxLanes));
    }
    topology.copy_into_planes(static_cast<int>(settings.get(kPlanes)));
    if (settings.get(kHostLinks) == "first") {
      for (HostId host = 0; host < topology.host_count(); ++host)
        topology.node(host).max_used_ports = 1;
    }
    topology = with_subnets(std::move(topology), settings);
    topology.find_parts();
    topology.servers = topology.servers.with(settings, topology.host_count());
    return topology;
  } catch (const ValueError& error) {
    throw settings.error(settings.is_given("fabric.file") ? "fabric.file" : "fabric.topology",
                         error);
  }
}

void Topology::copy_into_planes(int count) {
  if ((planes = count) == 1) return;
  kSwitchLimit.check(std::int64_t{switch_count()} * count);
  kLinkLimit.check(link_count_ *= count);
  const std::vector<Node> first_plane = nodes_;
  const NodeId switches = switch_count();
  for (int plane = 1; plane < count; ++plane) {
    for (NodeId id = 0; id < first_plane.size(); ++id) {
      Node copy = first_plane[id];
      for (Link& link : copy.ports) {
        if (is_host(link.peer)) {
          link.peer_port += static_cast<PortId>(plane * first_plane[link.peer].ports.size());
        } else {
          link.peer += plane * switches;
        }
        if (is_host(id)) link.number += plane * static_cast<int>(copy.ports.size());
      }
      if (is_host(id)) {
        const Limit port_limit{copy.name.c_str(), kMaxAdapterPorts, "ports", "use fewer planes"};
        port_limit.check(count * static_cast<std::int64_t>(copy.ports.size()));
        nodes_[id].ports.insert(nodes_[id].ports.end(), copy.ports.begin(), copy.ports.end());
      } else {
        copy.name += fmt::format("_plane{}", plane);
        nodes_.push_back(std::move(copy));
      }
    }
  }
}

std::vector<NodeId> Topology::routers() const {
  std::vector<NodeId> found;
  for (NodeId id = host_count_; id < node_count(); ++id) {
    if (nodes_[id].is_router) found.push_back(id);
  }
  return found;
}

BitsPerSecond Topology::host_rate(HostId host) const {
  BitsPerSecond rate = 0;
  for (PortId port = 0; port < used_ports(host); ++port) rate += link({host, port}).cable.rate;
  return rate;
}

std::string Topology::describe_port(NodeId id, PortId port) const {
  return fmt::format("{} port {} (to {})", nodes_[id].name, link({id, port}).number,
                     nodes_[nodes_[id].ports[port].peer].name);
}

std::string Topology::describe_host(HostId host) const {
  for (std::size_t number = 0; number < host_of_file_node.size(); ++number) {
    if (host_of_file_node[number] == host)
      return fmt::format("{} (node {} of the file)", nodes_[host].name, number);
  }
  return nodes_[host].label.empty() ? nodes_[host].name
                                    : nodes_[host].name + " " + excerpt(nodes_[host].label);
}

std::optional<HostId> Topology::first_host_apart() const {
  for (const HostId host : first_hosts_) {
    if (host >= servers.gpus && ports_between(0, host) == 0) return host;
  }
  return std::nullopt;
}

PortMask Topology::ports_between(HostId from, HostId to) const {
  PortMask ports = 0;
  for (PortId port = 0; port < used_ports(from); ++port) {
    const NodeId near = link({from, port}).peer;
    for (PortId other = 0; other < used_ports(to); ++other) {
      const NodeId far = link({to, other}).peer;
      const bool is_joined = is_host(near) || is_host(far)
                                 ? far_end({from, port}) == PortRef{to, other}
                                 : parts_[near] == parts_[far];
      if (is_joined) ports |= port_bit(port);
    }
  }
  return ports;
}

void Topology::check_host(std::int64_t host) const {
  if (host < host_count_) return;
  throw ValueError(fmt::format("host {} does not exist", host),
                   fmt::format("the fabric has hosts 0 to {}", host_count_ - 1));
}

void Topology::check_path(HostId from, HostId to) const {
  if (first_host_of_part(from) == first_host_of_part(to) || ports_between(from, to) != 0) return;
  throw ValueError(
      fmt::format("{} is unreachable from {}{}", describe_host(to), describe_host(from), in_file()),
      servers.gpus > 1
          ? "no GPU forwards for another, so keep to a server or a rail, or link the rails"
          : "add a link between their parts of the fabric");
}

void Topology::find_parts() {
  constexpr std::uint32_t kNoPart = ~0U;
  parts_.assign(nodes_.size(), kNoPart);
  first_hosts_.clear();
  const auto fill_from = [&](NodeId start, std::uint32_t part) {
    parts_[start] = part;
    for (std::vector<NodeId> frontier{start}; !frontier.empty();) {
      const NodeId id = frontier.back();
      frontier.pop_back();
      for (const Link& link : nodes_[id].ports) {
        const bool is_later_link = (is_host(id) && &link != nodes_[id].ports.data()) ||
                                   (is_host(link.peer) && link.peer_port > 0);
        if (is_later_link || parts_[link.peer] != kNoPart) continue;
        frontier.push_back(link.peer);
        parts_[link.peer] = part;
      }
    }
  };
  for (HostId host = 0; host < host_count_; ++host) {
    if (nodes_[host].ports.empty())
      throw ValueError(describe_host(host) + " is unreachable: it has no link" + in_file(),
                       "add one");
    if (parts_[host] != kNoPart) continue;
    fill_from(host, static_cast<std::uint32_t>(first_hosts_.size()));
    first_hosts_.push_back(host);
  }
  // A set of switches that no host's first link reaches takes the number of its first switch as its
  // part.
  for (NodeId id = host_count_; id < node_count(); ++id) {
    if (parts_[id] == kNoPart) fill_from(id, id);
  }
  // Routes identify a host by its switch. So two hosts can be linked directly only if they are the
  // whole fabric.
  for (HostId host = 0; host < host_count_ && part_count() > 1; ++host) {
    if (is_host(link({host, 0}).peer)) check_path(0, parts_[host] == 0 ? first_hosts_[1] : host);
  }
}

void Topology::check_link_count(std::int64_t links) { kLinkLimit.check(links); }

void Topology::check_switch_count(std::int64_t switches) { kSwitchLimit.check(switches); }

}  // namespace weft
