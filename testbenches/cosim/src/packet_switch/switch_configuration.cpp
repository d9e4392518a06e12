#include "switch_configuration.hpp"

#include <algorithm>

#include "refusals.hpp"
#include "switch_settings.hpp"

namespace weft {
namespace {

const RouteTable& table_of(const Placement& placement) {
  return placement.plan.routes[placement.node - placement.plan.topology.host_count()];
}

/// The RTL sprays by routing adaptively with only one level of load.
void configure_routing(const Placement& placement) {
  const RoutingConfig& config = placement.switch_config().routing;
  const std::vector<PortGroup>& groups = table_of(placement).groups;
  const bool has_choice = std::any_of(groups.begin(), groups.end(),
                                      [](const PortGroup& group) { return group.size() > 1; });
  const bool adapts = config.policy == "adaptive";
  require(!has_choice || adapts || config.policy == "static" || config.policy == "spray",
          "cannot route by " + config.policy,
          "set switch.routing.policy to static, adaptive or spray");
  const int shift = __builtin_ctzll(divide_up(config.level_bytes, kBeatBytes));
  if (adapts) {
    require(config.sample_period_ps == 0, "sees its loads at once",
            R"(set switch.routing.sample_period = "0ns")");
    require(config.level_bytes == kBeatBytes << shift, "shifts a load to get its level",
            "make switch.routing.quantum a power of two, from 64B");
  }
  placement.rtl.configure("level_shift_i", adapts ? shift : 0, "switch.routing.quantum's power");
  placement.rtl.configure("top_level_i", adapts ? config.levels - 1 : 0,
                          "the top of switch.routing.levels");
}

void configure_marking(const Placement& placement) {
  RtlHarness& rtl = placement.rtl;
  const auto& config = placement.switch_config().ecn;
  const EcnConfig ecn = config.value_or(EcnConfig{});
  const EcnMarker marker(ecn, 1);
  require(ecn.least_frame_bytes == 0, "marks packets of any size",
          "remove switch.fecn.packet_size");
  rtl.configure("kmin_bytes_i", ecn.kmin_bytes, "switch.ecn.kmin");
  rtl.configure("kmax_bytes_i", ecn.kmax_bytes, "switch.ecn.kmax");
  rtl.configure("pmax_i", marker.pmax(), "switch.ecn.pmax in 65,536ths");
  rtl.configure("thinning_i", config ? marker.thinning() : 0, "the share of marks kept");
  const Pin victim_mask = rtl.input("victim_mask_i");
  int index = 0;
  for (const PortConfig& port : placement.plan.ports_of(placement.node))
    victim_mask.set_field(index++, 1, ecn.marks_victims(port.far.is_host) ? 1 : 0);
}

}  // namespace

void configure_switch(const Placement& placement) {
  const LinkConfig& link = placement.plan.link;
  // Each port changes the low bits of the seed, or of its inverse. Bits 30 and 31 keep the result
  // from being zero.
  const std::uint64_t seed = routing_salt(placement.plan.seed, placement.device_name());
  placement.rtl.configure("seed_i", seed >> 34 | 1U << 30, "a seed");
  placement.rtl.configure("largest_cells_i", link.blocks_in(link.framing.largest_frame_bytes()),
                          "the cells of the largest packet");
  configure_routing(placement);
  configure_marking(placement);
}

std::vector<std::uint64_t> routes_of(const Placement& placement) {
  const RouteTable& table = table_of(placement);
  std::vector<std::uint64_t> routes(placement.plan.topology.host_count());
  for (HostId host = 0; host < routes.size(); ++host) {
    const bool is_own = (*table.attachments)[host].edge == table.own_edge;
    if (!is_own && table.group_to(host).empty()) continue;
    const bool is_fixed = is_own || placement.switch_config().routing.traits.uses_fixed_ports;
    for (const PortId port : is_fixed ? PortGroup{table.usual_port(host)} : table.group_to(host))
      routes[host] |= std::uint64_t{1} << port;
  }
  return routes;
}

}  // namespace weft
