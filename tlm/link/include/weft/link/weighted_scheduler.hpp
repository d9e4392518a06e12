#pragma once

#include <memory>

#include <weft/link/qos_config.hpp>
#include <weft/link/tx_scheduler.hpp>

namespace weft {

/// Shares an output between lanes according to `link.qos`. It is called only when several lanes are
/// ready, so the weights count only traffic that was sent under contention.
class WeightedScheduler : public TxScheduler {
 public:
  /// Makes a scheduler with InfiniBand's arbitration tables, or with Ethernet's strict priority and
  /// deficit round robin.
  static std::unique_ptr<WeightedScheduler> make(const QosConfig& config);

  /// The lane whose turn it is. Asking again before `charge` gives the same answer.
  virtual Lane pick_lane(LaneMask ready) = 0;
  /// Records that the lane last picked has sent a packet.
  virtual void charge(Bytes frame_bytes) = 0;

  Choice pick(LaneMask ready, const HeadPackets& /*heads*/, Picoseconds /*now*/) final {
    return {pick_lane(ready)};
  }
  void on_send(Lane /*lane*/, Bytes frame_bytes, Picoseconds /*now*/) final { charge(frame_bytes); }
};

}  // namespace weft
