#pragma once

#include <functional>
#include <string>
#include <vector>

#include <weft/harness/run_plan.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// One quantity of a port's lane that can be traced, such as the length of its queue.
struct Signal {
  std::vector<std::string> scopes;  ///< as in leaf0, port3, lane3
  std::string name;
  int bits = 1;
  std::function<std::int64_t()> read;
};

/// Returns the ports that "leaf0", "leaf0:3" or "leaf0:spine1" names. Throws ValueError.
std::vector<PortRef> ports_named(const Topology& topology, const std::string& text);

/// Returns the lanes that a scenario uses: those of the lossless priorities, the default priority,
/// and any priority that a key names.
LaneMask lanes_named_in(const RunPlan& plan);

/// Returns the signals of some of a port's lanes: their queues, and their credits or pause state.
std::vector<Signal> signals_of(const FabricPlan& plan, const Network& network, PortRef end,
                               LaneMask lanes);

}  // namespace weft
