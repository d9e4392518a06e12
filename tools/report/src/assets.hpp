#pragma once

namespace weft {

/// The style sheet and the scripts of tools/report/web, which the build embeds. The scripts include
/// Chart.js.
extern const char* const kPageStyle;
extern const char* const kPageScript;

}  // namespace weft
