#pragma once

#include <weft/fabric/path_model.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// A flow's best time, taken apart.
class BestPace {
 public:
  BestPace(const FabricPlan& plan, const PathModel& paths, const Flow& flow);

  /// What one more packet adds to it.
  Picoseconds time_for(const PacketHeaders& packet) const;
  /// The hosts' fixed latencies.
  Picoseconds hosts_ps() const { return hosts_ps_; }
  /// What a tree takes beyond the first switch.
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
  double ps_a_byte_ = 0;  ///< on the wire
};

}  // namespace weft
