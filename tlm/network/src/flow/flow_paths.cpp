#include "flow_paths.hpp"

#include <algorithm>

#include <weft/hca/port_reach.hpp>

namespace weft {
namespace {

/// A path counts as slow if it has less than this share of the mean rate.
constexpr double kEvenShare = 0.95;

}  // namespace

void FlowPaths::follow_routes(Picoseconds now) {
  routes_ = Rerouter(plan_).routes_at(now);
  model_.follow(*routes_);
  avoided_ = links_down(plan_.faults, plan_.topology, now, true);
  regroup();
}

void FlowPaths::follow_links(Picoseconds now) {
  down_ = links_down(plan_.faults, plan_.topology, now, false);
  regroup();
}

void FlowPaths::regroup() {
  branches_.clear();
  resources_.regroup(avoided_);
}

/// The flow follows a single path for as long as each switch's choice can be predicted. From there
/// on, the flow is spread over all paths.
const std::vector<FlowPaths::Crossing>& FlowPaths::crossings(const Packet& header,
                                                             bool keeps_order) {
  const Topology& topology = plan_.topology;
  const HcaConfig& adapter = plan_.hca_config(header.source);
  const PortMask usable = ports_to(header.source, header.destination);
  if (usable == 0) return crossings_ = {{resources_.nowhere(), 1}};
  crossings_.clear();
  if (!keeps_order && adapter.reliability.spreads_packets && without_lowest(usable) != 0) {
    PortGroup ports;
    for (PortMask rest = usable; rest != 0; rest = without_lowest(rest))
      ports.push_back(lowest_lane(rest));
    spread(branches_among(header.source, ports), header);
    return crossings_;
  }
  const bool varies_entropy = !keeps_order && !adapter.keeps_path;
  PortRef end{header.source,
              pinned_port(header.entropy, topology.used_ports(header.source), usable)};
  for (pin(end); (end.node = topology.link(end).peer) != header.destination; pin(end)) {
    const PortGroup& group = model_.routes_of(end.node).group_to(header.destination);
    const bool is_sprayed = varies_entropy && group.size() > 1 &&
                            !plan_.switch_config(end.node).routing.traits.uses_fixed_ports;
    const std::optional<PortId> port = is_sprayed ? std::nullopt : model_.predict(end.node, header);
    if (!port) {
      spread(branches_to(end.node, header.destination), header);
      break;
    }
    end.port = *port;
  }
  return crossings_;
}

/// The ports by which a host can reach a destination. A host's only link is used even while it is
/// down, so that the flow goes on when the link returns.
PortMask FlowPaths::ports_to(HostId host, HostId destination) const {
  const Topology& topology = plan_.topology;
  PortMask ports = topology.ports_between(host, destination);
  for (PortRef end{host}; end.port < topology.used_ports(host); ++end.port) {
    const NodeId peer = topology.link(end).peer;
    const bool is_broken =
        (topology.used_ports(host) > 1 && down_.count(end) != 0) ||
        (!topology.is_host(peer) && !model_.routes_of(peer).reaches(destination));
    if (is_broken) ports = without(ports, port_bit(end.port));
  }
  return ports;
}

/// Puts the whole flow on one link. It also loads the link's trunk, because the flows that are
/// spread over the trunk lose that capacity.
void FlowPaths::pin(PortRef end) {
  crossings_.push_back({resources_.link(end), 1});
  if (resources_.trunk(end) != resources_.link(end))
    crossings_.push_back({resources_.trunk(end), 1});
}

// Spreading.

void FlowPaths::spread(const Branches& branches, const Packet& header) {
  onward_rates_.clear();
  follow(branches, 1, header);
  while (!next_.empty()) {
    reached_.swap(next_);
    next_.clear();
    for (const auto [node, share] : reached_)
      follow(branches_to(node, header.destination), share, header);
  }
}

/// Moves a share of the packets one hop further.
void FlowPaths::follow(const Branches& branches, double share, const Packet& header) {
  const std::vector<double> parts =
      branches.size() > 1 ? shares_among(branches, header) : std::vector<double>();
  for (std::size_t index = 0; index < branches.size(); ++index) {
    const double part = parts.empty() ? share : share * parts[index];
    if (part == 0) continue;
    crossings_.push_back({resources_.trunk(branches[index].first), part});
    const NodeId peer = plan_.topology.link(branches[index].first).peer;
    if (peer == header.destination) continue;
    const auto same = std::find_if(next_.begin(), next_.end(), [&](Arrival other) {
      return resources_.kind_of(other.node) == resources_.kind_of(peer);
    });
    (same == next_.end() ? next_.emplace_back(Arrival{peer, 0}) : *same).share += part;
  }
}

/// Divides a flow among branches, in proportion to the rates of their paths. But every working path
/// gets at least `slow_path_share` of an even share.
std::vector<double> FlowPaths::shares_among(const Branches& branches, const Packet& header) {
  std::vector<double> rates;
  double links = 0;
  double capacity = 0;
  for (const Branch& branch : branches) {
    const double rate = rates.emplace_back(path_rate(branch, header.destination));
    links += rate > 0 ? branch.links : 0;
    capacity += rate * branch.links;
  }
  std::vector<double> shares(branches.size());
  if (capacity == 0) {
    shares.front() = 1;  // every path is dead, so any branch will do
    return shares;
  }
  const double min_share = slow_path_share(branches.front().first, header.source);
  const auto surplus_of = [&](std::size_t index) {
    return std::max(0.0, rates[index] / capacity - min_share / links) * branches[index].links;
  };
  double surplus = 0;
  for (std::size_t index = 0; index < branches.size(); ++index) surplus += surplus_of(index);
  for (std::size_t index = 0; index < branches.size(); ++index) {
    if (rates[index] == 0) continue;
    shares[index] = min_share * branches[index].links / links +
                    (surplus > 0 ? (1 - min_share) * surplus_of(index) / surplus : 0);
    if (!uneven_device_ && rates[index] * links < kEvenShare * capacity)
      uneven_device_ = branches.front().first.node;
  }
  return shares;
}

/// The rate of the slowest link on a path, averaged over the paths that begin with this branch. A
/// last link that all paths share is left out, because it does not distinguish them.
double FlowPaths::path_rate(const Branch& branch, HostId destination) {
  const NodeId peer = plan_.topology.link(branch.first).peer;
  const double own = resources_.capacity(branch.first);
  const bool is_last_but_lone_link = plan_.topology.port_count(destination) == 1 &&
                                     plan_.topology.link({destination, 0}).peer == peer;
  if (peer == destination || is_last_but_lone_link) return own;
  const std::uint32_t kind = resources_.kind_of(peer);
  if (onward_rates_.count(kind) == 0) {
    double capacity = 0;
    double links = 0;
    for (const Branch& next : branches_to(peer, destination)) {
      capacity += next.links * path_rate(next, destination);
      links += next.links;
    }
    onward_rates_[kind] = capacity / links;
  }
  return std::min(own, onward_rates_[kind]);
}

/// How much of an even share a slow path still gets, from 0 to 1. It is 0 at an adapter, which
/// gives each packet to a port that is free. A slow link may form a trunk by itself, whose capacity
/// is not reduced by `usable_share`. Its share is divided by that factor to compensate.
double FlowPaths::slow_path_share(PortRef end, HostId source) const {
  if (plan_.topology.is_host(end.node)) return 0;
  const RoutingTraits& routing = plan_.switch_config(end.node).routing.traits;
  if (routing.reads_loads) return 0;
  if (!routing.keeps_order) return 1;
  return std::min(1.0, plan_.hca_config(source).slow_path_share / resources_.usable_share(end));
}

FlowPaths::Branches FlowPaths::branches_among(NodeId node, const PortGroup& ports) const {
  Branches branches;
  for (const PortId port : ports) {
    const auto same = std::find_if(branches.begin(), branches.end(), [&](const Branch& other) {
      return resources_.trunk(other.first) == resources_.trunk({node, port});
    });
    ++(same == branches.end() ? branches.emplace_back(Branch{{node, port}}) : *same).links;
  }
  return branches;
}

const FlowPaths::Branches& FlowPaths::branches_to(NodeId node, HostId destination) {
  const RouteTable& table = model_.routes_of(node);
  if (const HostAttachment& attachment = (*table.attachments)[destination];
      attachment.edge == table.own_edge) {
    last_hop_.front() = {{node, attachment.port}, 1};
    return last_hop_;
  }
  const PortGroup& group = table.group_to(destination);
  const auto [entry, is_new] = branches_.try_emplace(&group);
  if (is_new) entry->second = branches_among(node, group);
  return entry->second;
}

}  // namespace weft
