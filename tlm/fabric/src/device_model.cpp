#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/detail/fabric_wide_keys.hpp>
#include <weft/fabric/device_model.hpp>

namespace weft {
namespace {

const ChoiceParameter kSwitchModel = declare("switch.model", "weft",
                                             "The model of a switch. `weft` is Weft's own switch, "
                                             "which the other `switch` keys describe.")
                                         .one_from(SwitchModels::names);

const ChoiceParameter kHostModel = declare("hca.model", "weft",
                                           "The model of an adapter. `weft` is Weft's own adapter, "
                                           "which the other `hca` keys describe.")
                                       .one_from(HostModels::names);

template <class Models>
PlannedModel planned_model(const Settings& settings, const ChoiceParameter& key) {
  const std::string name = settings.get(key);
  const DeviceTraits& traits = Models::traits(name);
  if (!traits.follows_config && !traits.takes_flits && FlitFormat::from(settings)) {
    throw settings.error(key, {name + " takes whole frames, and Omni-Path's link carries flits",
                               "choose another, or give it the trait takes_flits"});
  }
  return {Models::find(name)(settings), Models::traits(name), name};
}

}  // namespace

PlannedModel PlannedModel::of_switch(const Settings& settings) {
  return planned_model<SwitchModels>(settings, kSwitchModel);
}
PlannedModel PlannedModel::of_host(const Settings& settings) {
  return planned_model<HostModels>(settings, kHostModel);
}

/// A key whose condition names the model belongs to that model, and is allowed.
void refuse_unfollowed_keys(const std::string& table, const Settings& own,
                            const Settings& elsewhere) {
  const std::string model_key = table + ".model";
  for (const auto& [key, declaration] : declarations()) {
    if (!starts_with(key, table + ".") || key == model_key || is_fabric_wide(key) ||
        !own.is_given(key) || !own.is_changed(key))
      continue;
    if (elsewhere.is_given(key) && elsewhere.text(key) == own.text(key)) continue;
    const std::vector<Condition> conditions = declaration.all_conditions();
    if (std::any_of(conditions.begin(), conditions.end(),
                    [&](const Condition& condition) { return condition.key == model_key; }))
      continue;
    throw own.error(
        key, {"the model " + own.text(model_key) + " takes no notice of this key", "remove it"});
  }
}

}  // namespace weft
