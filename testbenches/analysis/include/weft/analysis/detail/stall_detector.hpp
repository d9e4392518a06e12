#pragma once

#include <weft/fabric/network_snapshot.hpp>
#include <weft/network/network.hpp>

namespace weft {

/// Tells a deadlock from a long wait. A fabric has stalled if it holds packets, and neither a
/// packet nor a credit nor a resume has moved for longer than any flight, or wait for a lost frame,
/// can last. Refreshed pauses and pending timeouts do not count as movement.
class StallDetector {
 public:
  /// Both must outlive the detector.
  StallDetector(const FabricPlan& plan, const Network& network);

  Picoseconds next_look_ps() const { return next_look_ps_; }

  /// Longer than anything on its way can take to have an effect.
  Picoseconds patience_ps() const { return patience_ps_; }
  /// To be called at `next_look_ps` or later, with all events before `now` run.
  bool has_stalled(Picoseconds now, Picoseconds last_delivery_ps, Picoseconds next_event_ps);

 private:
  const FabricPlan& plan_;
  const Network& network_;
  Picoseconds patience_ps_;
  Picoseconds next_look_ps_;
  std::int64_t last_movement_ = -1;
};

}  // namespace weft
