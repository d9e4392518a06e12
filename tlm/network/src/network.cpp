#include <weft/base/detail/blanket_condition.hpp>
#include <weft/base/settings.hpp>
#include <weft/network/network.hpp>

namespace weft {
namespace {

const ChoiceParameter kFidelity =
    declare("fidelity", "packet",
            "The level of detail. `packet` follows every frame through every device. `flow` models "
            "messages as rates, and has no buffers.")
        .one_from(Networks::names);

const BlanketCondition kLevelTakesKey([](const std::string& key) -> std::optional<Condition> {
  const std::string& fidelity = kFidelity.declaration().key;
  const auto takes = [&](const NetworkTraits& traits) { return traits.takes(key); };
  if (key == fidelity || Networks::names_if(std::not_fn(takes)).empty()) return std::nullopt;
  return Condition{fidelity, Networks::names_if(takes)};
});

const PlanAmendments::Shipped kPlanForLevel("fidelity", [](const Settings& settings,
                                                           FabricPlan& plan) {
  plan.has_packets = network_traits_in(settings).has_packets;
  plan.has_atomics = network_traits_in(settings).has_atomics;
});

}  // namespace

const Counter kNvlinkBytesCounter("nvlink.bytes", "Bytes copied between the GPUs of a server.");
const Counter kReroutesCounter(
    "routing.reroutes", "Times that the routes changed because a link went down or came back.");

const NetworkTraits& network_traits_in(const Settings& settings) {
  return Networks::traits(settings.get(kFidelity));
}

void require_packets(const Settings& settings, const std::string& what) {
  if (network_traits_in(settings).has_packets) return;
  throw settings.error(kFidelity, {what + " needs packets", R"(set fidelity = "packet")"});
}

bool is_network_thread_safe(const Settings& settings) {
  return Networks::is_thread_safe(settings.get(kFidelity));
}

std::unique_ptr<Network> make_network(const Settings& settings, const NetworkContext& context) {
  return Networks::find(settings.get(kFidelity))(context);
}

}  // namespace weft
