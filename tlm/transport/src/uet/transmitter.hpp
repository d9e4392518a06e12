#pragma once

#include <weft/sim/timer.hpp>

#include "headers.hpp"
#include "outbox.hpp"
#include "scoreboard.hpp"
#include "uet_config.hpp"

namespace weft::uet {

/// An endpoint's timers.
enum TimerId : std::uint8_t { kAckDue, kRecoveryDue = 2, kReposted };

/// The sending logic that all reliable delivery modes share. It makes packets, gives each a path,
/// retransmits the lost ones, and completes requests. The mode's own class reports what has
/// arrived, and decides when to send.
class Transmitter {
 public:
  /// Everything that is passed by reference must outlive this object.
  Transmitter(Shared& shared, EndpointOwner& owner, DeliveryMode mode);

  Outbox& outbox() { return outbox_; }
  const Outbox& outbox() const { return outbox_; }
  const Scoreboard& scoreboard() const { return scoreboard_; }
  std::int64_t index_of(std::uint32_t sequence) const {
    return unwrap(sequence, scoreboard_.first());
  }
  bool has_failed() const { return has_failed_; }

  bool has_packet() const {
    return scoreboard_.has_lost() || (outbox_.has_new_packet(scoreboard_.frontier()) &&
                                      scoreboard_.frontier() - scoreboard_.first() < kMaxPsnRange);
  }
  Bytes next_frame_bytes() const {
    return outbox_.shape(next_serial(), scoreboard_.next()).frame_bytes;
  }
  TxDescriptor emit(Picoseconds now);
  void on_transmit(const PacketHeaders& packet, std::int64_t serial, const TxTimes& times);

  /// Records that the peer is alive.
  void note_heard(Picoseconds now) { heard_ps_ = now; }
  void acknowledge(std::int64_t index, Picoseconds now) {
    if (const auto message = scoreboard_.acknowledge(index))
      note_answer(outbox_.serial_with(*message), now);
  }
  /// The two halves of `acknowledge`, for a reply whose data must be written to memory in between.
  std::optional<std::int64_t> take_answer(std::int64_t index);
  void note_answer(std::int64_t serial, Picoseconds now);

  /// The entropy for a control packet that is not a reply. If the data is sprayed, each such packet
  /// takes a different path.
  std::uint16_t fresh_entropy(Picoseconds now) const;
  /// Notifies the path selector of an ACK. Call it before `acknowledge`.
  void note_path(std::int64_t index, const AckInfo& ack);
  /// The record of the packet that a NACK refuses, or null unless the NACK is for the copy that is
  /// in flight.
  const Scoreboard::Record* refused_by(const Packet& nack) const;
  /// Marks a packet in flight for retransmission. If `sign` is set, also notifies the path
  /// selector.
  LossInfo lose(std::int64_t index, std::optional<LossInfo::Sign> sign, Picoseconds now,
                bool is_marked = false);
  /// Like `lose`, for the packet that a NACK reports as trimmed.
  LossInfo lose_trimmed(const Packet& nack, Picoseconds now);

  /// Makes the timer kRecoveryDue expire no later than this.
  void wake_by(Picoseconds time) {
    if (timer_.arm(time)) owner_.set_timer(time, kRecoveryDue);
  }
  /// Handles the timer kRecoveryDue, and calls `on_timeout(index, loss)` for each packet that has
  /// timed out. It fails the connection if a reply is awaited, and the peer has been silent for all
  /// the timeouts that `hca.retries` allows.
  template <class OnTimeout>
  void expire(Picoseconds now, OnTimeout on_timeout);

  /// Completes every request and closes the queue pair. The request that contains this packet gets
  /// `status`.
  void fail(std::uint32_t sequence, Completion::Status status, Picoseconds now);

 private:
  /// The state for one of the adapter's ports. Each port has its own paths, and so its own
  /// selector.
  struct PortState {
    std::unique_ptr<PathSelector> selector;  ///< made when it is first used
    Picoseconds rests_until_ps = 0;
    int rests = 0;  ///< how many times in a row the port has been avoided
  };

  std::int64_t next_serial() const {
    return scoreboard_.has_lost()
               ? outbox_.serial_with(scoreboard_.find(scoreboard_.next())->message)
               : outbox_.sending_serial();
  }
  PathSelector* selector_of(PortId port);
  LossInfo describe_loss(const Scoreboard::Record& record, LossInfo::Sign sign, Picoseconds now,
                         bool is_marked);
  LossInfo note_timeout(std::int64_t index, Picoseconds now);
  Picoseconds give_up_ps() const;
  void complete(Completion completion, Picoseconds now);

  Shared& shared_;
  EndpointOwner& owner_;
  DeliveryMode mode_;
  bool is_sprayed_;
  bool has_failed_ = false;
  Timer timer_;
  /// When the peer was last heard, or when this end began to wait for it.
  Picoseconds heard_ps_ = 0;
  Scoreboard scoreboard_;
  std::vector<PortState> ports_;  ///< empty unless packets are sprayed
  Outbox outbox_;
  Picoseconds next_counted_timeout_ps_ = 0;
};

template <class OnTimeout>
void Transmitter::expire(Picoseconds now, OnTimeout on_timeout) {
  timer_.ring(now);
  if (now >= give_up_ps())
    return fail(wrap(scoreboard_.first()), Completion::Status::kOutOfRetries, now);
  while (const auto index = scoreboard_.expire(now)) on_timeout(*index, note_timeout(*index, now));
  wake_by(std::min(scoreboard_.deadline(), give_up_ps()));
}

}  // namespace weft::uet
