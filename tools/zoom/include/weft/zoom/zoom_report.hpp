#pragma once

#include <weft/zoom/zoom.hpp>

namespace weft {

/// Sentences that say which stretch was chosen, and which of its traffic was kept.
Texts describe(const Zoom::Request& request, const Zoom::Outcome& outcome);

/// Commands to try on the scenario, once it is at `path`.
Texts next_commands(const Zoom::Outcome& outcome, const std::string& path);

std::string zoom_json(const Zoom::Outcome& outcome, const std::string& path);

}  // namespace weft
