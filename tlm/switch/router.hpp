#pragma once

#include <memory>
#include <string>

#include <weft/base/registry.hpp>
#include <weft/switch/route_table.hpp>

namespace weft {

class Settings;

struct RouterContext {
  const RouteTable& table;
  std::uint64_t salt;  ///< different for each switch and seed
};

/// Chooses among equally short paths.
class RoutingPolicy {
 public:
  virtual ~RoutingPolicy() = default;

  /// There are always at least two candidates.
  virtual PortId choose(const Packet& packet, const PortGroup& candidates) const = 0;
};

/// The values of `switch.routing.policy`.
using RoutingPolicies = Registry<std::unique_ptr<RoutingPolicy>(const RouterContext&)>;

std::string read_routing_policy(const Settings& settings);

class Router {
 public:
  /// The table must outlive the router.
  Router(const RouteTable& table, const std::string& policy, std::uint64_t salt)
      : table_(table), policy_(RoutingPolicies::find(policy)({table, salt})) {}

  PortId route(const Packet& packet) const {
    const HostAttachment& attachment = (*table_.attachments)[packet.destination];
    if (attachment.edge == table_.own_edge) return attachment.port;
    const PortGroup& group = table_.groups[table_.group_of_edge[attachment.edge]];
    return group.size() == 1 ? group.front() : policy_->choose(packet, group);
  }

 private:
  const RouteTable& table_;
  std::unique_ptr<RoutingPolicy> policy_;
};

}  // namespace weft
