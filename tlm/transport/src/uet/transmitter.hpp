#pragma once

#include <weft/sim/timer.hpp>

#include "headers.hpp"
#include "outbox.hpp"
#include "scoreboard.hpp"
#include "uet_config.hpp"

namespace weft::uet {

/// An endpoint's timers.
enum TimerId : std::uint8_t { kAckDue, kRecoveryDue = 2, kReposted };

/// The sending that all reliable modes have in common: it makes packets, gives each a path, sends
/// the lost ones again, and completes requests. The mode says what has arrived, and when to send.
class Transmitter {
 public:
  /// All that it refers to must outlive it.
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

  /// The peer is alive.
  void note_heard(Picoseconds now) { heard_ps_ = now; }
  void acknowledge(std::int64_t index, Picoseconds now) {
    if (const auto message = scoreboard_.acknowledge(index))
      note_answer(outbox_.serial_with(*message), now);
  }
  /// The two halves of that, for an answer that has data to land.
  std::optional<std::int64_t> take_answer(std::int64_t index);
  void note_answer(std::int64_t serial, Picoseconds now);

  /// For a control packet that answers nothing. Each takes another path, if the data does.
  std::uint16_t fresh_entropy(Picoseconds now) const;
  /// Tells the path selector of an ACK, before `acknowledge`.
  void note_path(std::int64_t index, const AckInfo& ack);
  /// Null unless a NACK is of the copy that is in flight.
  const Scoreboard::Record* refused_by(const Packet& nack) const;
  /// A packet that is in flight is to be sent again. Tells the path selector if there is a sign.
  LossInfo lose(std::int64_t index, std::optional<LossInfo::Sign> sign, Picoseconds now,
                bool is_marked = false);
  /// The same for the packet of a NACK for a trim.
  LossInfo lose_trimmed(const Packet& nack, Picoseconds now);

  /// Has kRecoveryDue ring no later than this.
  void wake_by(Picoseconds time) {
    if (timer_.arm(time)) owner_.set_timer(time, kRecoveryDue);
  }
  /// For kRecoveryDue: calls `on_timeout(index, loss)` for each packet that has timed out. It fails
  /// the connection if it awaits something, and has heard nothing for all of `hca.retries`.
  template <class OnTimeout>
  void expire(Picoseconds now, OnTimeout on_timeout);

  /// Completes every request and closes the queue pair. The one that has this packet gets `status`.
  void fail(std::uint32_t sequence, Completion::Status status, Picoseconds now);

 private:
  /// Each of the adapter's ports has paths of its own.
  struct PortState {
    std::unique_ptr<PathSelector> selector;  ///< made when it is first used
    Picoseconds rests_until_ps = 0;
    int rests = 0;  ///< in a row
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
  /// When the peer was last heard, or when this end began to await it.
  Picoseconds heard_ps_ = 0;
  Scoreboard scoreboard_;
  std::vector<PortState> ports_;  ///< empty unless it sprays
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
