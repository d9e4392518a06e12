#pragma once

#include <memory>
#include <vector>

#include <weft/base/pluggable.hpp>
#include <weft/switch/ecn_marker.hpp>
#include <weft/switch/round_robin_arbiter.hpp>
#include <weft/switch/router.hpp>
#include <weft/switch/switch_config.hpp>
#include <weft/switch/switch_shell.hpp>
#include <weft/switch/traffic_manager.hpp>

namespace weft {

class AgentPort;
class CrossbarManager;
class LookupQueues;
class QueueWatchdogs;
class SharedBufferManager;
class SliceBandwidth;

/// A switch ASIC. This class only moves packets between its blocks, and the blocks make the
/// decisions:
///
///     port -> lookup queue -> router -> admission -> pipeline -> traffic manager -> marker -> port
///                                                             -> agent ---------------------> port
class Switch final : public SwitchShell, public ReleasedMembers<Switch> {
 public:
  /// The configuration and the route table must outlive the switch.
  Switch(const sc_core::sc_module_name& name, const DeviceContext& context,
         const SwitchConfig& config, const std::vector<PortConfig>& ports,
         const RouteTable& routes);
  ~Switch() override;

  const Router& router() const { return router_; }
  TrafficManager& traffic_manager() { return *manager_; }
  const TrafficManager& traffic_manager() const { return *manager_; }
  /// Gives access to the marker, which is empty if marking is off. It can be replaced or wrapped
  /// during elaboration.
  Pluggable<Marker, EcnMarker>& marker() { return marker_; }
  /// Returns the switch's agent, and constructs it if nothing has needed it yet.
  SwitchAgent& agent();

  DeviceSnapshot snapshot(const BlockReport& report) const override;
  BufferSnapshot buffer_snapshot() const override { return manager_->buffer_snapshot(); }
  Bytes held_bytes() const override { return manager_->held_bytes(); }
  LaneSnapshot lane_snapshot(PortId id, Lane lane) const override;

 private:
  friend struct Prefetcher<Switch>;
  friend struct ReleasedMembers<Switch>;

  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  void take_turn(ActorTurn& turn) override;
  void prefetch_for(const Event* events, std::size_t count, PrefetchStep step) const override;
  void survey(Footprint& footprint) const override;
  ItemArray items() const override;

  /// Calls `run(manager, has_extras)`, where `manager` has its concrete type and `has_extras` is a
  /// compile-time constant. The extras are the rarer features: an agent, watchdogs, bandwidth or
  /// queue limits, lane steps, multicast, P_Key checks and a watcher. The templates below are thus
  /// compiled for each kind of switch, and a plain switch never tests for an extra.
  template <class Run>
  void specialise(Run run);
  template <bool HasExtras, class Manager>
  [[gnu::noinline, gnu::flatten]] void run_turn(Manager& manager, ActorTurn& turn);
  template <bool HasExtras, class Manager>
  [[gnu::noinline, gnu::flatten]] void run_together(Manager& manager, EventSpan events,
                                                    Picoseconds now);
  template <bool HasExtras, class Manager>
  void run_alone(Manager& manager, const Event& event, Picoseconds now);
  template <bool HasExtras, class Manager>
  void move_packets(Manager& manager, Picoseconds now);
  template <class Manager>
  void handle(Manager& manager, const Event& event);
  template <bool HasExtras>
  bool receive(Slot slot, bool is_alone, Picoseconds now);
  template <bool HasExtras>
  bool look_up(Slot slot, Picoseconds now);
  template <bool HasExtras, class Manager>
  bool admit(Manager& manager, Slot slot, Picoseconds now);
  template <bool HasExtras, class Manager>
  void enqueue(Manager& manager, Slot slot, Picoseconds now);
  template <bool HasExtras, class Manager>
  void transmit(Manager& manager, PortId egress, Picoseconds now);

  [[gnu::noinline]] void handle_rare(const Event& event);
  [[gnu::noinline]] void queue_for_lookup(Slot slot, Picoseconds now);
  [[gnu::noinline]] void look_up_queued(Picoseconds now);
  [[gnu::noinline]] void schedule_write(const Descriptor& descriptor, Picoseconds now);
  [[gnu::noinline]] void schedule_read(BufferClaim claim, Picoseconds now);
  [[gnu::noinline]] void refuse(Slot slot, DropCause cause, Picoseconds now);
  [[gnu::noinline]] void step_lane(Descriptor& descriptor, bool was_chosen);
  [[gnu::noinline]] bool look_up_group(Slot slot, Picoseconds now);
  [[gnu::noinline]] bool replicate(Slot slot, Picoseconds now);
  [[gnu::noinline]] void enqueue_copies(Slot first, Picoseconds now);
  void mark(Descriptor& descriptor, Picoseconds now);
  [[gnu::noinline]] void hand_to_agent(Slot slot, Picoseconds now);
  [[gnu::noinline]] void transmit_from_agent(PortId egress, Lane lane, Picoseconds now);

  // These members serve links that carry flits.
  void set_flit_passage();
  bool holds_for_tail(Slot slot, PortId fastest_egress, Picoseconds now);
  void pass_whole(Slot slot);
  Picoseconds forward_flits(Slot slot, PortId egress, Lane lane, Picoseconds now);

  std::unique_ptr<TrafficManager> manager_;
  /// These two point to `manager_` if it has their type, and are otherwise null.
  SharedBufferManager* shared_buffer_;
  CrossbarManager* crossbar_manager_;
  std::unique_ptr<AgentPort> agent_port_;        ///< null until there is an agent
  std::unique_ptr<QueueWatchdogs> watchdogs_;    ///< null if there are none
  std::unique_ptr<LookupQueues> lookup_queues_;  ///< null if there are none
  std::unique_ptr<SliceBandwidth> bandwidth_;    ///< null if the bandwidth is unlimited
  Pluggable<Marker, EcnMarker> marker_;
  RoundRobinArbiter arrivals_;
  RoundRobinArbiter enqueues_;
  Router router_;
  std::int64_t full_packet_blocks_;
  bool enforces_pkeys_;
  std::int64_t detours_ = 0;
  std::int64_t copies_made_ = 0;
  std::vector<Slot> admitted_copies_;         ///< of the packet that is being replicated
  std::unique_ptr<const EcnConfig> own_ecn_;  ///< null unless the ECN curves depend on the ports
};

}  // namespace weft
