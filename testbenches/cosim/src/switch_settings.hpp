#pragma once

#include "transactor.hpp"

namespace weft {

/// A beat of the RTL switch's datapath, which is also its cell and its credit.
constexpr Bytes kBeatBytes = 64;

/// What a pipelined design has on `forwarding_cycles_o`. One without that pin has packet_switch's
/// stages, and acts on a credit update at once.
std::optional<Cycles> stated_forwarding_cycles(RtlHarness& rtl);

/// Throws ValueError unless the scenario describes the switch that the RTL is, in a fabric that it
/// can serve. The same scenario without its [rtl] table is then the model of that RTL.
void check_switch_settings(const Placement& placement);

/// Drives the RTL's setting inputs from the scenario. Throws ValueError if one does not fit.
void configure_switch(const Placement& placement);

/// By host: the ports by which the RTL may send to it, a bit each.
std::vector<std::uint64_t> routes_of(const Placement& placement);

}  // namespace weft
