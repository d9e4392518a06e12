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

/// What an element in a link is made from. All but `port` outlives the element.
struct ElementContext {
  const char* name;
  Scheduler& scheduler;
  const LinkConfig& link;
  const PortConfig& port;  ///< of the device that side 0 faces
  std::uint64_t seed;      ///< different for each element
  /// Fails the run, with a message.
  std::function<void(const std::string& violation)> report_violation;
};

/// A model of something in a link, with its settings read and checked.
struct ElementModel {
  std::function<std::unique_ptr<LinkElement>(const ElementContext&)> make{};
  /// What it adds to a frame's delay, each way. Best times count the least, and automatic headroom
  /// the most.
  Picoseconds min_delay_ps = 0;
  Picoseconds max_delay_ps = min_delay_ps;
};

struct ElementTraits {
  /// It has SystemC processes, so the fabric may not run ahead of the kernel.
  bool has_processes = true;
  /// False if it passes every frame on at once, as it came.
  bool alters_frames = true;
};

/// The values of `element.NAME.model`. `Names` has the table's name, with which to read its keys.
using ElementModels = Registry<ElementModel(const Settings&, const Names&), ElementTraits>;

/// One [element.NAME] table, or an element that a higher layer adds.
struct PlannedElement : ElementModel, ElementTraits {
  std::string name;
  PortRef end;  ///< which side 0 faces
  std::string table = "element." + name;
  bool is_thread_safe = false;
};

/// The scenario's elements, in order of name. Their delays go into the topology's cables. Throws
/// InputError.
std::vector<PlannedElement> plan_elements(const Settings& settings, Topology& topology);

}  // namespace weft
