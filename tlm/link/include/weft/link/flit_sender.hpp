#pragma once

#include <memory>
#include <optional>

#include <weft/link/packet_progress.hpp>
#include <weft/link/port.hpp>
#include <weft/sim/timer.hpp>

namespace weft {

/// The sending side of a port on a link of flits. On such a link, a packet that has started can
/// still be interrupted: by a packet that pre-empts it, by the replay of a bad transfer packet, or
/// by a gap in its own arrival. Each interruption is announced to the peer with LinkPhase::kGap.
class FlitSender {
 public:
  FlitSender(const PortContext& context, Random& random);

  // Called by the device. A packet is identified by its lane, since a lane has at most one packet
  // in progress.

  /// When the lane's packet will end, as far as is known now. The time is in the past if the lane
  /// is sending nothing.
  Picoseconds tail_ps(Lane lane) const;
  /// True if the lane's packet is still in progress only because it was interrupted.
  bool is_overdue(Lane lane, Picoseconds now) const;
  /// Interrupts the lane's packet: its last `left_ps` of wire time do not start before `until_ps`.
  void hold(Lane lane, Picoseconds until_ps, Picoseconds left_ps, Picoseconds now);

  // Called by the port.

  /// Like Port::arbitrate, but it may also choose a lane that pre-empts the packet in progress.
  Lane arbitrate(LaneMask waiting, const HeadPackets& heads, Picoseconds now);
  /// Records that a packet has started on the wire, and is about to be announced.
  void on_start(const Transfer& transfer, Lane lane, Picoseconds now);
  /// True if flow control's frames travel in the spare bits of the transfer packets.
  bool has_sideband() const { return format_.has_credit_bits; }
  /// Sends a frame in those spare bits, and returns how long the frame takes.
  Picoseconds use_sideband(Picoseconds now);
  void set_errors(const ErrorRate& errors) { errors_ = errors; }
  void on_timer(Picoseconds now);
  void report(const BlockReport& report) const;

 private:
  struct Outgoing {
    PacketProgress progress;
    Bytes frame_bytes = 0;
    Lane lane = kNoLane;
    bool is_announced = false;  ///< false if the link was down
    Picoseconds start_ps = 0;
    Picoseconds duration_ps = 0;  ///< the time of its own flits, without gaps
    /// The offset in the packet at which the next bad transfer packet begins.
    std::optional<Bytes> error_at_bytes;
  };

  Outgoing* find(Lane lane, Picoseconds now);
  void send_control_frame(Picoseconds now);
  Lane preempt(LaneMask waiting, const HeadPackets& heads, Picoseconds now);
  Picoseconds next_break_ps(Picoseconds now) const;
  void hold(Outgoing& outgoing, Picoseconds until_ps, Picoseconds left_ps, Picoseconds now);
  void make_room(Picoseconds now);
  void announce_gap(const Outgoing& outgoing, Picoseconds until_ps, Picoseconds left_ps,
                    Picoseconds now);
  void draw_error(Outgoing& outgoing, Bytes from_bytes);
  Picoseconds error_due_ps(const Outgoing& outgoing) const;
  void replay(Outgoing& outgoing, Picoseconds now);
  void set_timer();

  Port& port_;
  Random& random_;
  FlitFormat format_;
  std::unique_ptr<Preemption> preemption_;  ///< null if there is none
  ErrorRate errors_;
  Timer timer_;

  Outgoing outer_;
  Outgoing inner_;  ///< the packet that has pre-empted `outer_`
  LaneMask lanes_above_ = 0;
  LaneMask last_waiting_ = 0;
  Bytes inserted_bytes_ = 0;
  Picoseconds replay_ends_ps_ = 0;
  Picoseconds sideband_free_ps_ = 0;

  std::int64_t preemptions_ = 0;
  Picoseconds replaying_ps_ = 0;
};

}  // namespace weft
