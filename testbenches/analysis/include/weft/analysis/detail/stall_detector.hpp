#pragma once

#include <weft/network/fabric.hpp>

namespace weft {

/// Tells a deadlock from a long wait. A fabric has stalled if it holds packets, and neither a
/// packet nor a credit nor a resume has moved for longer than any flight, or wait for a lost frame,
/// can last. Refreshed pauses and pending timeouts do not count as movement.
class StallDetector {
 public:
  explicit StallDetector(const Fabric& fabric);

  Picoseconds next_look_ps() const { return next_look_ps_; }

  /// To be called at `next_look_ps`, with all events before it run.
  bool has_stalled(Picoseconds last_delivery_ps, Picoseconds next_event_ps);

 private:
  std::int64_t movement() const;

  const Fabric& fabric_;
  Picoseconds patience_ps_;
  Picoseconds next_look_ps_;
  std::int64_t last_movement_ = -1;
};

}  // namespace weft
