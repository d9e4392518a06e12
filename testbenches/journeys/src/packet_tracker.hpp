#pragma once

#include <weft/fabric/fabric_plan.hpp>

#include "connection_tracker.hpp"
#include "flit_tracker.hpp"
#include "port_tracker.hpp"

namespace weft {

/// Follows every packet from device to device, recognising it by its headers. It adds the steps to
/// journeys, and notifies the PortTracker of the packets that ports send and that switches queue.
class PacketTracker {
 public:
  /// The arguments must outlive the tracker.
  PacketTracker(const FabricPlan& plan, const Scheduler& scheduler, ConnectionTracker& connections);

  DeviceWatcher& make_watcher(NodeId node) { return watchers_.emplace_back(*this, node); }
  PortTracker& ports() { return ports_; }

  /// Called when an adapter has made a packet, which it will send by this port.
  void on_made(PortRef port, const PacketHeaders& packet,
               const ConnectionTracker::Attribution& attribution);
  /// Called when a packet's last bit has reached its endpoint. Begins the last step of its journey,
  /// and returns the journey, or null if it has none.
  Journey* on_arrival(const PacketHeaders& packet);
  void on_accepted(const PacketHeaders& packet);
  /// Returns the drop of an earlier packet, if any, that makes an in-order receiver refuse this
  /// packet.
  std::optional<Drop> drop_before(const PacketHeaders& packet) const;

 private:
  using Attribution = ConnectionTracker::Attribution;

  struct Made {
    PacketHeaders packet;
    Attribution attribution;
  };

  struct InFlight {
    PacketHeaders packet;
    Attribution attribution;
    PortTracker::Outlet from{};  ///< the outlet that last sent it
    /// its number at that outlet, while the next switch queues it
    std::optional<std::int64_t> kept{};
    PortId egress = kNoPort;  ///< its output at that switch
  };
  using InFlights = std::unordered_multimap<std::uint64_t, InFlight>;

  struct Watcher final : DeviceWatcher {
    Watcher(PacketTracker& its_tracker, NodeId its_node) : tracker(its_tracker), node(its_node) {}

    void on_admit(const Descriptor& descriptor, Picoseconds ready_ps) override {
      tracker.admit(node, descriptor, ready_ps);
    }
    void on_send(PortId port, const PacketHeaders& packet, Lane lane,
                 Picoseconds tail_ps) override {
      tracker.send({{node, port}, lane}, packet, tail_ps);
    }
    void on_replay(PortId port, const PacketHeaders& packet, Picoseconds tail_ps) override {
      tracker.replay({node, port}, packet, tail_ps);
    }
    void on_control_frame(PortId port, Picoseconds tail_ps) override {
      tracker.ports_.note_busy({node, port}, {Occupant::Kind::kControlFrame}, tracker.now(),
                               tail_ps);
    }
    void on_gap(PortId port, Lane lane, Picoseconds tail_ps) override {
      tracker.flits_.on_gap({{node, port}, lane}, tail_ps);
    }
    void on_stall(PortId port, Picoseconds end_ps) override {
      tracker.flits_.on_stall({node, port}, tracker.now(), end_ps);
    }
    void on_hold(PortId port, PortHold hold, LaneMask lanes) override {
      tracker.ports_.note_hold({node, port}, hold, lanes, tracker.now());
    }
    void on_drop(PortId port, const PacketHeaders& packet, DropCause cause) override {
      tracker.drop({node, port}, packet, cause);
    }

    PacketTracker& tracker;
    NodeId node;
  };

  Picoseconds now() const { return scheduler_.now(); }
  void admit(NodeId node, const Descriptor& descriptor, Picoseconds ready_ps);
  void send(PortTracker::Outlet outlet, const PacketHeaders& packet, Picoseconds tail_ps);
  void replay(PortRef port, const PacketHeaders& packet, Picoseconds tail_ps);
  void drop(PortRef port, const PacketHeaders& packet, DropCause cause);

  InFlights::iterator find(const PacketHeaders& packet, NodeId node, bool may_be_kept,
                           PortId egress = kNoPort);
  Attribution take_attribution(NodeId node, const PacketHeaders& packet);
  void dequeue(InFlight& in_flight);
  void forget_needless_replays(Journey& journey, Picoseconds tail_ps) const;

  const FabricPlan& plan_;
  const Scheduler& scheduler_;
  ConnectionTracker& connections_;
  PortTracker ports_;
  FlitTracker flits_{ports_};
  std::deque<Watcher> watchers_;
  std::vector<std::vector<Made>> made_;  ///< by host: packets not yet sent, oldest first
  InFlights in_flight_;                  ///< by a hash of the headers
  /// The drops after the last packet that a queue pair accepted, by that queue pair and sequence
  /// number.
  std::unordered_map<std::uint64_t, std::map<std::uint32_t, Drop>> gaps_;
};

}  // namespace weft
