// The shipped values of `link.flow_control` that stop a sender.

#include <weft/link/credit_flow_control.hpp>
#include <weft/link/pfc_flow_control.hpp>

namespace weft {
namespace {

const FlowControls::Shipped kCredits("credits", FlowControlScheme::of<CreditFlowControl>,
                                     {Backpressure::kCredits});

const FlowControls::Shipped kPfc("pfc",
                                 [](const Settings&) {
                                   return FlowControlScheme{[](const PortContext& context) {
                                     return std::make_unique<PfcFlowControl<PfcBlock>>(
                                         context, PfcBlock(context.link.pause_quanta,
                                                           context.link.refresh_quanta,
                                                           context.config.cable.rate));
                                   }};
                                 },
                                 {Backpressure::kPause});

}  // namespace
}  // namespace weft
