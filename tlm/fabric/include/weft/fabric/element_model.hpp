#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <weft/base/settings.hpp>
#include <weft/fabric/topology.hpp>
#include <weft/link/link_config.hpp>

namespace weft {

class LinkElement;
class Scheduler;

/// What a link element is constructed from. Everything but `port` outlives the element.
struct ElementContext {
  const char* name;
  Scheduler& scheduler;
  const LinkConfig& link;
  const PortConfig& port;  ///< the port of the device that side 0 faces
  std::uint64_t seed;      ///< different for each element
  /// Makes the run fail, with this message.
  std::function<void(const std::string& violation)> report_violation;
};

/// A model of a module that sits in a link, with its settings already read and checked.
struct ElementModel {
  std::function<std::unique_ptr<LinkElement>(const ElementContext&)> make{};
  /// The minimum delay that the element adds to a frame, in each direction. A message's best time
  /// includes it.
  Picoseconds min_delay_ps = 0;
  /// The maximum delay that the element adds. Automatic headroom includes it.
  Picoseconds max_delay_ps = min_delay_ps;
};

/// The properties that an element model declares when it registers.
struct ElementTraits {
  /// The element has SystemC processes, so the fabric must not run ahead of the kernel.
  bool has_processes = true;
  /// False if the element passes every frame on at once and unchanged.
  bool alters_frames = true;
};

/// The registry of element models, whose names are the values of `element.NAME.model`. The `Names`
/// argument holds the table's name, which the model needs to read its own keys.
using ElementModels = Registry<ElementModel(const Settings&, const Names&), ElementTraits>;

/// A link element in a plan. It comes from an `[element.NAME]` table, or from a higher layer.
struct PlannedElement : ElementModel, ElementTraits {
  std::string name;
  PortRef end;  ///< the end of the link that side 0 faces
  std::string table = "element." + name;
  bool is_thread_safe = false;
};

/// Returns the scenario's elements in order of name, and adds their delays to the topology's
/// cables. Throws InputError.
std::vector<PlannedElement> plan_elements(const Settings& settings, Topology& topology);

}  // namespace weft
