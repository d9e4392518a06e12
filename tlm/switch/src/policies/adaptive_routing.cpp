// The routing policies whose choice can change from one packet of a connection to the next.

#include <algorithm>

#include <weft/switch/router.hpp>

namespace weft {
namespace {

class SprayRouting final : public RoutingPolicy {
 public:
  explicit SprayRouting(const RouterContext& context) : random_(context.salt, "spray") {}

  PortId choose(const RouteRequest& request) override {
    return request.candidates[random_.below(request.candidates.size())];
  }

 private:
  Random random_;
};

class AdaptiveRouting : public RoutingPolicy {
 public:
  explicit AdaptiveRouting(const RouterContext& context)
      : context_(context),
        random_(context.salt, "ties"),
        selector_(static_cast<std::uint32_t>(random_.bits())) {}

  PortId choose(const RouteRequest& request) override { return least_loaded(request.candidates); }
  RouteSelector* selector() final { return &selector_; }

 protected:
  PortId least_loaded(const PortGroup& ports) {
    return selector_.least_loaded(ports, context_.loads);
  }

  const RouterContext& context() const { return context_; }
  Random& random() { return random_; }

 private:
  RouterContext context_;
  Random random_;
  RouteSelector selector_;
};

class FlowletRouting final : public AdaptiveRouting {
 public:
  using AdaptiveRouting::AdaptiveRouting;

  PortId choose(const RouteRequest& request) override {
    if (table_.empty()) table_.resize(static_cast<std::size_t>(context().config.flowlet_entries));
    Entry& entry = table_[flow_hash(request.packet, context().salt) % table_.size()];
    const PortGroup& ports = request.candidates;
    if (request.now >= entry.expiry_ps ||
        std::find(ports.begin(), ports.end(), entry.port) == ports.end()) {
      entry.port = least_loaded(ports);
    }
    entry.expiry_ps = request.now + context().config.flowlet_gap_ps;
    return entry.port;
  }

 private:
  struct Entry {
    Picoseconds expiry_ps = 0;
    PortId port = 0;
  };

  std::vector<Entry> table_;
};

/// UGAL, judged by the local queues. A packet's first switch compares the shortest path with one
/// random detour. The detour leaves by one of that switch's global links or, in a Dragonfly+, by
/// another spine. From the group that it then reaches, the packet takes the shortest path. So the
/// packet needs no header field for the detour.
class UgalRouting final : public AdaptiveRouting {
 public:
  using AdaptiveRouting::AdaptiveRouting;

  bool takes_detours() const override { return true; }

  PortId choose(const RouteRequest& request) override {
    const RouteTable& table = context().table;
    const PortId shortest = least_loaded(request.candidates);
    const auto is_own_group = [&](HostId host) {
      return (*table.attachments)[host].group == table.own_group;
    };
    if (table.detours.empty() || !is_own_group(request.packet.source) ||
        is_own_group(request.packet.destination))
      return shortest;

    if (table.port_kinds[request.ingress] != PortKind::kHost) {
      const bool is_spine_on_detour = table.own_edge == RouteTable::kNotAnEdge &&
                                      table.port_kinds[request.ingress] == PortKind::kLocal &&
                                      table.port_kinds[shortest] != PortKind::kGlobal;
      return is_spine_on_detour ? least_loaded(table.detours) : shortest;
    }
    const PortId detour = table.detours[random().below(table.detours.size())];
    const PortLoads& loads = context().loads;
    return loads.level(shortest) <= 2 * loads.level(detour) + context().config.detour_bias
               ? shortest
               : detour;
  }
};

template <class Policy>
std::unique_ptr<RoutingPolicy> make(const RouterContext& context) {
  return std::make_unique<Policy>(context);
}

const RoutingPolicies::Shipped kSpray("spray", make<SprayRouting>,
                                      {/*keeps_order=*/false, /*reads_loads=*/false});
const RoutingPolicies::Shipped kAdaptive("adaptive", make<AdaptiveRouting>);
const RoutingPolicies::Shipped kFlowlet("flowlet", make<FlowletRouting>);
const RoutingPolicies::Shipped kUgal("ugal", make<UgalRouting>,
                                     {/*keeps_order=*/false, /*reads_loads=*/true,
                                      /*uses_fixed_ports=*/false, /*detours_by_groups=*/true});

}  // namespace
}  // namespace weft
