#pragma once

#include <weft/fabric/path_model.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// Splits a flow's best time (its time alone in the fabric) into fixed latencies and a pace, which
/// is the time per byte.
class BestPace {
 public:
  BestPace(const FabricPlan& plan, const PathModel& paths, const Flow& flow);

  /// The time that one more packet adds to the best time.
  Picoseconds time_for(const PacketHeaders& packet) const;
  /// The hosts' fixed latencies.
  Picoseconds hosts_ps() const { return hosts_ps_; }
  /// For a flow into a reduction tree, the latency beyond the first switch.
  Picoseconds tree_ps() const { return tree_ps_; }
  /// The best time of a flow that had only this much payload.
  Picoseconds best_for(Bytes bytes) const;

 private:
  Bytes gap_bytes_;
  Bytes payload_bytes_;
  Bytes wire_bytes_;
  Picoseconds best_ps_;
  Picoseconds hosts_ps_ = 0;
  Picoseconds tree_ps_ = 0;
  double ps_per_byte_ = 0;  ///< per byte on the wire
};

}  // namespace weft
