#include <weft/base/random.hpp>
#include <weft/base/settings.hpp>
#include <weft/switch/router.hpp>

namespace weft {
namespace {

const ChoiceParameter kPolicy =
    declare("switch.routing.policy", "ecmp",
            "The choice among shortest paths: `static` follows balanced destination tables, as a "
            "subnet manager makes them; `ecmp` hashes each queue pair onto one path.")
        .one_from(RoutingPolicies::names)
        .default_when("fabric.protocol", "infiniband", "static");

class StaticRouting final : public RoutingPolicy {
 public:
  explicit StaticRouting(const RouterContext& context) : table_(context.table) {}

  PortId choose(const Packet& packet, const PortGroup& /*candidates*/) const override {
    return table_.fixed_port[packet.destination];
  }

 private:
  const RouteTable& table_;
};

/// Without a salt for each switch, the flows that one tier put together would stay together.
class EcmpRouting final : public RoutingPolicy {
 public:
  explicit EcmpRouting(const RouterContext& context) : salt_(context.salt) {}

  PortId choose(const Packet& packet, const PortGroup& candidates) const override {
    const std::uint64_t tuple = std::uint64_t{packet.source} << 40 |
                                std::uint64_t{packet.destination} << 16 | packet.entropy;
    return candidates[(mix_bits(tuple ^ salt_) >> 32) * candidates.size() >> 32];
  }

 private:
  std::uint64_t salt_;
};

const RoutingPolicies::Entry kStatic("static", [](const RouterContext& context) {
  return std::make_unique<StaticRouting>(context);
});

const RoutingPolicies::Entry kEcmp("ecmp", [](const RouterContext& context) {
  return std::make_unique<EcmpRouting>(context);
});

}  // namespace

std::string read_routing_policy(const Settings& settings) { return settings.get(kPolicy); }

}  // namespace weft
