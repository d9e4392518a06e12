// Registers the flow controls `credits` and `pfc`.

#include <weft/link/credit_flow_control.hpp>
#include <weft/link/detail/slow_flow_control.hpp>
#include <weft/link/pfc_flow_control.hpp>

#include "ethernet_credits.hpp"

namespace weft {
namespace {

std::unique_ptr<FlowControl> make_credits(const PortContext& context) {
  if (context.link.framing.is_infiniband())
    return with_timing(context, std::make_unique<CreditFlowControl>(context));
  return with_timing(context, std::make_unique<EthernetCredits>(context));
}

std::unique_ptr<FlowControl> make_pfc(const PortContext& context) {
  const PfcBlock block(context.link.pause_quanta, context.link.refresh_quanta,
                       context.config.cable.rate);
  return with_timing(context, std::make_unique<PfcFlowControl<PfcBlock>>(context, block));
}

const FlowControls::Shipped kCredits("credits",
                                     [](const Settings&) {
                                       return FlowControlScheme{make_credits};
                                     },
                                     {Backpressure::kCredits});

const FlowControls::Shipped kPfc("pfc", [](const Settings&) { return FlowControlScheme{make_pfc}; },
                                 {Backpressure::kPause});

}  // namespace
}  // namespace weft
