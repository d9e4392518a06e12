#include <weft/fabric/detail/device_names.hpp>
#include <weft/fabric/element_model.hpp>

namespace weft {
namespace {

const ChoiceParameter kElementModel =
    declare("element.*.model", "",
            "The module that is placed in the link. `checker` checks the protocol on this one "
            "link, as `link.check` does on all links.")
        .one_from(ElementModels::names);

const TextParameter kElementLink = declare("element.*.link", "",
                                           R"(The link's two devices, as in ["leaf0", "spine1"]. )"
                                           "If they have parallel links, the first is used.");

PortRef free_link(const Settings& settings, const std::string& name, const Topology& topology,
                  const std::vector<PlannedElement>& others) {
  try {
    const PortRef end = link_named(topology, settings.get(kElementLink, {name}));
    for (const PlannedElement& other : others) {
      if (other.end == end || other.end == topology.far_end(end))
        throw ValueError("element." + other.name + " is already in this link",
                         "put at most one in a link");
    }
    return end;
  } catch (const ValueError& error) {
    throw settings.error(kElementLink, error, {name});
  }
}

}  // namespace

std::vector<PlannedElement> plan_elements(const Settings& settings, Topology& topology) {
  std::vector<PlannedElement> elements;
  for (const std::string& name : settings.names_in("element")) {
    const std::string model = settings.get(kElementModel, {name});
    const PortRef end = free_link(settings, name, topology, elements);
    elements.push_back(
        {ElementModels::find(model)(settings, {name}), ElementModels::traits(model), name, end});
    elements.back().is_thread_safe = ElementModels::is_thread_safe(model);
    Cable cable = topology.link(end).cable;
    cable.min_element_ps = elements.back().min_delay_ps;
    cable.max_element_ps = elements.back().max_delay_ps;
    topology.set_cable(end, cable);
  }
  return elements;
}

}  // namespace weft
