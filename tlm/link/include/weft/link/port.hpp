#pragma once

#include <memory>
#include <utility>

#include <weft/base/prefetch.hpp>
#include <weft/base/random.hpp>
#include <weft/link/credit_manager.hpp>
#include <weft/link/event_wheel.hpp>
#include <weft/link/held_packet.hpp>
#include <weft/link/link_config.hpp>
#include <weft/link/pfc.hpp>
#include <weft/link/port_counters.hpp>
#include <weft/link/protocol.hpp>
#include <weft/link/serializer.hpp>

namespace weft {

class Device;

/// The events of a port. A device numbers its own from kFirstDeviceEvent.
enum PortEvent : std::uint8_t {
  kPacketArrives,  ///< the device's to handle; it precedes a later frame's credits
  kWake,
  kCreditArrives,
  kPauseTakesEffect,
  kPauseExpires,
  kRefreshDue,
  kCreditRepeatDue,
  kFirstDeviceEvent,
};

/// The link layer of one port of a switch or adapter: serialization, lane arbitration, and both
/// ends of credits or PFC. Control frames go before packets, but never interrupt one.
class alignas(kCacheLineBytes) Port final : public LinkEndpoint {
 public:
  Port(Device& device, PortId id, const PortConfig& config, std::uint64_t seed);

  LinkSockets& sockets() { return *sockets_; }
  const PortConfig& config() const { return config_; }
  PortCounters& counters() { return counters_; }
  const PortCounters& counters() const { return counters_; }

  void prefetch_state() const { prefetch<3>(this); }
  void prefetch_credit_state() const { prefetch<2>(&counters_.credit_updates_sent); }
  /// These two follow pointers in that state.
  void prefetch_sending() const {
    prefetch(peer_);
    prefetch(may_pause_ ? static_cast<const void*>(&pause_generator_) : this);
  }
  void prefetch_credits() const { credits_.prefetch_lanes(); }

  /// Looks up the bound interface once, since going through the socket on each call is slow.
  void cache_peer() { peer_ = sockets_->tx.operator->(); }

  /// Sends to `tap` from now on, which must pass each call on to the peer that this returns.
  LinkInterface& divert_to(LinkInterface& tap);

  /// Passes all that arrives from now on to `stand_in`, and takes no other notice of it.
  void divert(LinkInterface& stand_in);

  /// From now on a packet arrives with its first kCutThroughBytes, and not with its tail.
  void cut_through();

  /// A count that wraps.
  std::uint32_t packets_announced() const { return packets_announced_; }

  /// Announces a frame whose first bit is chosen at `now`. A stand-in sends by this.
  void call_peer(LinkPhase phase, Transfer& transfer, Picoseconds now) {
    sc_core::sc_time delay = wheel_.delay_until(now + latency_ps_);
    peer_->nb_transport_fw(transfer, phase, delay);
  }

  // The blocks, for RTL to stand in for.
  CreditManager& credits() { return credits_; }
  PauseGenerator& pause_generator() {
    may_pause_ = true;
    return pause_generator_;
  }
  PauseTimer& pause_timer() { return pause_timer_; }

  std::int64_t credits_available(Lane lane) const { return credits_.available(lane); }
  std::int64_t free_blocks(Lane lane) const { return credits_.free_blocks(lane); }

  /// Takes an event from kWake to kCreditRepeatDue. The device must then call `arbitrate`.
  [[gnu::noinline]] void handle(const Event& event);

  /// Sends a control frame if one is due. Otherwise chooses which of the `waiting` lanes sends now,
  /// and the device must `send` that lane's first packet, whose size `head_bytes(lane)` gives. On
  /// kNoLane the port will raise an event when it is worth asking again.
  template <class HeadBytes>
  Lane arbitrate(LaneMask waiting, Picoseconds now, HeadBytes head_bytes);

  /// True if, with no lane waiting, `arbitrate` would do nothing.
  bool is_idle() const { return updates_due_ == 0 && !is_blocked_ && !may_pause_; }

  /// Returns when the packet's tail is out. A corrupt packet goes with a bad CRC. It may lie in a
  /// slot of the pool that has just been freed.
  Picoseconds send(const Packet& packet, Lane lane, Picoseconds now);

  /// Spoils the packet that is being sent.
  [[gnu::noinline]] void abort(Picoseconds now);

  /// True if the lane could not send a full packet for lack of credit.
  bool lacks_credit(Lane lane) const {
    return credits_.available(lane) < link_.blocks_in(link_.framing.largest_frame_bytes());
  }

  /// When the frame in progress ends.
  Picoseconds free_at() const { return wire_.free_at(); }

  /// Raises a kWake event.
  void wake_at(Picoseconds time) {
    if (time != wake_ps_) schedule(wake_ps_ = time, kWake);
  }

  /// Counts an arriving packet and takes its credits. False if it has none.
  bool accept(const Packet& packet, Lane lane) {
    ++counters_.packets_received;
    counters_.bytes_received += packet.frame_bytes;
    return !uses_credits_ || take_credits(lane, packet.frame_bytes);
  }

  /// Gives back the credits of a packet that has left the buffer.
  void release(Lane lane, Bytes frame_bytes);

  /// Asks the peer to stop or resume a priority.
  void request_pause(Lane priority, bool pause) { pause_generator().request(priority, pause); }

  bool is_paused(Lane lane) const { return has_lane(paused_, lane); }
  bool is_any_paused() const { return paused_ != 0; }

  /// What has been sent and not yet had its credit back.
  Bytes uncredited_bytes() const { return uncredited_blocks_ * link_.credit_block_bytes; }

  // Faults. While its link is down, a port drops what it is given at line rate, and keeps its
  // control frames for later.
  void set_down(bool is_down, Picoseconds now);
  void set_rate(BitsPerSecond rate);
  void set_storm(bool is_storming, Picoseconds now);

  /// True when every credit is back and no priority is held, as after all traffic has drained.
  bool is_at_rest() const;

  tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                     sc_core::sc_time& delay) override;

 private:
  bool has_control_frame(Picoseconds now) const {
    return (updates_due_ != 0 || (may_pause_ && pause_generator_.has_frame(now))) && !is_down_;
  }

  Picoseconds arrival_time(Bytes frame_bytes, Picoseconds head_ps, Picoseconds tail_ps) const;
  [[gnu::noinline]] void receive_control(LinkPhase phase, const Transfer& transfer,
                                         Picoseconds tail_ps);
  [[gnu::noinline]] void note_blocked(LaneMask waiting, LaneMask ready, Picoseconds now);
  [[gnu::noinline]] Lane pick_contended(LaneMask ready);
  [[gnu::noinline]] void send_control_frame(Picoseconds now);
  void send_credit_update(Picoseconds now);
  void send_pause_frame(Picoseconds now);
  Picoseconds occupy_wire(Bytes wire_bytes, Picoseconds now);
  bool take_credits(Lane lane, Bytes frame_bytes);
  bool is_corrupted() { return is_lossy_ && random_.chance(config_.cable.loss); }
  [[gnu::noinline]] void repeat_update_later(Lane lane, Picoseconds now);
  void note_credit_change(Lane lane);
  void update_paused(Picoseconds now);
  [[gnu::always_inline]] void schedule(Picoseconds time, PortEvent kind,
                                       std::uint32_t argument = 0) {
    wheel_.schedule({time, address_, kind, argument});
  }

  // A large fabric's speed depends on how few cache lines a packet touches. The first has all that
  // the peer's call with a packet uses, so that it need not touch the device.
  PacketPool& pool_;
  EventWheel& wheel_;
  Picoseconds ingress_ps_;
  Picoseconds announced_tail_ps_ = 0;  ///< of the last packet announced to this port
  Event::Address address_;
  Slot announced_ = kNoSlot;
  std::uint32_t packets_announced_ = 0;
  std::uint32_t header_ps_ : 31;  ///< 0 unless packets cut through
  bool is_diverted_ : 1;

  // The second and third have the rest of what every packet uses.
  Picoseconds latency_ps_;
  tlm::tlm_fw_nonblocking_transport_if<Transfer, LinkPhase>* peer_ = nullptr;
  Picoseconds wake_ps_ = -1;
  Serializer wire_;
  LaneMask paused_ = 0;
  LaneMask updates_due_ = 0;
  std::uint8_t gap_bytes_;
  Lane sending_lane_ = kNoLane;  ///< of the last frame, if it is a packet that can still be spoilt
  bool is_contended_ = false;
  bool uses_credits_ : 1;
  bool is_lossy_ : 1;
  bool is_down_ : 1;
  bool is_blocked_ : 1;  ///< some lane was, when last asked
  bool may_pause_ : 1;   ///< false only while the pause generator is quiet
  PortCounters counters_;

  // What each packet uses under credits.
  const LinkConfig& link_;
  std::int64_t uncredited_blocks_ = 0;
  CreditManager credits_;  ///< with no lanes on Ethernet
  BitsPerSecond rate_;
  LaneMask updates_to_repeat_ = 0;
  Lane last_updated_lane_ = 0;

  PauseGenerator pause_generator_;
  Device& device_;
  LinkInterface* diversion_ = nullptr;
  PortConfig config_;
  std::unique_ptr<LaneScheduler> scheduler_;  ///< made when lanes first contend
  PauseTimer pause_timer_;
  Alarm expiry_alarm_;
  Alarm refresh_alarm_;
  Alarm repeat_alarm_;
  Random random_;
  std::unique_ptr<LinkSockets> sockets_;
};

template <class HeadBytes>
Lane Port::arbitrate(LaneMask waiting, Picoseconds now, HeadBytes head_bytes) {
  if (now >= wire_.free_at() && has_control_frame(now)) send_control_frame(now);
  if (now < wire_.free_at()) {
    if (waiting != 0 || has_control_frame(now)) wake_at(wire_.free_at());
    return kNoLane;
  }
  LaneMask ready = is_down_ ? waiting : without(waiting, paused_);
  for (LaneMask rest = uses_credits_ && !is_down_ ? ready : 0; rest != 0;
       rest = without_lowest(rest)) {
    const Lane lane = lowest_lane(rest);
    if (credits_.available(lane) < link_.blocks_in(head_bytes(lane))) {
      ready = without(ready, lane_bit(lane));
    }
  }
  if (ready != waiting || is_blocked_) note_blocked(waiting, ready, now);
  if (ready == 0) return kNoLane;
  is_contended_ = without_lowest(ready) != 0;
  return is_contended_ ? pick_contended(ready) : lowest_lane(ready);
}

}  // namespace weft
