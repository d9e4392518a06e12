#pragma once

#include <algorithm>

#include <weft/base/units.hpp>

namespace weft {

/// A resource that does one piece of work at a time, in the order of the requests.
struct SerialResource {
  Picoseconds free_ps = 0;
  Picoseconds busy_ps = 0;

  /// Schedules a piece of work, and returns the time at which it starts.
  Picoseconds book(Picoseconds earliest_ps, Picoseconds duration_ps) {
    const Picoseconds start_ps = std::max(earliest_ps, free_ps);
    free_ps = start_ps + duration_ps;
    busy_ps += duration_ps;
    return start_ps;
  }
};

}  // namespace weft
