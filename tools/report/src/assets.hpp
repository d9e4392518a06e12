#pragma once

namespace weft {

/// What the build embeds from report/web, and Chart.js.
extern const char* const kPageStyle;
extern const char* const kPageScript;

}  // namespace weft
