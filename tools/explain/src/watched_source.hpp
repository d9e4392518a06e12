#pragma once

#include <weft/traffic/source.hpp>

#include "critical_path.hpp"

namespace weft {

/// A source that acts as the given one does, and tells the path, which must outlive it, what that
/// hears and posts. It reports nothing, and is for a run with one partition.
std::unique_ptr<Source> watch_source(std::unique_ptr<Source> source, CriticalPath& path);

}  // namespace weft
