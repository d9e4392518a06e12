#pragma once

#include <array>
#include <vector>

#include <weft/base/waiting_line.hpp>
#include <weft/hca/queue_pair.hpp>
#include <weft/link/descriptor.hpp>
#include <weft/link/qos_config.hpp>

namespace weft {

/// The order in which an adapter sends. Within a lane, acknowledgements and other control packets
/// go first, and then the queue pairs that are ready take turns, a packet each.
class QueuePairScheduler {
 public:
  using Turn = EndpointOwner::Turn;

  QueuePairScheduler(const QosConfig& qos, PacketPool& pool)
      : qos_(qos), pool_(pool), lanes_(static_cast<std::size_t>(qos.lanes)) {}

  /// One that becomes ready joins the back of its lane's line.
  void move(QueuePair& pair, Turn turn) {
    if (pair.turn_ == turn) return;
    const Lane lane = qos_.lane_of[pair.connection().priority];
    WaitingLine<QueuePair>& line = lanes_[lane].ready;
    if (pair.turn_ == Turn::kReady) {
      line.remove(pair);
      if (line.empty()) ready_lanes_ = without(ready_lanes_, lane_bit(lane));
    } else if (turn == Turn::kReady) {
      line.push(pair);
      ready_lanes_ |= lane_bit(lane);
    }
    --counts_[static_cast<std::size_t>(std::exchange(pair.turn_, turn))];
    ++counts_[static_cast<std::size_t>(turn)];
  }

  /// Those with a queue pair that is ready.
  LaneMask ready_lanes() const { return ready_lanes_; }
  QueuePair& first_ready(Lane lane) const { return *lanes_[lane].ready.front(); }
  /// Of the turns other than kIdle.
  bool has_any(Turn turn) const { return counts_[static_cast<std::size_t>(turn)] > 0; }

  void push_control(Slot slot) {
    const Lane lane = qos_.lane_of[pool_[slot].packet.priority];
    lanes_[lane].control.push(pool_, slot);
    control_lanes_ |= lane_bit(lane);
  }

  LaneMask control_lanes() const { return control_lanes_; }
  const Packet& first_control(Lane lane) const {
    return pool_[lanes_[lane].control.front()].packet;
  }

  Packet pop_control(Lane lane) {
    const Slot slot = lanes_[lane].control.pop(pool_);
    if (lanes_[lane].control.empty()) control_lanes_ = without(control_lanes_, lane_bit(lane));
    return pool_.take(slot);
  }

 private:
  friend struct Prefetcher<Hca>;

  struct LaneLines {
    SlotQueue control;
    WaitingLine<QueuePair> ready;
  };

  const QosConfig& qos_;
  PacketPool& pool_;
  std::vector<LaneLines> lanes_;
  LaneMask control_lanes_ = 0;
  LaneMask ready_lanes_ = 0;
  std::array<std::int32_t, 5> counts_{};  ///< by turn
};

}  // namespace weft
