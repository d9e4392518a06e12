#pragma once

#include <array>
#include <type_traits>
#include <vector>

#include <weft/base/waiting_line.hpp>
#include <weft/hca/queue_pair.hpp>
#include <weft/link/descriptor.hpp>
#include <weft/link/qos_config.hpp>

namespace weft {

/// Replaces PortId in an adapter that uses one port, so that its code is compiled without port
/// loops.
using OnlyPort = std::integral_constant<PortId, 0>;

/// Decides the order in which an adapter sends. Within a lane, acknowledgements and other control
/// packets go first. The ready queue pairs then send round robin, one packet each. With several
/// ports, each port takes the first ready queue pair that may use it.
class QueuePairScheduler {
 public:
  using Turn = EndpointOwner::Turn;

  QueuePairScheduler(const QosConfig& qos, PacketPool& pool, PortId ports = 1)
      : qos_(qos), pool_(pool), lanes_(static_cast<std::size_t>(qos.lanes * ports)) {}

  /// Changes a queue pair's state. If it becomes ready, it joins the back of its lane's queue.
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

  /// Returns the lanes that have a ready queue pair.
  LaneMask ready_lanes() const { return ready_lanes_; }
  LaneMask ready_lanes(OnlyPort /*port*/) const { return ready_lanes_; }
  /// Returns the lanes that have a ready queue pair which may use this port.
  LaneMask ready_lanes(PortId port) const {
    LaneMask lanes = 0;
    for (LaneMask rest = ready_lanes_; rest != 0; rest = without_lowest(rest)) {
      if (find_ready(lowest_lane(rest), port) != nullptr) lanes |= lane_bit(lowest_lane(rest));
    }
    return lanes;
  }
  /// Returns the next queue pair to send in a lane, which must have a ready one.
  QueuePair& first_ready(Lane lane, OnlyPort /*port*/) const { return *lanes_[lane].ready.front(); }
  QueuePair& first_ready(Lane lane, PortId port) const { return *find_ready(lane, port); }
  /// True if any queue pair is in this state. The answer is not valid for kIdle.
  bool has_any(Turn turn) const { return counts_[static_cast<std::size_t>(turn)] > 0; }

  void push_control(Slot slot, PortId port) {
    const Lane lane = qos_.lane_of[pool_[slot].packet.priority];
    lanes_[place_of(lane, port)].control.push(pool_, slot);
    control_lanes_[port] |= lane_bit(lane);
  }

  LaneMask control_lanes(PortId port) const { return control_lanes_[port]; }
  const Packet& first_control(Lane lane, PortId port) const {
    return pool_[lanes_[place_of(lane, port)].control.front()].packet;
  }

  Packet pop_control(Lane lane, PortId port) {
    SlotQueue& control = lanes_[place_of(lane, port)].control;
    const Slot slot = control.pop(pool_);
    if (control.empty()) control_lanes_[port] = without(control_lanes_[port], lane_bit(lane));
    return pool_.take(slot);
  }

 private:
  friend struct Prefetcher<Hca>;

  std::size_t place_of(Lane lane, PortId port) const {
    return std::size_t{port} * static_cast<std::size_t>(qos_.lanes) + lane;
  }
  QueuePair* find_ready(Lane lane, PortId port) const {
    QueuePair* pair = lanes_[lane].ready.front();
    while (pair != nullptr && !has_port(pair->ports, port)) pair = pair->behind;
    return pair;
  }

  struct LaneQueues {
    SlotQueue control;
    WaitingLine<QueuePair> ready;
  };

  const QosConfig& qos_;
  PacketPool& pool_;
  /// Indexed by port and lane. The ready queue pairs of all ports are in the first port's entries.
  std::vector<LaneQueues> lanes_;
  std::array<std::int32_t, 5> counts_{};  ///< the queue pairs in each state
  LaneMask ready_lanes_ = 0;
  std::array<LaneMask, kMaxAdapterPorts> control_lanes_{};
};

}  // namespace weft
