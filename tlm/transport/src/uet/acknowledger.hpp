#pragma once

#include <weft/sim/timer.hpp>

#include "headers.hpp"
#include "receive_window.hpp"
#include "uet_config.hpp"

namespace weft::uet {

/// Makes the reply to a packet. The reply has the packet's entropy, and echoes its congestion mark
/// and its sending time.
Packet answer_to(const Shared& shared, const Connection& connection, const PacketHeaders& packet,
                 Opcode opcode);
/// Makes a NACK. It reports that the packet was trimmed, unless the caller sets another reason.
Packet nack_for(const Shared& shared, const Connection& connection, const PacketHeaders& packet,
                Opcode opcode = Opcode::kNak);

/// The receiving half of a RUD or ROD connection. It tracks which packets have arrived, and decides
/// when to acknowledge them. An ACK is made when its packet arrives, and is sent once that packet
/// has been written to host memory. An ACK therefore never covers data that is still on its way to
/// the host.
class Acknowledger {
 public:
  /// Both arguments must outlive this object.
  Acknowledger(Shared& shared, EndpointOwner& owner)
      : shared_(shared), owner_(owner), window_(shared.context.reliability.first_index) {}

  const ReceiveWindow& window() const { return window_; }
  std::int64_t index_of(std::uint32_t sequence) const {
    return unwrap(sequence, window_.expected());
  }

  /// Records a new packet. Returns true if the caller must acknowledge it with `make_ack`.
  bool accept(const PacketHeaders& packet, std::int64_t index, Picoseconds now);
  /// Makes an ACK that covers every packet that has arrived since the previous ACK.
  Packet make_ack(const PacketHeaders& trigger);
  void send(Packet ack, Picoseconds arrived_ps, Picoseconds now);

  /// Counts the packets that are on their way to host memory.
  void note_landing(int change) { landing_ += change; }
  void on_probe(const Packet& probe, Picoseconds now);
  /// Handles the timer kAckDue.
  void on_timer(Picoseconds now);

 private:
  Picoseconds longest_delay_ps() const { return shared_.context.reliability.ack_timeout_ps / 4; }
  void wake_at(Picoseconds time);
  std::uint8_t penalty() const;

  Shared& shared_;
  EndpointOwner& owner_;
  ReceiveWindow window_;
  Bytes received_bytes_ = 0;
  std::int32_t landing_ = 0;
  bool owes_ack_when_whole_ = false;

  // The packets that no ACK has covered yet.
  std::int64_t unreported_ = 0;
  std::int64_t lowest_ = 0;
  std::int64_t highest_ = 0;
  Picoseconds ack_due_ps_ = 0;
  PacketHeaders latest_;
  Picoseconds latest_arrived_ps_ = 0;
  Timer timer_;
};

}  // namespace weft::uet
