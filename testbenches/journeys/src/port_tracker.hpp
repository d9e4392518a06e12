#pragma once

#include <optional>

#include <weft/base/fifo.hpp>
#include <weft/base/stopwatch.hpp>
#include <weft/journeys/port_log.hpp>

namespace weft {

/// Tracks what every port sends and what holds it back, and traces each hold to its origin. It
/// keeps a log only for the ports that are of interest.
class PortTracker {
 public:
  /// One lane of one port.
  struct Outlet {
    PortRef port;
    Lane lane = 0;
  };

  /// The topology must outlive the tracker.
  explicit PortTracker(const Topology& topology);

  /// Adds `change` to a port's count of interest. The port is logged while the count is above 0.
  void add_interest(PortRef port, int change, Picoseconds now);

  void note_busy(PortRef port, const Occupant& occupant, Picoseconds now, Picoseconds until_ps);
  /// Extends a packet's time on a link of flits by this span, because the packet was interrupted.
  void prolong(PortRef port, const PortLog::Busy& span);
  void note_hold(PortRef port, PortHold hold, LaneMask lanes, Picoseconds now);

  /// Records that a switch has queued a packet that came from outlet `from`, for outlet `to`.
  /// Returns the packet's number, for `note_gone`.
  std::int64_t note_kept(Outlet from, Outlet to, Picoseconds ready_ps, Picoseconds now);
  void note_gone(Outlet from, std::int64_t number, Picoseconds now);

  /// Ends the holds that are still in force.
  void finish(Picoseconds now);
  const PortLog& log_of(PortRef port) const { return ports_[place_of(port)].log; }

 private:
  struct Kept {
    Outlet to;
    Picoseconds ready_ps = 0;
    /// The total time for which `to` had been blocked when the packet came.
    Picoseconds blocked_before_ps = 0;
    bool is_gone = false;
  };

  struct LaneState {
    Lane lane = 0;
    std::optional<PortHold> hold{};
    Picoseconds held_since_ps = 0;
    Stopwatch blocked{};              ///< by flow control
    HoldOrigin origin{};              ///< of its last blockage, as known so far
    Picoseconds longest_wait_ps = 0;  ///< the longest wait of a packet that `origin` is based on
    Fifo<Kept> kept{};                ///< its packets that the peer has queued, oldest first
    std::int64_t first_kept = 0;

    HoldOrigin own_origin(PortRef port) const {
      const bool has_kept = first_kept > 0 || !kept.empty();
      return {port, has_kept ? HoldOrigin::Kind::kHeldByPeer : HoldOrigin::Kind::kUnseen};
    }
    Picoseconds oldest_wait_ps(Picoseconds now) const {
      return kept.empty() ? Picoseconds{0} : now - kept.front().ready_ps;
    }
  };

  struct PortState {
    std::vector<LaneState> lanes{};  ///< the lanes that have been used
    LaneMask held = 0;
    int interest = 0;
    Picoseconds interest_ended_ps = -1;
    std::vector<PortLog::Busy> latest{};  ///< its last frame, and any interruptions
    PortLog log{};
  };

  std::size_t place_of(PortRef port) const { return first_places_[port.node] + port.port; }
  LaneState& state_of(Outlet outlet);
  void begin_hold(Outlet outlet, PortHold hold, Picoseconds now);
  void end_hold(Outlet outlet, Picoseconds now);
  void review_origin(Outlet outlet, Picoseconds now);
  HoldOrigin origin_of(Outlet outlet, Picoseconds now);

  const Topology& topology_;
  std::vector<std::size_t> first_places_;  ///< by node
  std::vector<PortState> ports_;
};

}  // namespace weft
