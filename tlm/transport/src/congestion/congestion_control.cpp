#include <weft/base/settings.hpp>
#include <weft/transport/congestion_control.hpp>
#include <weft/transport/transport.hpp>
#include <weft/wire/framing.hpp>

namespace weft {
namespace {

Condition transport_lacks_rdma_keys() {
  Condition condition = transport_has_rdma_keys();
  condition.negated = true;
  return condition;
}

const ChoiceParameter kCongestion =
    declare("hca.congestion", "dcqcn",
            "The congestion control of connections. Datagrams have none.")
        .one_from(CongestionSchemes::names)
        .when(transport_has_rdma_keys())
        .default_when(transport_lacks_rdma_keys(), "none")
        .default_when(fabric_has_virtual_lanes(), "none")
        .default_when(fabric_is_ultra_ethernet(), "nscc");

const CongestionSchemes::Shipped kNone("none", [](const Settings&) { return CongestionScheme{}; });

}  // namespace

const CongestionTraits& congestion_traits_in(const Settings& settings) {
  return CongestionSchemes::traits(settings.get(kCongestion));
}

Condition congestion_scheme_has(bool CongestionTraits::*trait) {
  return {"hca.congestion", {}, false, [trait] { return CongestionSchemes::names_if(trait); }};
}

CongestionScheme congestion_scheme_in(const Settings& settings) {
  return CongestionSchemes::find(settings.get(kCongestion))(settings);
}

}  // namespace weft
