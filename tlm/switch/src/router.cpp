#include <weft/base/settings.hpp>
#include <weft/switch/router.hpp>
#include <weft/transport/path_selector.hpp>
#include <weft/wire/framing.hpp>

namespace weft {
namespace {

const ChoiceParameter kPolicy =
    declare(
        "switch.routing.policy", "ecmp",
        "How a switch chooses among shortest paths. `static` follows balanced, deadlock-free "
        "destination tables. `ecmp` hashes each queue pair onto one path. `adaptive` takes the "
        "least loaded port for each packet, and `flowlet` does so for each burst. `spray` takes a "
        "random port. `ugal` may also take a detour through a third group of a dragonfly.")
        .one_from(RoutingPolicies::names)
        .default_when(paths_reorder(), "ecmp")
        .default_when(fabric_has_virtual_lanes(), "static");

Condition routing_keeps_order() {
  return {"switch.routing.policy", {}, false, [] {
            return RoutingPolicies::names_if(&RoutingTraits::keeps_order);
          }};
}

const DefaultRule kGoBackNInOrder("hca.recovery", routing_keeps_order(), "go_back_n");
const DefaultRule kNoWindowInOrder("hca.reorder_window", routing_keeps_order(), "0us");

Declaration load_key(const std::string& name, const std::string& default_text,
                     const std::string& description) {
  return declare("switch.routing." + name, default_text, description)
      .when({"switch.routing.policy", {}, true, [] {
               return RoutingPolicies::names_if(
                   [](const RoutingTraits& traits) { return !traits.reads_loads; });
             }});
}

const SizeParameter kQuantum =
    load_key("quantum", "2KiB",
             "The load that makes one level. Ports on the same level count as equally loaded.")
        .between("1B", "1GiB");
const IntegerParameter kLevels =
    load_key("levels", "256", "The number of load levels that a router distinguishes.")
        .between("2", "1000000000");
const DurationParameter kSamplePeriod =
    load_key("sample_period", "50ns",
             "How often the router samples the loads. With 0, it always sees the current loads.")
        .between("0ns", "1s");

const DurationParameter kFlowletGap =
    declare("switch.routing.flowlet_gap", "20us",
            "A flow may change port only after being idle for this long.")
        .between("0ns", "1s")
        .when("switch.routing.policy", {"flowlet"});

const IntegerParameter kFlowletEntries =
    declare("switch.routing.flowlet_entries", "4096",
            "The number of entries in the flowlet table. Flows that hash to the same entry change "
            "port together.")
        .between("1", "1048576")
        .when("switch.routing.policy", {"flowlet"});

const IntegerParameter kDetourBias =
    declare("switch.routing.detour_bias", "4",
            "A packet takes the shortest path if that port's load level is at most twice the "
            "detour's level plus this bias.")
        .between("-1000000000", "1000000000")
        .when("switch.routing.policy", {"ugal"});

}  // namespace

RoutingConfig RoutingConfig::from(const Settings& settings) {
  const std::string policy = settings.get(kPolicy);
  const RoutingTraits& traits = RoutingPolicies::traits(policy);
  return {policy,
          settings.get(kQuantum),
          settings.get(kLevels),
          traits.reads_loads ? settings.get(kSamplePeriod) : 0,
          settings.get(kFlowletGap),
          settings.get(kFlowletEntries),
          settings.get(kDetourBias),
          traits,
          traits.read_settings ? traits.read_settings(settings) : std::any()};
}

}  // namespace weft
