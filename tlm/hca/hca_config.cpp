#include <weft/base/preset.hpp>
#include <weft/base/settings.hpp>
#include <weft/hca/hca_config.hpp>

namespace weft {
namespace {

const ChoiceParameter kPreset =
    declare("hca.preset", "ideal", "A set of values in place of the defaults below.").one_from([] {
      return preset_names("hca.preset");
    });

const ChoiceParameter kCongestion =
    declare("hca.congestion", "dcqcn", "Congestion control for reliable queue pairs.")
        .one_from(CongestionSchemes::names)
        .default_when("fabric.protocol", "infiniband", "none");

const ChoiceParameter kRecovery =
    declare("hca.recovery", "go_back_n", "After a loss, send again from the lost packet on.")
        .one_of({"go_back_n"});

const DurationParameter kPauseResponse =
    declare("hca.pfc.response_delay", "0ns",
            "How long after a pause frame arrives an adapter may still start a packet.")
        .between("0ns", "1s")
        .when("switch.pfc.enabled", {"true"});

const PresetEntry kIdeal({"hca.preset",
                          "ideal",
                          "The defaults: sends and receives at line rate, with no host delay. It "
                          "is no product.",
                          {}});

const CongestionSchemes::Entry kNone("none", [](const Settings&) { return CongestionScheme{}; });

}  // namespace

HcaConfig HcaConfig::from(const Settings& settings) {
  return {ReliabilityConfig::from(settings),
          CongestionSchemes::find(settings.get(kCongestion))(settings),
          settings.get(kPauseResponse)};
}

}  // namespace weft
