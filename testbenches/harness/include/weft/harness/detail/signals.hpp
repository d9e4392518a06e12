#pragma once

#include <functional>
#include <string>
#include <vector>

#include <weft/harness/run_plan.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// One quantity of a port and lane.
struct Signal {
  std::vector<std::string> scopes;  ///< as in leaf0, port3, lane3
  std::string name;
  int bits = 1;
  std::function<std::int64_t()> read;
};

/// The ports that "leaf0", "leaf0:3" or "leaf0:spine1" names. Throws ValueError.
std::vector<PortRef> ports_named(const Topology& topology, const std::string& text);

/// The lanes of the lossless priorities, of the default one, and of any that a source is given.
LaneMask lanes_named_in(const RunPlan& plan);

/// The queues, and the credits or pause state, of some of a port's lanes.
std::vector<Signal> signals_of(const FabricPlan& plan, const Network& network, PortRef end,
                               LaneMask lanes);

}  // namespace weft
