#include <set>

#include <weft/base/settings.hpp>
#include <weft/fabric/route_engine.hpp>

#include "subnet_routes.hpp"

namespace weft {
namespace {

const ChoiceParameter kRoutingEngine =
    declare("fabric.routing_engine", "shortest",
            "The algorithm that computes the switches' route tables. `shortest` allows all "
            "shortest paths. `dimension_order` goes along x, then y, then z of a mesh or a torus. "
            "`file` reads the tables of a subnet manager.")
        .one_from(RouteEngines::names)
        .unless("fabric.topology", {"direct"});

constexpr std::int64_t kMaxTableEntries = std::int64_t{1} << 29;

/// Returns the switch ports that lead to a host. Links that are down are left out, unless all the
/// host's links are down.
std::vector<PortRef> ports_to_host(const Topology& topology, HostId host, const DownLinks& down) {
  std::vector<PortRef> all;
  std::vector<PortRef> working;
  for (PortRef end{host, 0}; end.port < topology.used_ports(host); ++end.port) {
    if (topology.is_host(topology.link(end).peer)) continue;
    all.push_back(topology.far_end(end));
    if (down.count(end) == 0) working.push_back(all.back());
  }
  return working.empty() ? all : working;
}

}  // namespace

RouteEngine route_engine_in(const Settings& settings, const Topology& topology) {
  const auto engine_for = [&](const Topology& subnet) {
    return RouteEngines::find(settings.get(kRoutingEngine))(settings, subnet);
  };
  return topology.subnet_count == 1 ? engine_for(topology)
                                    : route_between_subnets(topology, engine_for);
}

RouteTableBuilder::RouteTableBuilder(const RouteContext& context)
    : tables_(context.topology.switch_count()), known_groups_(tables_.size()) {
  attach_hosts(context);
  const std::size_t fixed_entries = context.needs_fixed_ports ? context.topology.host_count() : 0;
  if ((2 * edges_.size() + fixed_entries) * tables_.size() > kMaxTableEntries) {
    const bool would_fit_unfixed = 2 * edges_.size() * tables_.size() <= kMaxTableEntries;
    throw ValueError(
        "the route tables would pass the limit of 1 GiB",
        would_fit_unfixed ? "use ecmp routing, or a smaller fabric" : "use a smaller fabric");
  }
  for (RouteTable& table : tables_) {
    table.groups.emplace_back();  // the empty group, for unreachable edges
    table.way_to_edge.resize(edges_.size());
    table.fixed_port.resize(fixed_entries);
    for (const auto& [host, ports] : table.own_hosts) {
      if (context.needs_fixed_ports) table.fixed_port[host] = ports.front();
    }
  }
}

void RouteTableBuilder::set_way(SwitchIndex from, std::uint32_t edge, const PortGroup& ports) {
  RouteTable& table = tables_[from];
  table.way_to_edge[edge] = way_by(from, ports);
  if (table.fixed_port.empty() || ports.empty()) return;
  for (const HostId host : edges_[edge].hosts) table.fixed_port[host] = ports[host % ports.size()];
}

RouteTable::Way RouteTableBuilder::way_by(SwitchIndex from, const PortGroup& ports) {
  std::vector<PortGroup>& groups = tables_[from].groups;
  const auto [entry, is_new] =
      known_groups_[from].try_emplace(ports, static_cast<std::uint16_t>(groups.size()));
  if (is_new) groups.push_back(ports);
  return {entry->second, ports.size() == 1 ? ports.front() : RouteTable::kNoSolePort};
}

/// Fills in the host attachments, and each table's own hosts.
void RouteTableBuilder::attach_hosts(const RouteContext& context) {
  const Topology& topology = context.topology;
  const auto attachments = std::make_shared<std::vector<HostAttachment>>();
  std::map<std::vector<SwitchIndex>, std::uint32_t> shared_edges;
  for (HostId host = 0; host < topology.host_count(); ++host) {
    const std::vector<PortRef> ends = ports_to_host(topology, host, context.down);
    std::set<SwitchIndex> sorted;
    for (const PortRef end : ends) {
      const SwitchIndex index = *sorted.insert(end.node - topology.host_count()).first;
      if (ends.size() > 1) tables_[index].own_hosts[host].push_back(end.port);
    }
    const std::vector<SwitchIndex> switches(sorted.begin(), sorted.end());
    std::uint32_t& edge =
        ends.size() == 1 ? tables_[switches.front()].own_edge
                         : shared_edges.try_emplace(switches, RouteTable::kNotAnEdge).first->second;
    if (edge == RouteTable::kNotAnEdge) {
      edge = static_cast<std::uint32_t>(edges_.size());
      edges_.push_back({switches});
    }
    const PortRef first = ends.empty() ? PortRef{host, 0} : ends.front();
    attachments->push_back({edge, first.port, topology.node(first.node).group});
    edges_[edge].hosts.push_back(host);
  }
  for (RouteTable& table : tables_) table.attachments = attachments;
}

}  // namespace weft
