#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/analysis/detail/backpressure.hpp>
#include <weft/analysis/detail/fabric_report.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/route_loops.hpp>

namespace weft {
namespace {

constexpr std::size_t kMaxVictimsNamed = 3;

/// The blocked ports whose blame leads back to one origin.
struct Spread {
  std::set<PortRef> ports;
  Picoseconds waited_ps = 0;
  std::int64_t hops = 0;
};

const Blockage& blockage_at(const NetworkSnapshot& network, PortRef end) {
  return network.port(end).counters.blockage;
}

std::map<PortRef, Spread> find_spreads(const NetworkSnapshot& network, Picoseconds min_wait_ps) {
  const Topology& topology = network.plan.topology;
  const auto waited_ps = [&](PortRef end) {
    return blockage_at(network, end).time.elapsed(network.now);
  };
  std::map<PortRef, Spread> spreads;
  network.for_each_port([&](PortRef start, const PortCounters& /*counters*/) {
    std::set<PortRef> passed;
    PortRef origin = start;
    while (waited_ps(origin) >= min_wait_ps && !topology.is_host(topology.link(origin).peer)) {
      const PortRef far = topology.far_end(origin);
      const auto blamed = network.port(far).blamed_output;
      // A port whose credit loop is too long has no queue to blame. Blame that goes round a cycle
      // has no origin.
      if (!blamed || !passed.insert(origin).second) return;
      origin = {far.node, *blamed};
    }
    if (origin == start) return;
    Spread& spread = spreads[origin];
    spread.ports.insert(start);
    spread.waited_ps += waited_ps(start);
    spread.hops = std::max(spread.hops, static_cast<std::int64_t>(passed.size()));
  });
  return spreads;
}

std::vector<std::uint64_t> ports_blocked_since(const NetworkSnapshot& network,
                                               Picoseconds since_ps) {
  std::vector<std::uint64_t> blocked;
  network.for_each_port([&](PortRef end, const PortCounters& counters) {
    const Blockage& blockage = counters.blockage;
    if (blockage.lasting != 0 && blockage.lasting_since_ps <= since_ps)
      blocked.push_back(vertex_of(end));
  });
  return blocked;
}

/// Returns a cycle of ports that each wait for the next, or nothing. `blocked` must be sorted.
std::vector<PortRef> cycle_of_waits(const NetworkSnapshot& network,
                                    const std::vector<std::uint64_t>& blocked) {
  const Topology& topology = network.plan.topology;
  const auto awaited_by = [&](std::uint64_t from) {
    const PortRef far = topology.far_end(port_of(from));
    std::vector<std::uint64_t> awaited;
    if (topology.is_host(far.node)) return awaited;
    for (const PortId output : network.port(far).awaited_outputs) {
      const std::uint64_t vertex = vertex_of({far.node, output});
      if (std::binary_search(blocked.begin(), blocked.end(), vertex)) awaited.push_back(vertex);
    }
    return awaited;
  };
  std::vector<PortRef> cycle;
  for (const std::uint64_t vertex : find_cycle(blocked, awaited_by))
    cycle.push_back(port_of(vertex));
  return cycle;
}

}  // namespace

Finding describe_stall(const NetworkSnapshot& network) {
  const Topology& topology = network.plan.topology;
  const std::vector<std::uint64_t> blocked = ports_blocked_since(network, kNever);
  const std::vector<PortRef> cycle = cycle_of_waits(network, blocked);
  const std::string waits = fmt::format("nothing moves: {} wait for {}",
                                        counted(static_cast<std::int64_t>(blocked.size()), "port"),
                                        network.plan.link.by_flow_control("credits", "a resume"));
  if (cycle.empty())
    return {"stall", blocked.empty() ? "" : topology.describe_port(port_of(blocked.back())), waits};
  return {"stall", topology.describe_port(cycle.front()),
          fmt::format("{}, behind a cycle of {}, each waiting for the next: {}", waits,
                      cycle.size(), describe_cycle(topology, cycle))};
}

std::optional<Finding> warn_of_deadlock(const NetworkSnapshot& network, Picoseconds since_ps) {
  const std::vector<PortRef> cycle =
      cycle_of_waits(network, ports_blocked_since(network, since_ps));
  if (cycle.empty()) return std::nullopt;
  const Topology& topology = network.plan.topology;
  return Finding{
      "warning", topology.describe_port(cycle.front()),
      fmt::format(
          "these ports look deadlocked, having waited for each other since {} or before: {}",
          format_duration(since_ps), describe_cycle(topology, cycle))};
}

std::optional<Finding> describe_backpressure(
    const NetworkSnapshot& network, const std::vector<Flow>& slow_flows,
    const std::function<std::vector<PortRef>(const Flow&)>& path_of,
    const std::function<std::string(SourceId)>& source_name, Picoseconds start_ps) {
  const Topology& topology = network.plan.topology;
  const Picoseconds longest_ps = longest_blockage_ps(network);
  if (longest_ps <= (network.now - start_ps) / 100) return std::nullopt;
  const Picoseconds min_wait_ps = longest_ps / 10 + 1;
  const auto spreads = find_spreads(network, min_wait_ps);
  if (spreads.empty()) return std::nullopt;
  const auto worst = std::max_element(
      spreads.begin(), spreads.end(),
      [](const auto& a, const auto& b) { return a.second.waited_ps < b.second.waited_ps; });
  const PortRef origin = worst->first;
  const Spread& spread = worst->second;

  std::vector<std::string> victims;
  for (const Flow& flow : slow_flows) {
    const std::vector<PortRef> path = path_of(flow);
    const LinkConfig& link = network.plan.link;
    const auto lanes = static_cast<LaneMask>((lane_bit(link.lanes_a_priority) - 1)
                                             << link.qos.lane_of[*flow.message.priority]);
    const bool is_caught = std::any_of(path.begin(), path.end(), [&](PortRef end) {
      return spread.ports.count(end) != 0 && (blockage_at(network, end).ever & lanes) != 0;
    });
    if (!is_caught || std::count(path.begin(), path.end(), origin) != 0) continue;
    victims.push_back(fmt::format("flow {} ({}, host{} to {})", flow.id,
                                  source_name(flow.message.group), flow.message.source,
                                  name_of_destination(flow.message.destination)));
  }
  const std::size_t named = std::min(victims.size(), kMaxVictimsNamed);
  const std::string others =
      victims.size() > named ? fmt::format(" and at least {} more", victims.size() - named) : "";
  victims.resize(named);
  const bool was_held = blockage_at(network, origin).time.elapsed(network.now) >= min_wait_ps;
  return Finding{
      "backpressure", topology.describe_port(origin),
      fmt::format(
          "{} began here, {}, and spread to {} up to {} back; {}",
          network.plan.link.by_flow_control("a credit stall", "a pause"),
          was_held ? "where the far end held the port back" : "where more came in than could leave",
          counted(static_cast<std::int64_t>(spread.ports.size()), "port"),
          counted(spread.hops, "hop"),
          victims.empty() ? "it caught none of the slowest flows that go elsewhere"
                          : fmt::format("its victims, which do not use this port, are {}{}",
                                        fmt::join(victims, ", "), others))};
}

}  // namespace weft
