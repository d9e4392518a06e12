// The routing policies that keep a connection on one path.

#include <weft/switch/router.hpp>

namespace weft {
namespace {

/// The base of a policy whose choice depends only on the packet's addresses.
template <class Policy>
class FixedRouting : public RoutingPolicy {
 public:
  PortId choose(const RouteRequest& request) final {
    return *static_cast<const Policy&>(*this).predict(request.packet, request.candidates);
  }
};

class StaticRouting final : public FixedRouting<StaticRouting> {
 public:
  explicit StaticRouting(const RouterContext& context) : table_(context.table) {}

  std::optional<PortId> predict(const Packet& packet,
                                const PortGroup& /*candidates*/) const override {
    return table_.fixed_port[packet.destination];
  }

 private:
  const RouteTable& table_;
};

class EcmpRouting final : public FixedRouting<EcmpRouting> {
 public:
  explicit EcmpRouting(const RouterContext& context) : salt_(context.salt) {}

  std::optional<PortId> predict(const Packet& packet, const PortGroup& candidates) const override {
    return candidates[(flow_hash(packet, salt_) >> 32) * candidates.size() >> 32];
  }

 private:
  std::uint64_t salt_;
};

const RoutingPolicies::Shipped kStatic(
    "static", [](const RouterContext& context) { return std::make_unique<StaticRouting>(context); },
    {/*keeps_order=*/true, /*reads_loads=*/false, /*uses_fixed_ports=*/true});
const RoutingPolicies::Shipped kEcmp("ecmp",
                                     [](const RouterContext& context) {
                                       return std::make_unique<EcmpRouting>(context);
                                     },
                                     {/*keeps_order=*/true, /*reads_loads=*/false});

}  // namespace
}  // namespace weft
