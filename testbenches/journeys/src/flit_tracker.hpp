#pragma once

#include <map>

#include <weft/journeys/journey.hpp>

#include "port_tracker.hpp"

namespace weft {

/// Records what delays a packet after it has started, on a link of flits.
class FlitTracker {
 public:
  explicit FlitTracker(PortTracker& ports) : ports_(ports) {}

  /// `journey` may be null. Otherwise its last step must be this transmission.
  void on_send(PortTracker::Outlet outlet, const Occupant& occupant, Journey* journey,
               Picoseconds now, Picoseconds tail_ps);
  void on_gap(PortTracker::Outlet outlet, Picoseconds tail_ps);
  void on_stall(PortRef port, Picoseconds now, Picoseconds end_ps);

 private:
  struct Sent {
    Occupant occupant;
    Journey* journey = nullptr;
    std::size_t step = 0;
    Picoseconds tail_ps = 0;
  };

  void interrupt(PortRef port, const Occupant& occupant, Picoseconds now, Picoseconds end_ps);

  PortTracker& ports_;
  std::map<PortRef, std::map<Lane, Sent>> last_sent_;
};

}  // namespace weft
