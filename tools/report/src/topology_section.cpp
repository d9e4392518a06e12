#include "topology_section.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

/// More links than this cannot be told apart, and make the page large.
constexpr std::size_t kMaxLinksDrawn = 800;
constexpr std::size_t kLinksDrawnOfMany = 120;
constexpr std::size_t kPortsListed = 5;

/// The shares of the run in which a port was sending, and in which flow control held it back.
struct PortUse {
  PortRef end;
  double busy = 0;
  double held = 0;
};

/// How many links each device is from the nearest host.
std::vector<int> tiers_of(const Topology& topology) {
  std::vector<int> tiers(topology.node_count(), -1);
  std::deque<NodeId> reached;
  for (HostId host = 0; host < topology.host_count(); ++host) tiers[reached.emplace_back(host)] = 0;
  for (; !reached.empty(); reached.pop_front()) {
    for (const Topology::Link& link : topology.node(reached.front()).ports) {
      if (tiers[link.peer] < 0) tiers[reached.emplace_back(link.peer)] = tiers[reached.front()] + 1;
    }
  }
  for (int& tier : tiers) tier = tier < 0 ? 1 : tier;
  return tiers;
}

/// `uses` must be in descending order of `share`.
void fill(TopologyMap& map, const Topology& topology, const std::vector<PortUse>& uses,
          double PortUse::*share) {
  map.tiers = tiers_of(topology);
  if (topology.grid) map.grid.assign(topology.grid->sizes.begin(), topology.grid->sizes.end());
  map.shares.resize(topology.node_count());
  for (NodeId node = 0; node < topology.node_count(); ++node)
    map.names.push_back(topology.node(node).name);

  const bool is_whole = static_cast<std::size_t>(topology.link_count()) <= kMaxLinksDrawn;
  std::set<PortRef> drawn;
  for (const PortUse& use : uses) {
    map.shares[use.end.node] = std::max(map.shares[use.end.node], use.*share);
    if (!is_whole && (drawn.size() == kLinksDrawnOfMany || use.*share == 0)) continue;
    const PortRef far = topology.far_end(use.end);
    if (drawn.insert(std::min(use.end, far)).second)
      map.links.push_back({use.end.node, far.node, use.*share});
  }
  map.note =
      "A device has the colour of its highest port, and a link that of its higher direction.";
  if (topology.grid) map.note += " Each panel has x across and y down, for one z and plane.";
  if (is_whole) return;
  map.note += fmt::format(" The highest {} of {} are drawn.", drawn.size(),
                          counted(topology.link_count(), "link"));
}

const char* title_of_waits(const LinkConfig& link) {
  if (!link.has_credits) return "Pause time";
  return link.pfc_priorities == 0 ? "Credit waits" : "Credit waits and pause time";
}

}  // namespace

void add_topology(Page& page, const NetworkSnapshot& network, Picoseconds start_ps) {
  const Topology& topology = network.plan.topology;
  const LinkConfig& link = network.plan.link;
  const auto share_of = [&](Picoseconds time) {
    return std::min(1.0, ratio(time, std::max<Picoseconds>(1, network.now - start_ps)));
  };
  std::vector<PortUse> uses;
  network.for_each_port([&](PortRef end, const PortCounters& counters) {
    const Stopwatch& held = link.credited_lanes(topology.link(end).cable) != 0
                                ? counters.blockage.time
                                : counters.paused;
    uses.push_back({end, share_of(counters.busy_ps), share_of(held.elapsed(network.now))});
  });

  page.add_heading("Topology");
  const std::string held = link.by_flow_control("out of credit", "paused");
  TextTable table{
      {"Busiest and most " + held, "sending", held, "longest queue", "ECN marks", "drops"}};
  const bool has_packets = network.plan.has_packets;
  if (!has_packets) table.headings = {"Busiest", "sending"};
  const bool may_trim = has_packets && network.plan.switch_configs.front().trim.has_value();
  if (may_trim) table.headings.emplace_back("trims");
  std::set<PortRef> listed;
  for (const auto share : {&PortUse::busy, &PortUse::held}) {
    std::stable_sort(uses.begin(), uses.end(),
                     [&](const PortUse& a, const PortUse& b) { return a.*share > b.*share; });
    const bool is_load = share == &PortUse::busy;
    if (!is_load && uses.front().held == 0) {
      if (has_packets) page.add_paragraph("No port was ever " + held + ".");
      break;
    }
    TopologyMap map{is_load ? "Load" : title_of_waits(link),
                    "time spent " + (is_load ? "sending" : held), !is_load};
    fill(map, topology, uses, share);
    page.add_map(map);
    for (std::size_t i = 0; i < std::min(kPortsListed, uses.size()) && uses[i].*share > 0; ++i) {
      const PortUse& use = uses[i];
      if (!listed.insert(use.end).second) continue;
      const PortCounters& counters = network.port(use.end).counters;
      table.rows.push_back({topology.describe_port(use.end), fmt::format("{:.1f}%", 100 * use.busy),
                            fmt::format("{:.1f}%", 100 * use.held),
                            format_size(counters.peak_queue_bytes), with_commas(counters.ecn_marks),
                            with_commas(counters.total_drops())});
      if (may_trim) table.rows.back().push_back(with_commas(counters.trims));
      table.rows.back().resize(table.headings.size());
    }
  }
  page.add_table(table);
}

}  // namespace weft
