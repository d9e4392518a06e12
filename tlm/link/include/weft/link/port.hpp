#pragma once

#include <memory>
#include <optional>

#include <weft/base/pluggable.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/base/random.hpp>
#include <weft/link/descriptor.hpp>
#include <weft/link/event_wheel.hpp>
#include <weft/link/link_config.hpp>
#include <weft/link/pfc.hpp>
#include <weft/link/port_counters.hpp>
#include <weft/link/protocol.hpp>
#include <weft/link/serializer.hpp>

namespace weft {

class CreditFlowControl;
class Device;
class DeviceWatcher;
class FlitReceiver;
class FlitSender;

/// The kinds of a port's events. A device numbers its own kinds from kFirstDeviceEvent.
enum PortEvent : std::uint8_t {
  kPacketArrives,  ///< handled by the device; it is first, so it precedes a later frame's credits
  kWake,
  kFirstFlowControlTimer,  ///< the first of three timers
  kRetryTimer = kFirstFlowControlTimer + 3,
  kAbortArrives,
  kFirstDeviceEvent,
};

/// The MAC of one port of a switch or an adapter. It times frames on the wire, and connects the
/// link's flow control, transmit scheduler and retry.
///
/// Control frames have priority over packets, but never interrupt a packet. On a link of flits, a
/// FlitSender and a FlitReceiver time the packets.
class alignas(kCacheLineBytes) Port final : public LinkEndpoint, public ReleasedMembers<Port> {
 public:
  Port(Device& device, PortId id, const PortConfig& config, std::uint64_t seed);
  ~Port() override;

  /// The port's sockets. If it has none yet, they are created in the module that is being
  /// elaborated. Call it only during elaboration.
  LinkSockets& sockets();
  bool has_sockets() const;
  /// Makes the port announce its frames directly to `peer`, instead of through bound sockets.
  void connect(LinkInterface& peer);

  const PortConfig& config() const { return config_; }
  /// The port's current rate. That is the cable's rate, unless a fault has lowered it.
  BitsPerSecond rate() const { return rate_; }
  PortCounters& counters() { return counters_; }
  const PortCounters& counters() const { return counters_; }

  PortContext context();
  const FlowControl& flow_control() const { return *flow_control_; }
  /// The link retry, or null if the link has none.
  const LinkRetry* retry() const;
  /// True on a link of flits (Omni-Path). There a packet's tail can be later than `send` or the
  /// packet's Descriptor says.
  bool has_flits() const { return (frames_due_ & kFlits) != 0; }
  /// This and `flit_receiver` may be called only if `has_flits`.
  FlitSender& flit_sender() const;
  FlitReceiver& flit_receiver() const;
  /// Replaces the link's flow control at this port. Call it only during elaboration.
  void replace_flow_control(std::unique_ptr<FlowControl> flow_control);

  /// Gives the port its own weights and rates, which must outlive the port. Call it only during
  /// elaboration.
  void use_qos(const QosConfig& qos);

  // Called by the device, to send.

  /// Decides what the port sends next. If a control frame is due, the port sends that. Otherwise it
  /// returns one of the `waiting` lanes, and the device must `send` that lane's first packet.
  /// `head_of(lane)` must describe a lane's first packet as a HeadPacket. If this returns kNoLane,
  /// the port will raise an event when the device should call again.
  template <class HeadOf>
  Lane arbitrate(LaneMask waiting, Picoseconds now, HeadOf head_of);

  /// True if `arbitrate` would do nothing when no lane is waiting.
  bool is_idle() const { return frames_due_ == 0 && !is_blocked_; }

  /// Starts to send a packet, and returns the time at which its tail leaves. A packet with
  /// `is_corrupt` set is sent with a stomped CRC.
  Picoseconds send(Packet packet, Lane lane, Picoseconds now);
  /// Like `send`, for a packet in the device's pool. The device must not use the slot afterwards.
  Picoseconds forward(Slot slot, Lane lane, Picoseconds now);

  /// Stomps the CRC of the packet being sent: makes it invalid, so that the packet is discarded
  /// downstream.
  [[gnu::noinline]] void abort(Picoseconds now);

  /// When the frame in progress ends.
  Picoseconds free_at() const { return wire_.free_at(); }
  /// The earliest time at which a packet could start. It is 0 on a link of flits, where a packet
  /// may pre-empt another.
  Picoseconds closed_until() const { return has_flits() ? Picoseconds{0} : free_at(); }

  /// Schedules a kWake event for this port.
  void wake_at(Picoseconds time) {
    if (time != wake_ps_) schedule(wake_ps_ = time, kWake);
  }

  /// Handles any of the port's events except kPacketArrives. The device must then call `arbitrate`.
  void handle(const Event& event);

  // Called by the device, to receive.

  /// From now on, kPacketArrives is raised when a packet's first kCutThroughBytes have arrived, and
  /// not at its tail.
  void cut_through();
  /// From now on, kPacketArrives is raised one picosecond after a packet's first bit. This is for a
  /// device that times the bytes itself.
  void arrive_at_head();

  /// Accepts the packet of a kPacketArrives event, and charges its credits. If this returns false,
  /// the port has counted the packet's loss, and the device must only free the slot.
  bool accept(const Descriptor& arrival, Lane lane, Picoseconds now);

  /// True if `accept` may have made a control frame due. The device must then call `arbitrate`.
  bool may_owe_frame() const { return metered_ != 0 || has_retry_; }
  /// Returns the credits of a packet that has left the buffer.
  void release(Lane lane, Bytes frame_bytes);

  /// Asks the peer to stop or resume a priority.
  void request_pause(Lane priority, bool pause) { flow_control_->request_pause(priority, pause); }

  /// The number of packets that have been announced to this port. The count wraps.
  std::uint32_t packets_announced() const { return inlet_->packets_announced; }

  // The state of flow control.

  /// True if any lane is metered: see `meter_lanes`.
  bool is_metered() const { return metered_ != 0; }
  bool may_send(Lane lane, Bytes frame_bytes) const;
  Bytes uncredited_bytes() const;
  bool is_paused(Lane lane) const { return has_lane(held_, lane); }
  bool is_any_paused() const { return held_ != 0; }

  // Called by the port's flow control and retry.

  Picoseconds now() const { return scheduler_.now(); }
  /// Pauses exactly these lanes, until the next call. No packet starts in a paused lane.
  void hold_lanes(LaneMask lanes, Picoseconds now) {
    counters_.paused.set((held_ = lanes) != 0, now);
  }
  /// Sets the metered lanes. The flow control must permit each packet that is sent in these lanes,
  /// and is notified of each packet that is sent or received.
  void meter_lanes(LaneMask lanes) { metered_ = lanes; }
  /// Says whether the flow control may have a frame to send.
  void set_frame_due(bool is_due) { set_due(kFlowControlFrame, is_due); }
  /// Says whether the retry has a frame to send.
  void set_retry_frame_due(bool is_due) { set_due(kRetryFrame, is_due); }
  /// Sends a control frame. Returns false if the link has corrupted the frame.
  bool send_control(LinkPhase phase, Transfer& transfer, Bytes wire_bytes, Picoseconds now);
  /// True if both ends use Weft's own credits, and nothing in the link can see or lose a frame.
  bool has_direct_credits() const { return has_fast_path_ && has_credits_both_ends_; }
  /// A fast way to send a control frame, allowed only if `has_direct_credits`. It occupies the
  /// wire, and sets the peer's flow-control timer for the arrival of the frame's tail.
  void send_timer(Bytes wire_bytes, unsigned timer, std::uint32_t argument, Picoseconds now);
  /// Sends a packet again, with the fields that `LinkRetry::on_send` gave it.
  void replay(Transfer transfer, Lane lane, Picoseconds now);
  /// Reports that the retry has abandoned packets of these lanes. The peer's retry receives
  /// `notice` after the frame in progress, even over a dead link. The notice takes no wire time,
  /// and is never lost.
  void announce_flush(Transfer& notice, LaneMask lanes, Picoseconds now);
  /// Counts packets as dropped: this port had discarded them, and the peer has now flushed them.
  void count_flushed(std::int64_t packets) {
    counters_.count_drop(DropCause::kReplayFlush, packets);
  }
  /// Sets a timer that calls FlowControl::on_timer. `timer` is 0, 1 or 2, and the argument has
  /// Event::kArgumentBits bits.
  void set_flow_control_timer(Picoseconds time, unsigned timer, std::uint32_t argument = 0) {
    schedule(time, kFirstFlowControlTimer + timer, argument);
  }
  /// Sets a timer that calls LinkRetry::on_timer.
  void set_retry_timer(Picoseconds time, std::uint32_t argument = 0) {
    schedule(time, kRetryTimer, argument);
  }

  // Fault injection. While its link is down, a port drops the packets that it is given, at line
  // rate, and keeps its control frames for later.

  void set_down(bool is_down, Picoseconds now);
  void set_rate(BitsPerSecond rate);
  void set_storm(bool is_storming, Picoseconds now);
  /// Sets an error rate in addition to the cable's own loss.
  void set_errors(const ErrorRate& errors);

  // For snapshots.

  /// True when every credit has been returned and no priority is paused, as after all traffic has
  /// drained.
  bool is_at_rest() const;
  /// The time until which the scheduler holds packets back, or the flow control or the retry waits
  /// for a timer.
  Picoseconds busy_until_ps() const;
  void report(const BlockReport& report) const;

  tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                     sc_core::sc_time& delay) override;

 private:
  friend class Device;
  friend class FlitReceiver;
  friend class FlitSender;
  friend struct Prefetcher<Port>;
  friend struct ReleasedMembers<Port>;
  struct ColdState;

  /// The state that is needed to announce a packet to a port. If the port's peer is a Port in the
  /// same partition, the peer stores this state, and can then send without reading another device's
  /// memory.
  struct Inlet {
    /// Raises kPacketArrives for a packet whose first bit reaches the port at `arrival_ps`.
    void announce(Scheduler& scheduler, Descriptor& arrival, Slot slot, Picoseconds arrival_ps,
                  Picoseconds duration_ps);
    /// Like `announce`, but raises no event.
    void note(Descriptor& arrival, Slot slot, Picoseconds arrival_ps, Picoseconds duration_ps);

    Event::Address address;
    std::uint32_t header_ps = 0;  ///< 0 unless packets cut through
    Picoseconds ingress_ps = 0;
    BitsPerSecond rate = 0;
    Picoseconds tail_ps = 0;  ///< the tail of the last packet
    Slot slot = kNoSlot;      ///< the slot of the last packet
    std::uint32_t packets_announced = 0;
  };

  /// The bits of `frames_due_`. On a link of flits kFlits is always set, so that other links need
  /// no separate test for flits.
  enum DueFrame : std::uint8_t { kFlowControlFrame = 1, kRetryFrame = 2, kFlits = 4 };

  void set_due(DueFrame frame, bool is_due) {
    frames_due_ = static_cast<std::uint8_t>(is_due ? frames_due_ | frame : frames_due_ & ~frame);
  }
  [[gnu::always_inline]] void schedule(Picoseconds time, unsigned kind,
                                       std::uint32_t argument = 0) {
    scheduler_.schedule({time, address_, kind, argument});
  }

  [[gnu::noinline]] void handle_rare(const Event& event);
  bool has_control_frame(Picoseconds now) const;
  [[gnu::noinline]] void send_control_frame(Picoseconds now);
  [[gnu::noinline]] void note_blocked(LaneMask waiting, LaneMask ready, Picoseconds now);
  template <class HeadOf>
  [[gnu::noinline]] Lane ask_scheduler(LaneMask ready, Picoseconds now, HeadOf head_of) {
    return pick(ready, HeadPackets(head_of), now);
  }
  template <class HeadOf>
  [[gnu::noinline]] Lane ask_flit_sender(LaneMask waiting, Picoseconds now, HeadOf head_of) {
    return arbitrate_flits(waiting, HeadPackets(head_of), now);
  }
  Lane arbitrate_flits(LaneMask waiting, const HeadPackets& heads, Picoseconds now);
  /// The part of `arbitrate` that runs when the wire is free.
  template <class HeadOf>
  [[gnu::always_inline]] inline Lane choose(LaneMask waiting, Picoseconds now, HeadOf head_of);
  Lane pick(LaneMask ready, const HeadPackets& heads, Picoseconds now);
  [[gnu::noinline]] void make_tx_scheduler();
  [[gnu::noinline]] void hold_back(Picoseconds until_ps, Picoseconds now);
  void update_path();
  DeviceWatcher& watcher() const;
  [[gnu::noinline]] Picoseconds send_by_call(Packet packet, Lane lane, Picoseconds now);
  Picoseconds start_packet(const Packet& packet, Lane lane, Picoseconds now);
  [[gnu::noinline]] void notify_scheduler(Lane lane, Bytes frame_bytes, Picoseconds now);
  void announce_packet(Transfer& transfer, Lane lane, Picoseconds now);
  [[gnu::noinline]] void announce_bad_crc(bool is_stomp, Picoseconds now);
  void call_peer(LinkPhase phase, Transfer& transfer, Picoseconds now);
  Picoseconds occupy_wire(Bytes wire_bytes, Picoseconds now);
  bool is_corrupted(Bytes frame_bytes) { return is_lossy_ && draw_error(frame_bytes); }
  [[gnu::noinline]] bool draw_error(Bytes frame_bytes);
  [[gnu::noinline]] void receive_control(LinkPhase phase, const Transfer& transfer,
                                         Picoseconds tail_ps);
  [[gnu::noinline]] bool passes_crc(const Descriptor& arrival, Picoseconds now);

  // The members that most packets use come first, so that they share cache lines.
  PacketPool& pool_;
  Scheduler& scheduler_;
  Event::Address address_;
  bool has_retry_ = false;
  /// True if packets can bypass the TLM call: `outlet_` is the peer's inlet, no frame can be lost,
  /// and the device has no watcher.
  bool has_fast_path_ = false;
  bool has_credits_both_ends_ = false;
  bool is_watched_ = false;
  Picoseconds latency_ps_;  ///< to the far end of the cable
  Inlet outlet_;
  Picoseconds wake_ps_ = -1;
  Serializer wire_;
  LaneMask held_ = 0;
  LaneMask metered_ = 0;
  std::uint8_t frames_due_ = 0;
  std::uint8_t gap_bytes_;
  /// the last frame's lane, if it is a packet that can still be aborted
  Lane sending_lane_ = kNoLane;
  bool always_asks_ = false;  ///< the scheduler may hold back a lone lane, or the port has a retry
  bool has_asked_ = false;    ///< the scheduler chose the packet that is about to be sent
  bool is_lossy_;
  bool is_down_ = false;
  bool is_blocked_ = false;    ///< flow control blocked some lane at the last arbitration
  bool is_held_back_ = false;  ///< the scheduler held all lanes back at the last arbitration
  Pluggable<FlowControl, CreditFlowControl> flow_control_;
  std::unique_ptr<TxScheduler> tx_scheduler_;  ///< created on first use
  PortCounters counters_;

  LinkInterface* peer_ = nullptr;
  Port* direct_peer_ = nullptr;  ///< the peer, if it uses this port's `outlet_` as its inlet
  Inlet* inlet_ = &own_inlet_;
  Inlet own_inlet_;
  BitsPerSecond rate_;
  PortConfig config_;
  std::unique_ptr<ColdState> cold_;
};

template <class HeadOf>
Lane Port::arbitrate(LaneMask waiting, Picoseconds now, HeadOf head_of) {
  if (frames_due_ != 0) {
    if (has_flits()) return ask_flit_sender(waiting, now, head_of);
    if (now >= wire_.free_at() && has_control_frame(now)) send_control_frame(now);
  }
  if (now < wire_.free_at()) {
    if (waiting != 0 || (frames_due_ != 0 && has_control_frame(now))) wake_at(wire_.free_at());
    return kNoLane;
  }
  return choose(waiting, now, head_of);
}

template <class HeadOf>
Lane Port::choose(LaneMask waiting, Picoseconds now, HeadOf head_of) {
  LaneMask ready = is_down_ ? waiting : without(waiting, held_);
  for (LaneMask rest = is_down_ ? 0 : ready & metered_; rest != 0; rest = without_lowest(rest)) {
    const Lane lane = lowest_lane(rest);
    if (!may_send(lane, head_of(lane).frame_bytes)) ready = without(ready, lane_bit(lane));
  }
  if (ready != waiting || is_blocked_) note_blocked(waiting, ready, now);
  if (ready == 0) return kNoLane;
  has_asked_ = always_asks_ || without_lowest(ready) != 0;
  return has_asked_ ? ask_scheduler(ready, now, head_of) : lowest_lane(ready);
}

}  // namespace weft
