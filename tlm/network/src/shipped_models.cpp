// Registers the switch, the adapter and the link checker that Weft ships, so that a plan can name
// them.

#include <weft/fabric/fabric_plan.hpp>
#include <weft/hca/hca.hpp>
#include <weft/link/link_checker.hpp>
#include <weft/switch/switch.hpp>

namespace weft {
namespace {

constexpr DeviceTraits kShippedDevice{/*follows_config=*/true, /*has_processes=*/false};

const SwitchModels::Shipped kWeftSwitch("weft",
                                        [](const Settings&) {
                                          return DeviceModel{[](const NodeContext& context) {
                                            return std::make_unique<Switch>(
                                                context.name, context.device,
                                                context.plan.switch_config(context.node),
                                                context.ports, *context.routes);
                                          }};
                                        },
                                        {kShippedDevice});

const HostModels::Shipped kWeftHost(
    "weft",
    [](const Settings&) {
      return DeviceModel{[](const NodeContext& context) {
        auto hca = std::make_unique<Hca>(
            context.name, context.device, context.plan.hca_config(context.node), context.ports,
            context.node, context.deliveries, context.plan.topology.used_ports(context.node),
            context.reach);
        for (const Fault& fault : context.plan.faults) {
          if (fault.kind == Fault::Kind::kSlowHost && fault.place.node == context.node)
            hca->add_slowdown({fault.start_ps, fault.end_ps, fault.rate});
        }
        return hca;
      }};
    },
    {kShippedDevice});

const ElementModels::Shipped kChecker("checker",
                                      [](const Settings&, const Names&) {
                                        return ElementModel{[](const ElementContext& context) {
                                          return std::make_unique<LinkChecker>(
                                              context.name, context.link, context.port,
                                              context.report_violation);
                                        }};
                                      },
                                      {/*has_processes=*/false, /*alters_frames=*/false});

}  // namespace
}  // namespace weft
