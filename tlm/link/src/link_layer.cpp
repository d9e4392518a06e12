#include <weft/base/settings.hpp>
#include <weft/link/link_layer.hpp>
#include <weft/wire/framing.hpp>

namespace weft {
namespace {

/// Holds if `link.flow_control` names a flow control that stops a sender in this way.
Condition flow_control_uses(Backpressure backpressure) {
  const auto matches = [=](const FlowControlTraits& traits) {
    return traits.backpressure == backpressure;
  };
  return {"link.flow_control", {}, false, [=] { return FlowControls::names_if(matches); }};
}

const ChoiceParameter kFlowControl =
    declare("link.flow_control", "auto",
            "The flow control that keeps a link's lossless lanes from overflowing. On InfiniBand "
            "and Omni-Path, `auto` is `credits`. On Ethernet it is `pfc`, or `none` if "
            "`switch.pfc.enabled` is false.")
        .one_from([] {
          std::vector<std::string> names = FlowControls::names();
          names.insert(names.begin(), "auto");
          return names;
        });

const DefaultRule kNoPfcWithCredits("switch.pfc.enabled", flow_control_uses(Backpressure::kCredits),
                                    "false");
const DefaultRule kNoPfcWithNone("switch.pfc.enabled", flow_control_uses(Backpressure::kNone),
                                 "false");

const ChoiceParameter kScheduler =
    declare(
        "link.scheduler", "weighted",
        "The scheduler that chooses which lane a port sends next. `weighted` follows `link.qos`.")
        .one_from(TxSchedulers::names);

const Condition kMayChooseRetry =
    fabric_is_not_omni_path().because("its links always replay a bad transfer packet");
const TableCondition kReplayIsChosen("link.replay", kMayChooseRetry);

const FlagParameter kRetry =
    declare("link.retry", "false",
            "Turns on link retry: a port keeps the packets that it sends, and sends them "
            "again if the link corrupts them. Omni-Path's links always retry, in units of link "
            "transfer packets.")
        .default_when(fabric_is_omni_path(), "true");

const TableCondition kPreemptionIsOmniPaths(
    "link.preemption", fabric_is_omni_path().because("only Omni-Path's links interrupt a packet"));

const ChoiceParameter kPreemption =
    declare("link.preemption.policy", "ranked",
            "The policy that chooses which packets are sent in the middle of another packet. With "
            "`ranked`, a small packet pre-empts a large packet on a lane of lower rank.")
        .one_from(Preemptions::names);

const Preemptions::Shipped kNoPreemption("none",
                                         [](const Settings&) { return PreemptionScheme{}; });

const ChoiceParameter kRetryScheme =
    declare("link.retry_scheme", kShippedRetry,
            "The implementation of link retry. `llr` is Ultra Ethernet's, and is configured "
            "by `link.replay`.")
        .one_from(LinkRetries::names)
        .when(kMayChooseRetry)
        .when("link.retry", {"true"});

const FlowControls::Shipped kNoFlowControl("none", [](const Settings&) {
  return FlowControlScheme{[](const PortContext&) { return std::make_unique<FlowControl>(); }};
});

std::string flow_control_in(const Settings& settings) {
  std::string name = settings.get(kFlowControl);
  if (name != "auto") return name;
  if (read_protocol(settings) == Protocol::kInfiniband) return "credits";
  return settings.text("switch.pfc.enabled") == "true" ? "pfc" : "none";
}

}  // namespace

Condition some_link_has_credits() {
  const Condition by_choice = flow_control_uses(Backpressure::kCredits);
  return {"fabric.protocol", fabric_has_virtual_lanes().values, false, {}, {by_choice}};
}

LinkLayer LinkLayer::from(const Settings& settings) {
  const EntryWatch entries;
  const std::string name = flow_control_in(settings);
  const Backpressure backpressure = FlowControls::traits(name).backpressure;
  if (read_protocol(settings) == Protocol::kInfiniband && backpressure != Backpressure::kCredits) {
    throw settings.error(kFlowControl, {protocol_title(settings) + " links use credits",
                                        R"(remove the key, or set fabric.protocol = "roce")"});
  }
  const std::string scheduler = settings.get(kScheduler);
  const bool has_flits = FlitFormat::from(settings).has_value();
  if (has_flits && !settings.get(kRetry)) {
    throw settings.error(
        kRetry, {"Omni-Path's links always replay a bad transfer packet", "remove the key"});
  }
  const bool has_retry = settings.get(kRetry) && !has_flits;  // FlitSender replays by itself
  const std::string retry = settings.get(kRetryScheme);
  const PreemptionScheme preemption =
      has_flits ? Preemptions::find(settings.get(kPreemption))(settings) : PreemptionScheme{};
  return {name,
          backpressure,
          FlowControls::find(name)(settings),
          scheduler,
          TxSchedulers::find(scheduler)(settings),
          TxSchedulers::traits(scheduler).is_work_conserving,
          has_retry ? LinkRetries::find(retry)(settings) : LinkRetryScheme{},
          entries.all_were_thread_safe(),
          has_retry && retry == kShippedRetry ? std::optional(ReplayConfig::from(settings))
                                              : std::nullopt,
          preemption};
}

}  // namespace weft
