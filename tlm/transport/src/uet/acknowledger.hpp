#pragma once

#include <weft/sim/timer.hpp>

#include "headers.hpp"
#include "receive_window.hpp"
#include "uet_config.hpp"

namespace weft::uet {

/// The answer to a packet, by the same entropy, which echoes its mark and its time.
Packet answer_to(const Shared& shared, const Connection& connection, const PacketHeaders& packet,
                 Opcode opcode);
/// Says that a packet has been trimmed, unless the caller gives it another reason.
Packet nack_for(const Shared& shared, const Connection& connection, const PacketHeaders& packet,
                Opcode opcode = Opcode::kNak);

/// The receiving half of a RUD or ROD connection: which packets have arrived, and when to say so.
/// An ACK is made when its packet arrives, and sent once that has landed. So it covers no data that
/// is still on its way to the host.
class Acknowledger {
 public:
  /// Both must outlive it.
  Acknowledger(Shared& shared, EndpointOwner& owner)
      : shared_(shared), owner_(owner), window_(shared.context.reliability.first_index) {}

  const ReceiveWindow& window() const { return window_; }
  std::int64_t index_of(std::uint32_t sequence) const {
    return unwrap(sequence, window_.expected());
  }

  /// Takes a new packet. Returns true if it is to be answered with `make_ack`.
  bool accept(const PacketHeaders& packet, std::int64_t index, Picoseconds now);
  /// Covers all that has arrived since the last.
  Packet make_ack(const PacketHeaders& trigger);
  void send(Packet ack, Picoseconds arrived_ps, Picoseconds now);

  /// Counts the packets that are on their way to the host.
  void note_landing(int change) { landing_ += change; }
  void on_probe(const Packet& probe, Picoseconds now);
  /// For kAckDue.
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

  // Of the packets that no ACK has covered.
  std::int64_t unreported_ = 0;
  std::int64_t lowest_ = 0;
  std::int64_t highest_ = 0;
  Picoseconds ack_due_ps_ = 0;
  PacketHeaders latest_;
  Picoseconds latest_arrived_ps_ = 0;
  Timer timer_;
};

}  // namespace weft::uet
