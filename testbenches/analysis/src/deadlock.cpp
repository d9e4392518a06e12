#include <algorithm>

#include <fmt/format.h>

#include <weft/analysis/detail/deadlock.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/route_loops.hpp>

namespace weft {
namespace {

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

}  // namespace weft
