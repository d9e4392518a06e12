#pragma once

#include <weft/report/page.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// Adds what the GPUs did over time, for the sources that have a timeline.
void add_timelines(Page& page, const std::vector<NamedSource>& sources, Picoseconds end_ps);

}  // namespace weft
