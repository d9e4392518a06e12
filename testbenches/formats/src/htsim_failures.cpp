#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/reachability.hpp>
#include <weft/formats/detail/htsim_failures.hpp>
#include <weft/workloads/detail/htsim_matrix.hpp>

namespace weft {
namespace {

/// Returns a switch's first port to each neighbour whose name starts with `kind`.
std::vector<PortRef> ports_to(const Topology& topology, NodeId node, std::string_view kind) {
  std::vector<PortRef> ports;
  for (PortRef end{node, 0}; end.port < topology.node(node).ports.size(); ++end.port) {
    const NodeId peer = topology.link(end).peer;
    if (starts_with(topology.node(peer).name, kind) &&
        (ports.empty() || topology.link(ports.back()).peer != peer))
      ports.push_back(end);
  }
  return ports;
}

/// Returns the link that a failure names. In a bundle of links, htsim fails the first. htsim's
/// link_id is valid only below the number of spines in a pod.
PortRef link_of(const HtsimMatrix::Failure& failure, const Topology& topology) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(failure.origin, cause,
                     "remove the failure, and name its link in a [fault] table");
  };
  if (!starts_with(topology.node(topology.node_count() - 1).name, "core"))
    refuse(
        "htsim's failures are of links to a three-tier fat tree's cores, and this is no such tree");
  const std::vector<PortRef> to_spines = ports_to(topology, topology.link({0, 0}).peer, "spine");
  const std::int64_t spine = topology.link(to_spines.at(0)).peer + failure.spine;
  if (spine >= topology.node_count() ||
      !starts_with(topology.node(static_cast<NodeId>(spine)).name, "spine"))
    refuse(fmt::format("the fabric has no spine{}", failure.spine));
  const std::vector<PortRef> uplinks = ports_to(topology, static_cast<NodeId>(spine), "core");
  const auto numbered = static_cast<std::int64_t>(std::min(uplinks.size(), to_spines.size()));
  if (failure.uplink >= numbered) {
    refuse(
        fmt::format("in this tree, htsim's link_id names a link only from 0 to {}", numbered - 1));
  }
  return uplinks[failure.uplink];
}

}  // namespace

void add_htsim_failures(FabricPlan& plan, const std::vector<NamedSource>& sources) {
  std::vector<Fault> faults;
  for (const NamedSource& named : sources) {
    for (const HtsimMatrix::Failure& failure : htsim_failures_of(*named.source))
      faults.push_back({Fault::Kind::kLinkDown, link_of(failure, plan.topology), 0, kNever});
  }
  if (faults.empty()) return;
  plan.faults.insert(plan.faults.begin(), faults.begin(), faults.end());
  warn_of_unreachable_hosts(plan, {faults.back()});
}

}  // namespace weft
