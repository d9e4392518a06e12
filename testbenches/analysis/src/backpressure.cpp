#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/analysis/detail/backpressure.hpp>
#include <weft/analysis/detail/fabric_report.hpp>
#include <weft/base/detail/text.hpp>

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
      // A port whose credit round trip is too long has no queue to blame. Blame that goes round a
      // cycle has no origin.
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

}  // namespace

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
