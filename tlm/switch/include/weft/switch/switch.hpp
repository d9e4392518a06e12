#pragma once

#include <optional>
#include <vector>

#include <weft/link/device.hpp>
#include <weft/switch/mmu.hpp>
#include <weft/switch/reduction_engine.hpp>
#include <weft/switch/round_robin_arbiter.hpp>
#include <weft/switch/router.hpp>
#include <weft/switch/switch_config.hpp>

namespace weft {

/// A switch ASIC. It moves packets between its blocks, which make all the decisions:
///
///     port -> router -> ingress buffer -> pipeline -> [crossbar] -> queue -> marker -> port
///
/// A packet's cells and credits are taken when the switch starts on it, and given back when its
/// tail leaves the buffer: for the wire in a shared-buffer switch, else for the crossbar.
class Switch final : public Device, private PortLoads, private ReductionEngine::Owner {
 public:
  /// The configuration and the route table must outlive the switch.
  Switch(const sc_core::sc_module_name& name, const DeviceContext& context,
         const SwitchConfig& config, const std::vector<PortConfig>& ports,
         const RouteTable& routes);

  std::int64_t packets_held() const override {
    return packets_left(packets_gone_) + diverted_packets_;
  }

  /// For RTL to which the ports are diverted: what it holds now, in this switch's place.
  void account_for(std::int64_t packets, Cells cells) {
    diverted_packets_ = packets;
    cells_held_ = cells;
    peak_cells_ = std::max(peak_cells_, cells);
  }

  const Router& router() const { return router_; }
  const Pipeline& pipeline() const { return pipeline_; }
  /// Null in a shared-buffer switch.
  const Crossbar* crossbar() const { return crossbar_.get(); }

  /// Null until something has needed it.
  const ReductionEngine* engine() const { return engine_.get(); }
  ReductionEngine& make_engine();

  /// Null under credits.
  const Mmu* ingress_buffer() const { return buffer_.get(); }

  /// Those in which it has ever routed a packet.
  LaneMask lanes_used() const { return lanes_used_; }

  Bytes buffer_bytes() const { return cells_held_ * cell_bytes_; }
  Bytes queue_bytes(PortId egress, Lane lane) const {
    return queues_[queue_index(egress, lane)].cells * cell_bytes_;
  }
  Bytes peak_buffer_bytes() const { return peak_cells_ * cell_bytes_; }
  Bytes peak_headroom_bytes() const { return buffer_ ? buffer_->peak_headroom() * cell_bytes_ : 0; }
  bool has_freed_all_cells() const { return cells_held_ == 0 && (!buffer_ || buffer_->is_empty()); }

  /// The outputs for which packets from this ingress are waiting now.
  std::vector<PortId> outputs_holding(PortId ingress) const;

  /// The output whose long queue this ingress's packets have most often joined, if any.
  std::optional<PortId> output_blamed_by(PortId ingress) const {
    const PortState& state = states_[ingress];
    return state.blame_margin > 0 ? std::optional(state.blamed_output) : std::nullopt;
  }

  std::int64_t detours() const { return detours_; }
  std::int64_t notices_dropped(std::size_t cause) const { return notices_dropped_[cause]; }

  /// Grows whenever a packet is taken in, queued or discarded.
  std::int64_t steps_taken() const { return steps_taken_; }

 private:
  enum SwitchEvent : std::uint8_t {
    kLeavesPipeline = kFirstDeviceEvent,
    kCrossed,
    kPauseRequest,
    kWatchdogDue,
    kReachesEngine,
    kEngineDue,
  };

  /// What to free when a packet's tail has left the buffer.
  struct Departure {
    Picoseconds end_ps = kNever;
    PortId ingress = 0;
    PortId egress = 0;
    std::uint16_t frame_bytes = 0;
    Lane lane = 0;
    Lane egress_lane = 0;
  };

  static constexpr PortId kNoPort = kMaxPorts;

  struct alignas(kCacheLineBytes) PortState {
    Departure departure;      ///< by this egress, or with a crossbar from this ingress
    Slot next_out = kNoSlot;  ///< a guess at the next packet to be sent, for prefetching
    LaneMask backlog = 0;
    LaneMask engine_went_last = 0;
    PortId next_to_serve = kNoPort;
    PortId blamed_output = 0;
    bool needs_service = false;
    bool needs_sampling = false;
    Picoseconds last_pause_request_ps = 0;
    Bytes routed_bytes = 0;  ///< bound for this egress, and not yet sent
    Cells blame_margin = 0;  ///< of a running majority vote, weighted by queue length
  };

  /// The last of an ingress's packets to be sent on, or dropped, before its tail had arrived.
  struct CutThrough {
    Picoseconds tail_ps = kNever;
    PortId egress = kNoPort;
  };

  struct OutputQueue {
    SlotQueue packets;
    Cells cells = 0;  ///< including those that wait before the crossbar
  };

  void on_abort(PortId port, Slot slot, Picoseconds tail_ps) override;
  void on_events(Picoseconds now, const std::vector<Event>& events) override;

  void on_rate_change(PortId port, BitsPerSecond rate) override { pipeline_.set_rate(port, rate); }
  std::int64_t level(PortId id) const override;

  // switch_prefetch.cpp
  void prefetch_for(const Event& event, Prefetch step) const override;
  void prefetch_turn(const std::vector<Event>& events, Prefetch step) const override;
  void prefetch_blocks() const;
  void prefetch_packet(const Event& event) const;
  void prefetch_ports(PortId first, PortId count, Prefetch step) const;

  // switch_guards.cpp
  std::int64_t level_at(PortId id, Picoseconds time) const;
  void note_load_change(PortId id) {
    if (next_sample_ps_ != kNever && !std::exchange(states_[id].needs_sampling, true))
      ports_to_sample_.push_back(id);
  }
  [[gnu::noinline]] void sample_loads(Picoseconds now);
  void note_blame(PortId ingress, PortId egress, Cells queued);
  [[gnu::noinline]] bool drop_if_stormed(Slot slot, Picoseconds now);
  [[gnu::noinline]] void run_watchdogs(PortId egress, Picoseconds now);

  // switch_engine.cpp
  void on_engine_packet(PortId port) override { mark_active(port); }
  void wake_engine(Picoseconds time, PortId port, TreeId tree) override;
  [[gnu::noinline]] void hand_to_engine(Slot slot, Picoseconds now);
  bool is_turn_of_engine(PortId egress, Lane lane, LaneMask engine_lanes) const;
  [[gnu::noinline]] void transmit_from_engine(PortId egress, Lane lane, Picoseconds now);

  void handle(const Event& event);
  [[gnu::noinline]] void handle_other(const Event& event);
  bool route(HeldPacket& held, Picoseconds now);
  [[gnu::noinline]] void step_lane(HeldPacket& held, bool was_chosen);
  Slot dequeue(PortId egress, Lane lane);
  Departure departure_of(const HeldPacket& held, Picoseconds end_ps) const {
    return {end_ps,
            held.ingress,
            held.egress,
            held.packet.frame_bytes,
            held.packet.arrival_lane,
            link().lane_of(held.packet)};
  }
  void receive(Slot slot, Picoseconds now);
  bool admit(Slot slot, Picoseconds now);
  void enqueue(Slot slot, Picoseconds now);
  [[gnu::noinline]] void start_crossings(Picoseconds now);
  void push_to_output(Slot slot);
  void serve_ports(Picoseconds now);
  void transmit(PortId egress, Picoseconds now);
  void mark(Packet& packet, PortId egress, Lane lane);
  bool is_victim(const Port& output, Lane lane) const;
  void release(Departure& departure, Picoseconds now);
  [[gnu::noinline]] void request_pause(PortId ingress, Lane priority, bool pause, Picoseconds now);
  [[gnu::noinline]] void drop(Slot slot, PortId place, DropCause cause, Picoseconds now);
  void free_slot(Slot slot, Picoseconds now, PortId egress = kNoPort);
  void mark_active(PortId id);

  std::size_t queue_index(PortId egress, Lane lane) const { return lane * port_count() + egress; }
  OutputQueue& queue(PortId egress, Lane lane) { return queues_[queue_index(egress, lane)]; }
  Cells cells_in(std::uint32_t frame_bytes) const {
    return (frame_bytes + cell_bytes_ - 1) / cell_bytes_;
  }

  // Roughly in order of how many packets use them.
  std::vector<PortState> states_;
  std::vector<OutputQueue> queues_;
  Picoseconds next_sample_ps_;  ///< kNever if the router sees loads at once
  PortId first_to_serve_ = kNoPort;
  PortId last_to_serve_ = kNoPort;
  LaneMask lanes_used_ = 0;
  Bytes cell_bytes_;
  Cells cells_held_ = 0;
  Cells peak_cells_ = 0;
  Cells long_queue_cells_;
  std::int64_t steps_taken_ = 0;
  std::uint32_t packets_gone_ = 0;
  std::unique_ptr<ReductionEngine> engine_;
  std::unique_ptr<Named<Mmu>> buffer_;  ///< under credits the ports keep the accounts
  std::unique_ptr<Named<Crossbar>> crossbar_;
  std::unique_ptr<Named<EcnMarker>> marker_;
  std::vector<Watchdog> watchdogs_;      ///< by queue; empty if there is none
  std::vector<CutThrough> cut_through_;  ///< by ingress
  RoundRobinArbiter arrivals_;
  RoundRobinArbiter enqueues_;
  Named<Router> router_;
  Named<Pipeline> pipeline_;
  const SwitchConfig& config_;
  std::vector<std::int64_t> sampled_levels_;
  std::vector<PortId> ports_to_sample_;  ///< those whose loads may have changed
  std::vector<Alarm> watchdog_alarms_;   ///< by egress
  std::int64_t detours_ = 0;
  std::int64_t diverted_packets_ = 0;
  std::array<std::int64_t, kDropCauses.size()> notices_dropped_{};
};

/// The least time that a frame takes to reach or to leave any of these switches.
Picoseconds min_link_latency_ps(const std::vector<std::unique_ptr<Switch>>& switches);

}  // namespace weft
