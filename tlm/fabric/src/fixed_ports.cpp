#include "fixed_ports.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace weft {

FixedPortChooser::FixedPortChooser(const SwitchGraph& graph, std::vector<int> tiers)
    : graph_(graph), tiers_(std::move(tiers)), nodes_(graph.size()) {
  for (SwitchIndex index = 0; index < graph.size(); ++index)
    nodes_[index].links.resize(graph[index].size());
}

void FixedPortChooser::route(const std::vector<HostId>& hosts, const PathsToRoots& from_edge,
                             std::vector<RouteTable>& tables) {
  for (Node& node : nodes_) node.meetings.clear();
  std::size_t i = 0;
  for (; i < from_edge.order.size() && from_edge.distance[from_edge.order[i]] == 0; ++i) {
    for (std::size_t place = 0; place < hosts.size(); ++place)
      lay_trunk(from_edge.order[i], hosts[place], place, from_edge, tables);
  }
  options_.resize(hosts.size());
  for (; i < from_edge.order.size(); ++i) {
    find_options(from_edge.order[i], from_edge);
    choose(from_edge.order[i], hosts, tables[from_edge.order[i]]);
  }
}

void FixedPortChooser::lay_trunk(SwitchIndex root, HostId host, std::size_t place,
                                 const PathsToRoots& from_edge, std::vector<RouteTable>& tables) {
  for (SwitchIndex index = root;;) {
    Node& node = nodes_[index];

    const auto use = [&](std::size_t i) {
      return std::pair(node.links[i].trunks, nodes_[graph_[index][i].index].trunks);
    };
    std::optional<std::size_t> best;
    for (std::size_t i = 0; i < node.links.size(); ++i) {
      const Neighbour& next = graph_[index][i];
      const bool climbs = tiers_[next.index] > tiers_[index] &&
                          from_edge.leads(next.index, {index, 0, 0, next.cost});
      if (climbs && (!best || use(i) < use(*best))) best = i;
    }
    if (!best) return;
    const Neighbour& above = graph_[index][*best];
    ++node.links[*best].trunks;
    ++nodes_[above.index].trunks;
    nodes_[above.index].meetings.push_back({place, from_edge.distance[above.index]});
    tables[above.index].fixed_port[host] = above.peer_port;
    index = above.index;
  }
}

void FixedPortChooser::find_options(SwitchIndex index, const PathsToRoots& from_edge) {
  paths_.clear();
  for (Options& options : options_) {
    options.is_on_trunk = false;
    options.distance = 0;
  }
  for (const Meeting& own : nodes_[index].meetings) options_[own.host].is_on_trunk = true;
  for (std::size_t link = 0; link < graph_[index].size(); ++link) {
    if (!from_edge.leads(index, graph_[index][link])) continue;
    paths_.push_back(link);
    for (const Meeting& meeting : nodes_[graph_[index][link].index].meetings) {
      Options& options = options_[meeting.host];
      if (meeting.distance < options.distance) continue;
      if (std::exchange(options.distance, meeting.distance) < meeting.distance)
        options.links.clear();
      options.links.push_back(link);
    }
  }
}

void FixedPortChooser::choose(SwitchIndex index, const std::vector<HostId>& hosts,
                              RouteTable& table) {
  Node& node = nodes_[index];
  const auto least_used = [&](const std::vector<std::size_t>& links, int Link::*count) {
    return *std::min_element(links.begin(), links.end(), [&](std::size_t a, std::size_t b) {
      return node.links[a].*count < node.links[b].*count;
    });
  };
  // A round robin over the links finds the least used one without scanning them all for each host.
  int min_spares = node.links[least_used(paths_, &Link::spares)].spares;
  std::size_t turn = 0;
  const auto next_spare = [&] {
    while (node.links[paths_[turn]].spares != min_spares) {
      if (++turn < paths_.size()) continue;
      turn = 0;
      ++min_spares;
    }
    return paths_[turn];
  };
  for (std::size_t place = 0; place < hosts.size(); ++place) {
    const Options& options = options_[place];
    if (options.is_on_trunk) continue;
    const bool meets = options.distance > 0;
    const std::size_t link = meets ? least_used(options.links, &Link::branches) : next_spare();
    ++(meets ? node.links[link].branches : node.links[link].spares);
    table.fixed_port[hosts[place]] = graph_[index][link].port;
    if (meets) node.meetings.push_back({place, options.distance});
  }
}

}  // namespace weft
