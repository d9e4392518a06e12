#pragma once

#include <weft/base/table.hpp>
#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// The names of its two tables, which no traffic can have.
constexpr const char* kContendedMomentsTable = "contention.moments";
constexpr const char* kContendedSwitchesTable = "contention.switches";

/// Lists where a flow-level run's flows contended, and warns if fair sharing is known to mislead
/// there. `congestion` names the adapters' congestion control.
void report_contention(const NetworkSnapshot& network, const std::string& congestion,
                       Metrics& metrics, std::vector<Table>& tables, Findings& findings);

}  // namespace weft
