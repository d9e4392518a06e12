#include "trunks.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include <weft/base/random.hpp>

namespace weft {
namespace {

/// Links with different labels never share a trunk. An adapter that keeps each queue pair on one
/// port can tell its ports apart, and so also their planes.
PortId label_of(const FabricPlan& plan, PortRef end) {
  for (const PortRef each : {end, plan.topology.far_end(end)}) {
    if (!plan.topology.is_host(each.node)) continue;
    const bool is_pooled = plan.hca_config(each.node).reliability.spreads_packets &&
                           each.port < plan.topology.used_ports(each.node);
    return is_pooled ? 0 : static_cast<PortId>(each.port + 1);
  }
  return 0;
}

/// Splits each kind of switch by the kinds of its neighbours and the rates of its links. Returns
/// the new number of kinds.
std::size_t refine(const FabricPlan& plan, const Trunks::CapacityOf& capacity_of,
                   std::vector<std::uint32_t>& kind_of) {
  const Topology& topology = plan.topology;
  std::unordered_map<std::uint64_t, std::uint32_t> kinds;
  std::vector<std::uint32_t> refined = kind_of;
  for (PortRef end{topology.host_count()}; end.node < topology.node_count(); ++end.node) {
    std::uint64_t signature = mix_bits(~std::uint64_t{kind_of[end.node]});
    for (end.port = 0; end.port < topology.port_count(end.node); ++end.port) {
      const std::uint64_t neighbour = kind_of[topology.link(end).peer] + 1;
      if (const std::optional<double> capacity = capacity_of(end)) {
        signature += mix_bits(mix_bits(neighbour << 16 | label_of(plan, end)) +
                              std::hash<double>()(*capacity));
      }
    }
    refined[end.node] =
        kinds.try_emplace(signature, topology.host_count() + kinds.size()).first->second;
  }
  kind_of = std::move(refined);
  return kinds.size();
}

}  // namespace

Trunks::Trunks(const FabricPlan& plan, const CapacityOf& capacity_of)
    : kind_of(plan.topology.node_count(), plan.topology.host_count()) {
  const Topology& topology = plan.topology;
  std::iota(kind_of.begin(), kind_of.begin() + topology.host_count(), 0);
  for (std::size_t before = 0, kinds = 1; kinds > before;)
    before = std::exchange(kinds, refine(plan, capacity_of, kind_of));

  std::map<std::tuple<std::uint32_t, std::uint32_t, PortId, double>, std::vector<PortRef>> trunks;
  for (PortRef end; end.node < topology.node_count(); ++end.node) {
    for (end.port = 0; end.port < topology.port_count(end.node); ++end.port) {
      const NodeId peer = topology.link(end).peer;
      const bool is_lone = topology.port_count(end.node) == 1 || topology.port_count(peer) == 1;
      const bool is_of_host = topology.is_host(end.node) || topology.is_host(peer);
      const std::optional<double> capacity = capacity_of(end);
      if (!capacity || (is_lone && is_of_host)) continue;
      trunks[{kind_of[end.node], kind_of[peer], label_of(plan, end), *capacity}].push_back(end);
    }
  }
  for (auto& entry : trunks) {
    if (entry.second.size() > 1) bundles.push_back(std::move(entry.second));
  }
}

}  // namespace weft
