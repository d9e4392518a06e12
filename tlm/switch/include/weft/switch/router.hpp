#pragma once

#include <algorithm>
#include <any>
#include <memory>
#include <optional>
#include <string>

#include <weft/base/measurements.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/base/random.hpp>
#include <weft/base/registry.hpp>
#include <weft/base/released.hpp>
#include <weft/base/scheme.hpp>
#include <weft/switch/route_selector.hpp>

namespace weft {

class Settings;

class Switch;

/// The properties that a routing policy declares when it registers.
struct RoutingTraits {
  /// The policy keeps a connection's packets in order, so adapters need not expect reordering.
  bool keeps_order = false;
  /// The policy reads the port loads. If false, the switch saves the cost of measuring them.
  bool reads_loads = true;
  /// The policy uses RouteTable::fixed_port, which is filled only if some switch's policy uses it.
  bool uses_fixed_ports = false;
  /// The policy may send a packet through a third group, so it needs a dragonfly and one more lane.
  bool detours_by_groups = false;
  /// The latency adds to `switch.pipeline.route_cycles`, and the interval limits the packet rate.
  BlockTiming timing{};
  /// Reads the policy's own keys. The result is stored in RoutingConfig::own_settings.
  std::function<std::any(const Settings&)> read_settings{};
};

/// The settings of a switch's router, from the `switch.routing` keys.
struct RoutingConfig {
  std::string policy = "ecmp";
  /// The load that makes one level: `switch.routing.quantum`.
  Bytes level_bytes = 1;
  std::int64_t levels = 2;
  Picoseconds sample_period_ps = 0;
  Picoseconds flowlet_gap_ps = 0;
  std::int64_t flowlet_entries = 1;
  std::int64_t detour_bias = 0;
  RoutingTraits traits{};
  /// What the policy's RoutingTraits::read_settings returned.
  std::any own_settings{};

  static RoutingConfig from(const Settings& settings);
};

/// What a RoutingPolicy is constructed from. Everything here outlives the policy. The table's
/// contents change when links fail.
struct RouterContext {
  const RouteTable& table;
  const RoutingConfig& config;
  const PortLoads& loads;
  std::uint64_t salt;  ///< different for each switch and seed
};

/// A packet that needs an output port, and the ports that the route table allows for it.
struct RouteRequest {
  const Packet& packet;
  const PortGroup& candidates;  ///< at least two, unless the policy takes detours
  PortId ingress;
  Picoseconds now;
};

/// Chooses a packet's output among the ports that lead to its destination. Each switch has its own
/// policy object. The objects must share no mutable state, since switches do not run in time order
/// with each other.
class RoutingPolicy : public Block {
 public:
  /// Returns the packet's output port.
  virtual PortId choose(const RouteRequest& request) = 0;

  /// Returns the port that `choose` will return, if that depends only on the packet's addresses.
  virtual std::optional<PortId> predict(const Packet& /*packet*/,
                                        const PortGroup& /*candidates*/) const {
    return std::nullopt;
  }

  /// True if the policy may choose a port outside the candidates. It is then called even when there
  /// is only one candidate.
  virtual bool takes_detours() const { return false; }

  /// Returns the part of the policy that RTL can replace, or null if there is none.
  virtual RouteSelector* selector() { return nullptr; }
};

/// The registry of routing policies, whose names are the values of `switch.routing.policy`.
using RoutingPolicies =
    Registry<std::unique_ptr<RoutingPolicy>(const RouterContext&), RoutingTraits>;

/// Hashes a packet's two hosts and its entropy, which is the UDP source port on Ethernet. Each
/// switch needs its own salt. Otherwise flows that collide at one tier would collide at every tier.
inline std::uint64_t flow_hash(const Packet& packet, std::uint64_t salt) {
  return mix_bits((std::uint64_t{packet.source} << 40 | std::uint64_t{packet.destination} << 16 |
                   packet.entropy) ^
                  salt);
}

/// A switch's router. It looks up the route table, and calls the routing policy where the table
/// leaves a choice.
class Router : public ReleasedMembers<Router> {
 public:
  static constexpr PortId kNoRoute = kMaxPorts;

  /// A packet's output port, which is kNoRoute if its destination cannot be reached.
  struct Route {
    PortId port;
    bool was_chosen;  ///< true if the policy chose the port, false if the table forced it
  };

  explicit Router(const RouterContext& context)
      : table_(context.table),
        policy_(RoutingPolicies::find(context.config.policy)(context)),
        takes_detours_(policy_->takes_detours()) {}

  /// Chooses the output port of a packet that arrived by `ingress`.
  Route route(const Packet& packet, PortId ingress, Picoseconds now) {
    const HostAttachment& attachment = (*table_.attachments)[packet.destination];
    if (attachment.edge == table_.own_edge) return {attachment.port, false};
    const RouteTable::Way way = table_.way_to_edge[attachment.edge];
    if (way.sole_port != RouteTable::kNoSolePort && !takes_detours_) return {way.sole_port, false};
    const PortGroup& group = table_.groups[way.group];
    if (group.empty()) return {port_to_own_host(packet), false};
    return {policy_->choose({packet, group, ingress, now}), true};
  }

  /// Returns the port that `route` will choose, if that is known in advance.
  std::optional<PortId> predict(const Packet& packet) const {
    const HostAttachment& attachment = (*table_.attachments)[packet.destination];
    if (attachment.edge == table_.own_edge) return attachment.port;
    const PortGroup& group = table_.groups[table_.way_to_edge[attachment.edge].group];
    if (group.empty()) {
      const PortId port = port_to_own_host(packet);
      return port == kNoRoute ? std::nullopt : std::optional(port);
    }
    return group.size() == 1 && !takes_detours_ ? group.front() : policy_->predict(packet, group);
  }

  /// In a dragonfly, returns true if a packet from a host leaves by a port that is not on a
  /// shortest path.
  bool starts_detour(const Packet& packet, PortId ingress, PortId egress) const {
    if (table_.port_kinds.empty() || table_.port_kinds[ingress] != PortKind::kHost) return false;
    const PortGroup& shortest = table_.group_to(packet.destination);
    return std::find(shortest.begin(), shortest.end(), egress) == shortest.end();
  }

  const RouteTable& table() const { return table_; }
  RoutingPolicy& policy() const { return *policy_; }

 private:
  friend struct Prefetcher<Switch>;

  /// Chooses among parallel links to an attached host. This uses the hash under every policy.
  [[gnu::noinline]] PortId port_to_own_host(const Packet& packet) const {
    const PortGroup& ports = table_.group_to(packet.destination);
    return ports.empty() ? kNoRoute : ports[flow_hash(packet, 0) % ports.size()];
  }

  const RouteTable& table_;
  std::unique_ptr<RoutingPolicy> policy_;
  bool takes_detours_;
};

/// Returns the hash salt of a switch's router, from the scenario's seed and the switch's name.
inline std::uint64_t routing_salt(std::uint64_t seed, const std::string& device) {
  return Random(seed, device).bits();
}

}  // namespace weft
