#pragma once

#include "transactor.hpp"

namespace weft {

/// The width of the RTL InfiniBand switch's datapath. It is also the size of a cell and of a
/// credit.
constexpr Bytes kBeatBytes = 64;

/// Returns the value that a pipelined design drives on `forwarding_cycles_o`. A design without that
/// pin is assumed to have packet_switch's stages, and to act on a credit update at once.
std::optional<Cycles> stated_forwarding_cycles(RtlHarness& rtl);

/// Throws ValueError unless the scenario's keys describe the RTL switch, and the RTL can serve the
/// fabric. So the same scenario without its [rtl] table is a model of the RTL.
void check_switch_settings(const Placement& placement);

}  // namespace weft
