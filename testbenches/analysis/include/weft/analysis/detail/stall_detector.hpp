#pragma once

#include <weft/fabric/network_snapshot.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// Distinguishes a deadlock from a long wait. A fabric has stalled if it holds packets, and no
/// packet, credit or resume has moved for longer than the detector's patience. Refreshed pauses and
/// pending timeouts do not count as movement.
class StallDetector {
 public:
  /// The plan and the network must outlive the detector.
  StallDetector(const FabricPlan& plan, const Network& network);

  /// The time at which `has_stalled` should next be called.
  Picoseconds next_look_ps() const { return next_look_ps_; }

  /// A time that is longer than anything in flight can take to have an effect. It includes a port's
  /// wait for a timer after a lost frame.
  Picoseconds patience_ps() const { return patience_ps_; }
  /// Call this at `next_look_ps` or later, when all events before `now` have run.
  bool has_stalled(Picoseconds now, Picoseconds last_delivery_ps, Picoseconds next_event_ps);

 private:
  const FabricPlan& plan_;
  const Network& network_;
  Picoseconds patience_ps_;
  Picoseconds next_look_ps_;
  std::int64_t last_movement_ = -1;
};

}  // namespace weft
