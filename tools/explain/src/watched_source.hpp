#pragma once

#include <weft/traffic/source.hpp>

#include "critical_path.hpp"

namespace weft {

/// Wraps a source, so that `path` is notified of every message that the source posts and of every
/// event that it receives. `path` must outlive the wrapper. The wrapper reports no results, and
/// works only in a run with one partition.
std::unique_ptr<Source> watch_source(std::unique_ptr<Source> source, CriticalPath& path);

}  // namespace weft
