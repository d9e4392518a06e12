#pragma once

#include <optional>
#include <vector>

#include <weft/link/device.hpp>
#include <weft/switch/ingress_buffer.hpp>
#include <weft/switch/rotation.hpp>
#include <weft/switch/router.hpp>
#include <weft/switch/switch_config.hpp>

namespace weft {

/// A switch ASIC. It moves packets between its blocks, which make all the decisions:
///
///     port -> router -> ingress buffer -> pipeline -> [crossbar] -> queue -> marker -> port
///
/// A packet's cells and credits are taken when the switch starts on it, and given back when its
/// tail leaves the buffer: for the wire in a shared-buffer switch, else for the crossbar.
class Switch final : public Device {
 public:
  /// The route table must outlive the switch.
  Switch(const sc_core::sc_module_name& name, const DeviceContext& context,
         const SwitchConfig& config, const std::vector<PortConfig>& ports,
         const RouteTable& routes);

  std::int64_t packets_held() const override { return pool_.size(); }

  const Router& router() const { return router_; }
  const Pipeline& pipeline() const { return pipeline_; }
  /// Null in a shared-buffer switch.
  const Crossbar* crossbar() const { return crossbar_ ? &*crossbar_ : nullptr; }

  Bytes peak_buffer_bytes() const { return peak_cells_ * cell_bytes_; }
  Bytes peak_headroom_bytes() const { return buffer_ ? buffer_->peak_headroom() * cell_bytes_ : 0; }
  bool has_freed_all_cells() const { return cells_held_ == 0 && (!buffer_ || buffer_->is_empty()); }

  /// Grows whenever a packet is taken in or queued.
  std::int64_t steps_taken() const { return steps_taken_; }

 private:
  enum SwitchEvent : std::uint8_t { kLeavesPipeline = kFirstDeviceEvent, kCrossed, kPauseRequest };

  /// What to free when a packet's tail has left the buffer.
  struct Departure {
    Picoseconds end_ps = kNever;
    PortId ingress = 0;
    PortId egress = 0;
    std::uint16_t frame_bytes = 0;
    Lane lane = 0;
  };

  struct PortState {
    Departure departure;      ///< by this egress, or with a crossbar from this ingress
    Slot next_out = kNoSlot;  ///< a guess at the next packet to be sent, for prefetching
    LaneMask backlog = 0;
    bool needs_service = false;
    Picoseconds last_pause_request_ps = 0;
  };

  /// The last of an ingress's packets to be sent on, or dropped, before its tail had arrived.
  struct CutThrough {
    Picoseconds tail_ps = kNever;
    std::optional<PortId> egress;
  };

  struct OutputQueue {
    SlotQueue packets;
    Cells cells = 0;  ///< including those that wait before the crossbar
  };

  Slot on_packet(PortId port, const Packet& packet, Picoseconds head_ps,
                 Picoseconds tail_ps) override;
  void on_abort(PortId port, Slot slot, Picoseconds tail_ps) override;
  void prefetch_early(const Event& event) const override;
  void prefetch_late(const Event& event) const override;
  void on_events(Picoseconds now, const std::vector<Event>& events) override;

  void handle(const Event& event);
  void receive(Slot slot, Picoseconds now);
  bool admit(Slot slot, Picoseconds now);
  void enqueue(Slot slot, Picoseconds now);
  void start_crossings(Picoseconds now);
  void push_to_output(Slot slot);
  void transmit(PortId egress, Picoseconds now);
  bool is_victim(const Port& output, Lane lane) const;
  void release(Departure& departure, Picoseconds now);
  void request_pause(PortId ingress, Lane priority, bool pause, Picoseconds now);
  void forget(Slot slot, Picoseconds now, std::optional<PortId> egress = std::nullopt);
  void touch(PortId id);

  std::size_t queue_index(PortId egress, Lane lane) const { return lane * states_.size() + egress; }
  OutputQueue& queue(PortId egress, Lane lane) { return queues_[queue_index(egress, lane)]; }
  Cells cells_in(std::uint32_t frame_bytes) const {
    return (frame_bytes + cell_bytes_ - 1) / cell_bytes_;
  }

  PacketPool pool_;
  std::vector<PortState> states_;
  std::vector<OutputQueue> queues_;
  std::vector<PortId> ports_to_serve_;
  std::uint32_t cell_bytes_;
  Cells cells_held_ = 0;
  Cells peak_cells_ = 0;
  std::int64_t steps_taken_ = 0;
  Rotation arrivals_;
  Rotation enqueues_;
  Named<Router> router_;
  Named<Pipeline> pipeline_;
  std::optional<Named<IngressBuffer>> buffer_;  ///< under credits the ports keep the accounts
  std::optional<Named<Crossbar>> crossbar_;
  std::optional<Named<EcnMarker>> marker_;
  std::vector<CutThrough> cut_through_;  ///< by ingress
};

}  // namespace weft
