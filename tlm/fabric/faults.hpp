#pragma once

#include <vector>

#include <weft/fabric/topology.hpp>
#include <weft/hca/pcie.hpp>

namespace weft {

struct SlowHost {
  HostId host;
  SlowSpell spell;
};

/// The scenario's faults, in order of start. Throws InputError.
std::vector<SlowHost> read_slow_hosts(const Settings& settings, const Topology& topology);

}  // namespace weft
