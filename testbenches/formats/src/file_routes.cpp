// The routing engine that follows a subnet manager's forwarding tables.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/detail/routes.hpp>
#include <weft/fabric/detail/topology_text.hpp>
#include <weft/fabric/route_engine.hpp>

#include "forwarding_tables.hpp"
#include "host_identities.hpp"

namespace weft {
namespace {

const PathParameter kRoutesFile =
    declare("fabric.routes", "",
            "The switches' forwarding tables: OpenSM's opensm-lfts.dump or opensm.fdbs, or the "
            "output of `dump_fts`.")
        .when("fabric.routing_engine", {"file"});

const DefaultRule kStaticForFile("switch.routing.policy", {"fabric.routing_engine", {"file"}},
                                 "static");

/// A table has a line of about 80 B for each LID.
constexpr LineReader::Bounds kTableFileBounds{/*file_mebibytes=*/4000};

const char* const kSameFabric = "dump the tables and the topology of one fabric, at one time";

/// Turns a subnet manager's forwarding tables into Weft's route tables, and checks that every route
/// reaches its host. A host's LID is taken from the table of its own switch, so the topology need
/// not give LIDs.
class TableFollower {
 public:
  TableFollower(const Topology& topology, std::vector<ForwardingTable> tables, std::string path)
      : topology_(topology),
        tables_(std::move(tables)),
        path_(std::move(path)),
        identities_(topology) {
    match_switches();
    find_subnets();
    find_addresses();
  }

  std::vector<RouteTable> routes() {
    RouteTableBuilder builder({topology_, unaddressed_, /*needs_fixed_ports=*/true});
    for (std::uint32_t edge = 0; edge < builder.edges().size(); ++edge) route_edge(builder, edge);
    for (const SwitchIndex index : entries_) builder.tables()[index].has_senders = true;
    return std::move(builder.tables());
  }

  const Findings& findings() const { return findings_; }

 private:
  struct Address {
    std::size_t lid;
    SwitchIndex last_switch;
  };

  NodeId node_of(SwitchIndex index) const { return topology_.host_count() + index; }
  SwitchIndex index_of(NodeId node) const { return node - topology_.host_count(); }

  std::string name_of(NodeId id) const { return name_and_label(topology_.node(id)); }

  const ForwardingTable& table_at(SwitchIndex index) const {
    if (table_of_[index] != nullptr) return *table_of_[index];
    throw InputError({path_}, "the file has no table for " + name_of(node_of(index)), kSameFabric);
  }

  [[noreturn]] void refuse(SwitchIndex at, const std::string& cause) const {
    throw InputError({path_, table_at(at).line}, cause, kSameFabric);
  }

  /// Finds each switch's table by GUID. If the topology has no GUIDs, as an ibsim file may not, the
  /// description is used.
  void match_switches() {
    std::map<std::uint64_t, const ForwardingTable*> by_guid;
    std::map<std::string, const ForwardingTable*> by_name;
    for (const ForwardingTable& table : tables_) {
      by_guid[table.guid] = &table;
      if (!by_name.emplace(table.name, &table).second) by_name[table.name] = nullptr;
    }
    std::set<const ForwardingTable*> used;
    for (SwitchIndex index = 0; index < topology_.switch_count(); ++index) {
      const Topology::Node& node = topology_.node(node_of(index));
      const ForwardingTable* table = node.guid != 0 ? by_guid[node.guid] : by_name[node.label];
      if (table == nullptr && node.guid == 0)  // its label may end in its id
        table = by_name[node.description()];
      table_of_.push_back(node.label.empty() ? nullptr : table);
      if (table_of_.back() != nullptr) used.insert(table);
    }
    if (used.empty()) {
      throw InputError({path_, tables_.front().line},
                       "no table is for a switch of the topology, by GUID or by description",
                       "give the same fabric's ibnetdiscover or iblinkinfo output as fabric.file");
    }
    const auto stray = std::find_if(tables_.begin(), tables_.end(),
                                    [&](const auto& table) { return used.count(&table) == 0; });
    if (stray == tables_.end()) return;
    for (HostId host = 0; host < topology_.host_count(); ++host) {
      if (topology_.node(host).is_router) return;  // the tables may be another subnet's
    }
    findings_.push_back(
        {"warning", "fabric.routes",
         fmt::format("{}: this table is left out, since the topology lacks its switch ({} in all)",
                     Origin{path_, stray->line}.text(),
                     counted(static_cast<std::int64_t>(tables_.size() - used.size()), "table"))});
  }

  /// Groups the switches into subnets. Switches that no links join have separate ranges of LIDs.
  void find_subnets() {
    const SwitchGraph graph = switch_graph(topology_, {});
    constexpr SwitchIndex kNone = ~SwitchIndex{0};
    subnet_of_.assign(graph.size(), kNone);
    for (SwitchIndex first = 0; first < graph.size(); ++first) {
      std::map<int, PortId>& ports = ports_by_number_.emplace_back();
      for (const Neighbour& next : graph[first])
        ports[topology_.link({node_of(first), next.port}).number] = next.port;
      if (subnet_of_[first] != kNone) continue;
      for (const SwitchIndex index : PathsToRoots(graph, {first}).order) subnet_of_[index] = first;
    }
  }

  /// Returns the lowest LID that a switch sends to the host on its port `end`.
  std::size_t lid_beyond(PortRef end) {
    const auto& lowest = table_at(index_of(end.node)).lowest_by_port;
    const Topology::Link& link = topology_.link(end);
    const auto entry = lowest.find(link.number);
    if (entry == lowest.end()) {
      refuse(index_of(end.node), fmt::format("{} sends no LID to {}, which is on its port {}",
                                             name_of(end.node), name_of(link.peer), link.number));
    }
    const ForwardingTable::Destination& comment = entry->second;
    const std::optional<HostId> owner = identities_.find(comment, link.peer);
    if (owner == link.peer) return comment.lid;
    const Origin origin{path_, comment.line};
    const std::string cause =
        fmt::format("{} sends LID {:#06x}, of {}, by port {}, which leads to {}", name_of(end.node),
                    comment.lid, owner ? name_of(*owner) : excerpt(comment.name), link.number,
                    name_of(link.peer));
    if (owner) throw InputError(origin, cause, kSameFabric);
    unknown_hosts_.push_back(origin.text() + ": " + cause + "; that host takes the LID's routes");
    return comment.lid;
  }

  /// Finds each host's LID in each subnet. A host with several ports there is addressed at the
  /// first.
  void find_addresses() {
    std::set<HostId> with_spares;
    for (HostId host = 0; host < topology_.host_count(); ++host) {
      std::map<SwitchIndex, Address>& own = addresses_.emplace_back();
      for (PortRef end{host, 0}; end.port < topology_.used_ports(host); ++end.port) {
        const PortRef last_hop = topology_.far_end(end);
        if (topology_.is_host(last_hop.node)) continue;
        const SwitchIndex index = index_of(last_hop.node);
        entries_.insert(index);
        if (own.count(subnet_of_[index]) != 0) {
          unaddressed_.insert(end);
          with_spares.insert(host);
        } else {
          own[subnet_of_[index]] = {lid_beyond(last_hop), index};
        }
      }
    }
    if (!unknown_hosts_.empty()) {
      findings_.push_back(
          {"warning", "fabric.routes",
           fmt::format("{} ({} in all)", unknown_hosts_.front(),
                       counted(static_cast<std::int64_t>(unknown_hosts_.size()), "host"))});
    }
    if (with_spares.empty()) return;
    findings_.push_back(
        {"warning", "fabric.routes",
         counted(static_cast<std::int64_t>(with_spares.size()), "host has", "hosts have") +
             " several ports in one subnet, and packets go to the LID of the first"});
  }

  void route_edge(RouteTableBuilder& builder, std::uint32_t edge) {
    const std::vector<HostId>& hosts = builder.edges()[edge].hosts;
    std::vector<std::vector<PortId>> ports_by_host;
    ports_by_host.reserve(hosts.size());
    for (const HostId host : hosts) ports_by_host.push_back(ports_to(host));
    for (SwitchIndex index = 0; index < table_of_.size(); ++index) {
      std::set<PortId> group;
      for (const std::vector<PortId>& ports : ports_by_host) group.insert(ports[index]);
      group.erase(kNoPort);
      if (group.empty()) continue;
      builder.set_way(index, edge, {group.begin(), group.end()});
      for (std::size_t i = 0; i < hosts.size(); ++i) {
        if (ports_by_host[i][index] != kNoPort)
          builder.tables()[index].fixed_port[hosts[i]] = ports_by_host[i][index];
      }
    }
  }

  /// Returns each switch's port towards a host. That is kNoPort at the host's own switch, and at a
  /// switch that no route to the host crosses.
  std::vector<PortId> ports_to(HostId host) const {
    std::vector<PortId> ports(table_of_.size(), kNoPort);
    std::vector<SwitchIndex> reached_from(table_of_.size());
    for (const SwitchIndex start : entries_) {
      const auto address = addresses_[host].find(subnet_of_[start]);
      if (address == addresses_[host].end()) continue;
      const auto [lid, last_switch] = address->second;
      SwitchIndex at = start;
      bool has_moved = false;
      for (; at != last_switch && ports[at] == kNoPort; has_moved = true) {
        reached_from[at] = start;
        ports[at] = next_port(at, host, lid);
        at = index_of(topology_.link({node_of(at), ports[at]}).peer);
      }
      if (has_moved && at != last_switch && reached_from[at] == start)
        refuse_route(at, host, lid, "round a circle that returns to it");
    }
    return ports;
  }

  /// Returns a switch's port for a LID. The switch must not be the host's own.
  PortId next_port(SwitchIndex at, HostId host, std::size_t lid) const {
    const int number = table_at(at).port_to(lid);
    if (number == ForwardingTable::kNoEntry) refuse_route(at, host, lid, "by no port");
    const auto port = ports_by_number_[at].find(number);
    if (port == ports_by_number_[at].end())
      refuse_route(at, host, lid, fmt::format("by port {}, which leads to no switch", number));
    return port->second;
  }

  [[noreturn]] void refuse_route(SwitchIndex at, HostId host, std::size_t lid,
                                 const std::string& how) const {
    refuse(at, fmt::format("{} sends LID {:#06x}, of {}, {}", name_of(node_of(at)), lid,
                           name_of(host), how));
  }

  const Topology& topology_;
  std::vector<ForwardingTable> tables_;
  std::string path_;
  HostIdentities identities_;
  Findings findings_;
  // A warning for each host that its switch's table names differently.
  std::vector<std::string> unknown_hosts_;
  std::vector<std::map<SwitchIndex, Address>> addresses_;  ///< by host, and then by subnet
  DownLinks unaddressed_;                                  ///< hosts' ports that only send
  std::set<SwitchIndex> entries_;                          ///< the switches that hosts send to

  // By switch.
  std::vector<const ForwardingTable*> table_of_;
  std::vector<SwitchIndex> subnet_of_;                  ///< a subnet is named by its first switch
  std::vector<std::map<int, PortId>> ports_by_number_;  ///< only the ports that lead to switches
};

/// True if routes must be recomputed for these failed links. A host's only link does not count,
/// since no route can avoid it.
bool needs_new_routes(const Topology& topology, const DownLinks& down) {
  const auto is_lone = [&](NodeId node) {
    return topology.is_host(node) && topology.used_ports(node) == 1;
  };
  return std::any_of(down.begin(), down.end(), [&](PortRef end) {
    return !is_lone(end.node) && !is_lone(topology.link(end).peer);
  });
}

RouteEngine follow_file(const Settings& settings, const Topology& topology) {
  const std::string path = settings.get(kRoutesFile);
  try {
    TableFollower follower(topology, read_forwarding_tables({path, kTableFileBounds}), path);
    const auto tables = std::make_shared<const std::vector<RouteTable>>(follower.routes());
    RouteEngine engine{
        [tables](const RouteContext& context) {
          return needs_new_routes(context.topology, context.down)
                     ? compute_routes(context.topology, true, context.down)
                     : *tables;
        },
        follower.findings(),
        "use OpenSM's ftree or updn; the lanes by which lash or torus-2QoS avoid it are not in "
        "the tables",
        /*leaves_no_choice=*/true};
    engine.describe_failure = [](const Topology& fabric, const DownLinks& down) {
      return needs_new_routes(fabric, down)
                 ? "Weft's own static routes take the place of all the file's"
                 : "";
    };
    return engine;
  } catch (const ValueError& error) {
    throw settings.error(kRoutesFile, error);
  }
}

const RouteEngines::Shipped kFileRoutes("file", follow_file);

}  // namespace
}  // namespace weft
