// The mesh and torus topologies.

#include <algorithm>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/topology.hpp>

#include "generators.hpp"

namespace weft {
namespace {

const IntegerListParameter kDimensions =
    declare("fabric.dimensions", "[4, 4]",
            "The number of switches along each of one to three dimensions.")
        .between("1", "4096")
        .when("fabric.topology", {"mesh", "torus"});

const FlagParameter kDatelines =
    declare("fabric.datelines", "true",
            "Whether datelines prevent deadlock. A ring's dateline is the link between its last "
            "switch and its first. A lossless packet that will cross it uses the next lane for its "
            "whole path in that ring. Without datelines, a torus can deadlock.")
        .when("fabric.topology", {"torus"});

const LengthParameter kWrapLength = declare("fabric.wrap_length", "auto",
                                            "The length of the link that closes a ring. `auto` is "
                                            "the length of the other links, as in a folded torus.")
                                        .between("0m", "40000km")
                                        .or_word("auto")
                                        .when("fabric.topology", {"torus"});

const DefaultRule kOneHostOnGridSwitch("fabric.hosts_per_switch",
                                       {"fabric.topology", {"mesh", "torus"}}, "1");
const DefaultRule kPrioritiesOfTorus("switch.pfc.priorities", {"fabric.topology", {"torus"}},
                                     "[3, 4]");

SwitchGrid grid_in(const Settings& settings, bool wraps) {
  const std::vector<std::int64_t> sizes = settings.get(kDimensions);
  if (sizes.empty() || sizes.size() > SwitchGrid::kDimensions) {
    throw settings.error(
        kDimensions, {"the list has " + counted(static_cast<std::int64_t>(sizes.size()), "size"),
                      "give one to three, as in [4, 4, 4]"});
  }
  SwitchGrid grid;
  grid.wraps = wraps;
  grid.hosts_per_switch = static_cast<int>(parse_integer(settings.text("fabric.hosts_per_switch")));
  std::int64_t switches = 1;
  for (std::size_t dimension = 0; dimension < sizes.size(); ++dimension) {
    grid.sizes[dimension] = static_cast<int>(sizes[dimension]);
    switches *= sizes[dimension];
  }
  try {
    Topology::check_switch_count(switches);
  } catch (const ValueError& error) {
    throw settings.error(kDimensions, error);
  }
  return grid;
}

Topology grid_topology(const Settings& settings, bool wraps) {
  const SwitchGrid grid = grid_in(settings, wraps);
  Topology topology(std::int64_t{grid.switch_count()} * grid.hosts_per_switch);
  const NodeId first = topology.add_switches("switch", grid.switch_count());
  const Cable host_cable = Cable::from(settings);
  for (HostId host = 0; host < topology.host_count(); ++host)
    topology.connect(host, first + grid.switch_of(host), host_cable);

  const std::int64_t links = parse_integer(settings.text("fabric.parallel_links"));
  const Cable cable = uplink_cable(settings);
  Cable wrap_cable = cable;
  if (const auto metres = settings.find(kWrapLength))
    wrap_cable.delay_ps = Cable::delay_of(*metres);
  for (int dimension = 0; dimension < SwitchGrid::kDimensions; ++dimension) {
    for (NodeId index = 0; index < topology.switch_count(); ++index) {
      const int next = (grid.coordinate(index, dimension) + 1) % grid.sizes[dimension];
      if (next == 0 && !grid.is_ring(dimension)) continue;
      topology.connect(first + index, first + grid.moved(index, dimension, next),
                       next == 0 ? wrap_cable : cable, links);
    }
  }
  topology.grid = grid;
  return topology;
}

const Topologies::Shipped kMesh("mesh", [](const Settings& settings) {
  return grid_topology(settings, false);
});

const Topologies::Shipped kTorus("torus", [](const Settings& settings) {
  Topology topology = grid_topology(settings, true);
  const auto& sizes = topology.grid->sizes;
  const bool has_ring = *std::max_element(sizes.begin(), sizes.end()) > 2;
  if (!has_ring && settings.find(kWrapLength)) {
    throw settings.error(kWrapLength, {"no link closes a ring, since no dimension is above 2",
                                       "remove the key, or enlarge fabric.dimensions"});
  }
  if (has_ring && settings.get(kDatelines)) topology.lane_scheme = dateline_lanes();
  return topology;
});

}  // namespace
}  // namespace weft
