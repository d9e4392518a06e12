#pragma once

#include <weft/base/finding.hpp>

namespace weft {

class Settings;
struct FabricPlan;

/// Warns of settings that are valid, but that probably do not mean what the user thinks.
void warn_of_doubtful_settings(const Settings& settings, const FabricPlan& plan,
                               Findings& findings);

}  // namespace weft
