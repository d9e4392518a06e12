#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include <weft/base/text.hpp>
#include <weft/fabric/route_loops.hpp>
#include <weft/harness/backpressure.hpp>
#include <weft/harness/fabric_report.hpp>

namespace weft {
namespace {

constexpr std::size_t kMostVictimsNamed = 3;

/// The ports whose waiting goes back to one origin.
struct Spread {
  std::set<PortRef> ports;
  Picoseconds waited_ps = 0;
  std::int64_t hops = 0;
};

std::map<PortRef, Spread> find_spreads(const Fabric& fabric, Picoseconds least_wait_ps,
                                       Picoseconds now) {
  const Topology& topology = fabric.plan().topology;
  const auto waited_ps = [&](PortRef end) {
    return fabric.device(end.node).port(end.port).counters().waiting.elapsed(now);
  };
  std::map<PortRef, Spread> spreads;
  for_each_port(fabric, [&](NodeId node, PortId id, const Port& /*port*/) {
    const PortRef start{node, id};
    if (waited_ps(start) < least_wait_ps) return;
    std::set<PortRef> passed;
    PortRef origin = start;
    while (waited_ps(origin) >= least_wait_ps && passed.insert(origin).second) {
      const PortRef far = topology.far_end(origin);
      if (topology.is_host(far.node)) break;
      const auto blamed = fabric.switch_at(far.node).output_blamed_by(far.port);
      if (!blamed) return;  // no queue explains it, as when the credit loop is too long
      origin = {far.node, *blamed};
    }
    if (origin == start) return;
    Spread& spread = spreads[origin];
    spread.ports.insert(start);
    spread.waited_ps += waited_ps(start);
    spread.hops =
        std::max(spread.hops, static_cast<std::int64_t>(passed.size() - passed.count(origin)));
  });
  return spreads;
}

}  // namespace

Finding describe_stall(const Fabric& fabric) {
  const Topology& topology = fabric.plan().topology;
  std::vector<std::uint64_t> waiting;
  for_each_port(fabric, [&](NodeId node, PortId id, const Port& port) {
    if (port.counters().waiting.running()) waiting.push_back(vertex_of({node, id}));
  });
  std::vector<PortRef> cycle;
  for (const std::uint64_t vertex : find_cycle(waiting, [&](std::uint64_t from) {
         const PortRef far = topology.far_end(port_of(from));
         std::vector<std::uint64_t> awaited;
         if (topology.is_host(far.node)) return awaited;
         for (const PortId output : fabric.switch_at(far.node).outputs_holding(far.port))
           awaited.push_back(vertex_of({far.node, output}));
         return awaited;
       })) {
    cycle.push_back(port_of(vertex));
  }
  const std::string waits = fmt::format("nothing moves: {} wait for {}",
                                        counted(static_cast<std::int64_t>(waiting.size()), "port"),
                                        fabric.plan().link.uses_credits() ? "credits" : "a resume");
  if (cycle.empty())
    return {"stall", waiting.empty() ? "" : topology.describe_port(port_of(waiting.back())), waits};
  return {"stall", topology.describe_port(cycle.front()),
          fmt::format("{}, behind a cycle of {}, each waiting for the next: {}", waits,
                      cycle.size(), describe_cycle(topology, cycle))};
}

std::optional<Finding> describe_backpressure(
    const Fabric& fabric, const std::vector<Flow>& slow_flows,
    const std::function<std::string(std::uint16_t)>& source_name, Picoseconds start_ps,
    Picoseconds end_ps) {
  const Topology& topology = fabric.plan().topology;
  const auto spreads = find_spreads(fabric, (end_ps - start_ps) / 20 + 1, end_ps);
  if (spreads.empty()) return std::nullopt;
  const auto worst = std::max_element(
      spreads.begin(), spreads.end(),
      [](const auto& a, const auto& b) { return a.second.waited_ps < b.second.waited_ps; });
  const PortRef origin = worst->first;
  const Spread& spread = worst->second;

  std::vector<std::string> victims;
  for (const Flow& flow : slow_flows) {
    const std::vector<PortRef> path = fabric.path_of(flow);
    const bool is_caught = std::any_of(path.begin(), path.end(),
                                       [&](PortRef end) { return spread.ports.count(end) != 0; });
    if (!is_caught || std::count(path.begin(), path.end(), origin) != 0) continue;
    victims.push_back(fmt::format("flow {} ({}, host{} to host{})", flow.id,
                                  source_name(flow.message.group), flow.message.source,
                                  flow.message.destination));
  }
  const std::size_t named = std::min(victims.size(), kMostVictimsNamed);
  const std::string others =
      victims.size() > named ? fmt::format(" and at least {} more", victims.size() - named) : "";
  victims.resize(named);
  const bool was_held =
      fabric.device(origin.node).port(origin.port).counters().waiting.elapsed(end_ps) >
      (end_ps - start_ps) / 20;
  return Finding{
      "backpressure", topology.describe_port(origin),
      fmt::format(
          "{} began here, {}, and spread to {} up to {} back; {}",
          fabric.plan().link.uses_credits() ? "a credit stall" : "a pause",
          was_held ? "where the far end held the port back" : "where more came in than could leave",
          counted(static_cast<std::int64_t>(spread.ports.size()), "port"),
          counted(spread.hops, "hop"),
          victims.empty() ? "it caught none of the slowest flows that go elsewhere"
                          : fmt::format("its victims, which do not use this port, are {}{}",
                                        fmt::join(victims, ", "), others))};
}

}  // namespace weft
