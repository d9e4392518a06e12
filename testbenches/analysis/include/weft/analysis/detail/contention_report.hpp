#pragma once

#include <weft/base/table.hpp>
#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// The names of the report's two tables. They contain a dot, so no traffic can have the same name.
constexpr const char* kContendedMomentsTable = "contention.moments";
constexpr const char* kContendedSwitchesTable = "contention.switches";

/// Lists where the flows of a flow-level run contended, and warns where fair sharing is known to
/// give misleading times. `congestion` is the name of the adapters' congestion control.
void report_contention(const NetworkSnapshot& network, const std::string& congestion,
                       Metrics& metrics, std::vector<Table>& tables, Findings& findings);

}  // namespace weft
