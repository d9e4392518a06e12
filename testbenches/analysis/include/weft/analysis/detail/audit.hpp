#pragma once

#include <weft/fabric/network_snapshot.hpp>

namespace weft {

/// Adds a violation for each invariant that is broken. Every packet must have been delivered or
/// dropped, or still be held, and the link checkers must have reported nothing. If `is_drained`,
/// every cell and every credit must also have been returned.
void audit(const NetworkSnapshot& network, bool is_drained, Findings& findings);

}  // namespace weft
