#include "round_trip.hpp"

#include <algorithm>
#include <map>

#include <weft/base/settings.hpp>

namespace weft {
namespace {

Condition something_follows_round_trip() {
  Condition condition = fabric_is_ultra_ethernet();
  condition.or_anywhere = {congestion_scheme_has(&CongestionTraits::needs_round_trip),
                           {"hca.ack_timeout", {"auto"}},
                           {"switch.ecn.kmin", {"auto"}},
                           {"switch.ecn.kmax", {"auto"}}};
  return condition;
}

const DurationParameter kRoundTrip =
    declare(
        "fabric.round_trip", "auto",
        "The base round-trip time, from which windows, timeouts and queue thresholds are derived. "
        "`auto` is the time of a full packet and its acknowledgement on the slowest path between "
        "the two hosts that are furthest apart. It assumes that every switch stores and forwards.")
        .between("1ns", "10s")
        .or_word("auto")
        .when(something_follows_round_trip());

constexpr Picoseconds kTimeoutFloorPs = 15 * kMicrosecond;
/// The timeout allows for this many full queues, which a round trip in a fat tree can meet.
constexpr int kQueuesInTimeout = 6;
/// One host's window, in round trips. Each host can add that much to a queue that has no limit.
constexpr int kRoundTripsInWindow = 2;
/// If the search would visit more links than this, it starts from only a sample of the edge
/// switches.
constexpr std::int64_t kMaxLinksSearched = 20'000'000;

/// Computes the time of a packet and its acknowledgement over the slowest of the shortest paths.
class RoundTrips {
 public:
  explicit RoundTrips(const FabricPlan& plan)
      : plan_(plan), hosts_(plan.topology.host_count()), graph_(switch_graph(plan.topology, {})) {
    for (SwitchIndex index = 0; index < graph_.size(); ++index) {
      switch_ps_.push_back(2 * plan.switch_latency_ps(hosts_ + index));
      links_ps_.emplace_back();
      for (const Neighbour& next : graph_[index])
        links_ps_.back().push_back(over_link({hosts_ + index, next.port}));
    }
    for (HostId host = 0; host < hosts_; ++host) {
      for (PortRef end{host, 0}; end.port < plan.topology.used_ports(host); ++end.port)
        add_host_link(end);
    }
  }

  Picoseconds longest_ps() const {
    Picoseconds longest_ps = direct_ps_;
    const std::int64_t stride = divide_up(
        static_cast<std::int64_t>(edges_.size()) * plan_.topology.link_count(), kMaxLinksSearched);
    std::int64_t place = 0;
    for (const auto& edge : edges_) {
      if (place++ % stride != 0) continue;
      // In a tree, the switch that is furthest from any other is an end of the longest path.
      const auto [time_ps, far] = furthest_from(edge.first);
      longest_ps = std::max({longest_ps, time_ps, stride > 1 ? furthest_from(far).first : time_ps});
    }
    return longest_ps;
  }

 private:
  /// The round-trip times of the two slowest links from one switch to its hosts.
  struct HostLinks {
    Picoseconds longest_ps = 0;
    Picoseconds second_ps = 0;
  };

  Picoseconds over_link(PortRef end) const {
    const PortConfig port = plan_.port_config(end);
    const Framing& framing = plan_.link.framing;
    return port.max_round_trip_ps() +
           time_to_send(framing.largest_wire_bytes() + framing.frame_bytes(Opcode::kAck) +
                            framing.gap_bytes(),
                        port.cable.rate);
  }

  void add_host_link(PortRef end) {
    const NodeId peer = plan_.topology.link(end).peer;
    Picoseconds time_ps = over_link(end);
    if (plan_.topology.is_host(peer)) {
      direct_ps_ = std::max(direct_ps_, time_ps);
      return;
    }
    HostLinks& links = edges_[peer - hosts_];
    if (time_ps > links.longest_ps) std::swap(time_ps, links.longest_ps);
    links.second_ps = std::max(links.second_ps, time_ps);
  }

  std::pair<Picoseconds, SwitchIndex> furthest_from(SwitchIndex root) const {
    const PathsToRoots paths(graph_, {root});
    std::vector<Picoseconds> times_ps(graph_.size(), kNever);
    for (const SwitchIndex index : paths.order) {
      Picoseconds max_ps = index == root ? edges_.at(root).longest_ps : Picoseconds{0};
      for (std::size_t i = 0; i < graph_[index].size(); ++i) {
        if (paths.leads(index, graph_[index][i]))
          max_ps = std::max(max_ps, times_ps[graph_[index][i].index] + links_ps_[index][i]);
      }
      times_ps[index] = max_ps + switch_ps_[index];
    }
    std::pair<Picoseconds, SwitchIndex> furthest{0, root};
    for (const auto& [index, links] : edges_) {
      if (times_ps[index] == kNever) continue;
      furthest =
          std::max(furthest,
                   {times_ps[index] + (index == root ? links.second_ps : links.longest_ps), index});
    }
    return furthest;
  }

  const FabricPlan& plan_;
  HostId hosts_;
  SwitchGraph graph_;
  std::vector<Picoseconds> switch_ps_;              ///< each switch's latency, counted twice
  std::vector<std::vector<Picoseconds>> links_ps_;  ///< in the order of the graph's neighbours
  std::map<SwitchIndex, HostLinks> edges_;
  Picoseconds direct_ps_ = 0;
};

bool follows_round_trip(const FabricPlan& plan) {
  const auto of_switch = [](const SwitchConfig& config) {
    return config.ecn && config.ecn->follows_ports();
  };
  const auto of_host = [](const HcaConfig& config) { return config.reliability.has_auto_timeout; };
  return std::any_of(plan.switch_configs.begin(), plan.switch_configs.end(), of_switch) ||
         std::any_of(plan.hca_configs.begin(), plan.hca_configs.end(), of_host);
}

/// Returns the longest time that a packet and its acknowledgement can wait in queues. If the queues
/// have no threshold, the windows of all hosts may be ahead of the packet. On a lossy fabric, the
/// switch's memory limits that amount.
Picoseconds longest_waits_ps(const FabricPlan& plan) {
  const Picoseconds round_trip_ps = plan.link.base_round_trip_ps;
  Picoseconds queue_ps = round_trip_ps;
  Picoseconds memory_ps = plan.link.lossless_lanes != 0 ? kNever : Picoseconds{0};
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    const SwitchConfig& config = plan.switch_config(node);
    for (const Topology::Link& link : plan.topology.node(node).ports) {
      if (config.trim)
        queue_ps = std::max(queue_ps, config.trim->longest_wait_ps(link.cable.rate, round_trip_ps));
      if (const auto& size = config.buffer.size_bytes;
          size && (!config.trim || !config.trim->limits_data()))
        memory_ps = std::max(memory_ps, time_to_send(*size, link.cable.rate));
    }
  }
  const std::int64_t round_trips = std::int64_t{kRoundTripsInWindow} * plan.topology.host_count();
  const Picoseconds windows_ps = round_trips * std::min(round_trip_ps, 600 * kSecond / round_trips);
  return std::max(kQueuesInTimeout * std::min(queue_ps, 100 * kSecond),
                  std::min(windows_ps, memory_ps));
}

}  // namespace

void fit_to_round_trip(const Settings& settings, FabricPlan& plan) {
  if (!settings.holds_anywhere(something_follows_round_trip()) && !follows_round_trip(plan)) return;
  const std::optional<Picoseconds> given_ps = settings.find(kRoundTrip);
  plan.link.base_round_trip_ps =
      given_ps ? *given_ps : std::max<Picoseconds>(1, RoundTrips(plan).longest_ps());
  const Picoseconds timeout_ps = kTimeoutFloorPs + longest_waits_ps(plan);
  for (HcaConfig& config : plan.hca_configs) {
    if (config.reliability.has_auto_timeout) config.reliability.ack_timeout_ps = timeout_ps;
  }
}

}  // namespace weft
