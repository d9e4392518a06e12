#include "transmitter.hpp"

#include <weft/base/random.hpp>
#include <weft/wire/trim_fields.hpp>

#include "transmit_stages.hpp"

namespace weft::uet {
namespace {

/// A port that has lost a packet is avoided for this many timeouts. The time doubles whenever the
/// port is tried again and delivers nothing.
constexpr int kTimeoutsOfRest = 8;

}  // namespace

Transmitter::Transmitter(Shared& shared, EndpointOwner& owner, DeliveryMode mode)
    : shared_(shared),
      owner_(owner),
      mode_(mode),
      is_sprayed_(mode != DeliveryMode::kOrdered && shared.config->paths.make),
      scoreboard_(shared.context.reliability.first_index,
                  shared.context.reliability.ack_timeout_ps),
      outbox_(shared.context, mode) {}

PathSelector* Transmitter::selector_of(PortId port) {
  if (!is_sprayed_) return nullptr;
  if (port >= ports_.size()) ports_.resize(port + 1U);
  if (!ports_[port].selector) {
    const std::uint16_t own = owner_.connection().entropy;
    ports_[port].selector =
        shared_.config->paths.make({port == 0 ? own : entropy_from(mix_bits(own << 4U | port))});
  }
  return ports_[port].selector.get();
}

TxDescriptor Transmitter::emit(Picoseconds now) {
  const bool is_new = !scoreboard_.has_lost();
  const std::int64_t index = scoreboard_.next();
  const std::int64_t serial = next_serial();
  if (scoreboard_.first() == scoreboard_.frontier()) heard_ps_ = now;
  TxDescriptor descriptor = outbox_.emit(serial, index, is_new);
  Packet& packet = descriptor.packet;
  owner_.connection().address(packet);
  if (PathSelector* selector = selector_of(owner_.port()))
    packet.entropy = selector->next_entropy(now);
  packet.sequence = wrap(index);

  Scoreboard::Record& record =
      scoreboard_.send(nominal_bytes(shared_.context.framing, packet.frame_bytes), now);
  record.message = wrap(serial);
  record.entropy = packet.entropy;
  record.port = static_cast<std::uint8_t>(owner_.port());
  set(packet, kOrdered, mode_ == DeliveryMode::kOrdered);
  set(packet, kIdempotent, mode_ == DeliveryMode::kIdempotent);
  if (!is_new) {
    ++shared_.context.counters.retransmits;
    set_resent(packet);
    set_copy(packet, record.copies - 1);
  }
  wake_by(scoreboard_.deadline_of(record));
  return descriptor;
}

void Transmitter::on_transmit(const PacketHeaders& packet, std::int64_t serial,
                              const TxTimes& times) {
  Outbox::Item* item = outbox_.find(serial);
  if (item == nullptr) return;
  end_transmit_stages(item->timeline, packet, times);
  if (!packet.ends_message) return;
  owner_.report_sent(item->work.id);
}

std::optional<std::int64_t> Transmitter::take_answer(std::int64_t index) {
  const auto message = scoreboard_.acknowledge(index);
  return message ? std::optional(outbox_.serial_with(*message)) : std::nullopt;
}

void Transmitter::note_answer(std::int64_t serial, Picoseconds now) {
  if (const auto completion = outbox_.note_answer(serial)) complete(*completion, now);
}

void Transmitter::complete(Completion completion, Picoseconds now) {
  completion.queue_pair = owner_.connection().number;
  owner_.complete(completion, now);
}

// Paths and losses.

std::uint16_t Transmitter::fresh_entropy(Picoseconds now) const {
  const std::uint16_t own = owner_.connection().entropy;
  return is_sprayed_ ? entropy_from(mix_bits(static_cast<std::uint64_t>(now) << 16U | own)) : own;
}

/// If a later ACK has already covered the packet, its record is gone. With several ports it is then
/// unknown which port the packet took, so the ACK is skipped.
void Transmitter::note_path(std::int64_t index, const AckInfo& ack) {
  const Scoreboard::Record* record = scoreboard_.find(index);
  if (ports_.empty() || (record == nullptr && ports_.size() > 1)) return;
  PortState& port = ports_[record != nullptr ? record->port : 0];
  port.selector->on_ack(ack);
  if (ack.sent_ps >= port.rests_until_ps) port.rests = 0;
}

const Scoreboard::Record* Transmitter::refused_by(const Packet& nack) const {
  const Scoreboard::Record* record = scoreboard_.find(index_of(nack.sequence));
  const bool is_current = record != nullptr && record->state == Scoreboard::State::kInFlight &&
                          (record->copies - 1) % 4 == copy_of(nack);
  return is_current ? record : nullptr;
}

LossInfo Transmitter::lose(std::int64_t index, std::optional<LossInfo::Sign> sign, Picoseconds now,
                           bool is_marked) {
  if (!scoreboard_.lose(index) || !sign) return {};
  return describe_loss(*scoreboard_.find(index), *sign, now, is_marked);
}

LossInfo Transmitter::lose_trimmed(const Packet& nack, Picoseconds now) {
  ++shared_.nacks;
  LossInfo loss = lose(index_of(nack.sequence),
                       has(nack, kLastHop) ? LossInfo::Sign::kLastHopTrim : LossInfo::Sign::kTrim,
                       now, nack.echoes_mark);
  loss.sent_ps = nack.sent_ps;
  return loss;
}

LossInfo Transmitter::describe_loss(const Scoreboard::Record& record, LossInfo::Sign sign,
                                    Picoseconds now, bool is_marked) {
  const LossInfo loss{now, sign, record.entropy, record.sent_ps, record.bytes, 0, is_marked};
  if (PathSelector* selector = selector_of(record.port)) selector->on_loss(loss);
  return loss;
}

/// The packets of one outage time out one after another, but are counted as one timeout.
LossInfo Transmitter::note_timeout(std::int64_t index, Picoseconds now) {
  const Picoseconds timeout_ps = shared_.context.reliability.ack_timeout_ps;
  const Scoreboard::Record& record = *scoreboard_.find(index);
  if (now >= next_counted_timeout_ps_) {
    ++shared_.context.counters.timeouts;
    next_counted_timeout_ps_ = now + timeout_ps;
  }
  if (is_sprayed_ && shared_.config->paths_avoid_losses &&
      record.sent_ps >= ports_[record.port].rests_until_ps) {
    PortState& port = ports_[record.port];
    port.rests_until_ps = now + std::min(timeout_ps, kSecond) * (kTimeoutsOfRest << port.rests);
    port.rests = std::min(port.rests + 1, Scoreboard::kMaxDoublings);
    owner_.rest_port(record.port, port.rests_until_ps);
  }
  return describe_loss(record, LossInfo::Sign::kTimeout, now, false);
}

// Failure.

Picoseconds Transmitter::give_up_ps() const {
  if (scoreboard_.first() == scoreboard_.frontier() && !outbox_.has_reads() && !has_packet())
    return kNever;
  const ReliabilityConfig& config = shared_.context.reliability;
  const std::int64_t doubled = std::min<std::int64_t>(config.retries, Scoreboard::kMaxDoublings);
  const std::int64_t timeouts = (2 << doubled) - 1 + ((config.retries - doubled) << doubled);
  return heard_ps_ +
         std::min(timeouts, kLatestTime / config.ack_timeout_ps) * config.ack_timeout_ps;
}

void Transmitter::fail(std::uint32_t sequence, Completion::Status status, Picoseconds now) {
  const Scoreboard::Record* record = scoreboard_.find(index_of(sequence));
  const std::int64_t serial = record != nullptr ? outbox_.serial_with(record->message) : -1;
  for (const Completion& completion : outbox_.flush(serial, status)) complete(completion, now);
  has_failed_ = true;
  owner_.close();
}

}  // namespace weft::uet
