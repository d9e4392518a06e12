#include <algorithm>
#include <utility>

#include <weft/base/settings.hpp>
#include <weft/transport/reliable.hpp>

namespace weft {
namespace {

const IntegerParameter kAckEvery =
    declare("hca.ack_every", "1",
            "Packets for each acknowledgement. The last of a message is always acknowledged.")
        .between("1", "1000000");

const DurationParameter kAckTimeout =
    declare("hca.ack_timeout", "67.108864ms",
            "How long a sender waits for an acknowledgement before it sends again. The default "
            "is perftest's, 4.096 us x 2^14.")
        .between("1ns", "1000s");

const IntegerParameter kRetries =
    declare("hca.retries", "7", "Timeouts in a row that a flow survives; the next one fails it.")
        .between("0", "1000");

}  // namespace

ReliabilityConfig ReliabilityConfig::from(const Settings& settings) {
  return {settings.get(kAckEvery), settings.get(kAckTimeout), settings.get(kRetries)};
}

Requester::Sent Requester::send(bool ends_message, Picoseconds now) {
  const std::int64_t index = next_++;
  const bool wants_ack = ends_message || config_.ack_every == 1 || next_ % config_.ack_every == 0;
  if (wants_ack) {
    asked_for_ = next_;
    if (deadline_ps_ == kNever) deadline_ps_ = now + config_.ack_timeout_ps;
  }
  const bool is_repeat = index < ever_sent_;
  ever_sent_ = std::max(ever_sent_, next_);
  return {wrap_sequence(index), wants_ack, is_repeat};
}

void Requester::on_ack(std::uint32_t sequence, Picoseconds now) {
  acknowledge_before(wrap_sequence(sequence + 1), now);
}

void Requester::on_nak(std::uint32_t sequence, Picoseconds now) {
  if (acknowledge_before(sequence, now)) go_back();
}

bool Requester::on_timeout() {
  go_back();
  return ++timeouts_ <= config_.retries;
}

/// False for a number outside what is outstanding, which is old news.
bool Requester::acknowledge_before(std::uint32_t sequence, Picoseconds now) {
  const std::int64_t advance = wrap_sequence(sequence - acknowledged_);
  if (advance > ever_sent_ - acknowledged_) return false;
  if (advance > 0) {
    acknowledged_ += advance;
    next_ = std::max(next_, acknowledged_);
    timeouts_ = 0;
    deadline_ps_ = asked_for_ > acknowledged_ ? now + config_.ack_timeout_ps : kNever;
  }
  return true;
}

void Requester::go_back() {
  next_ = asked_for_ = acknowledged_;
  deadline_ps_ = kNever;
}

Responder::Verdict Responder::receive(std::uint32_t sequence) {
  const std::int64_t ahead = wrap_sequence(std::int64_t{sequence} - expected_);
  if (ahead == 0) {
    expected_ = wrap_sequence(expected_ + 1);
    gap_reported_ = false;
    return Verdict::kAccept;
  }
  if (ahead >= kSequenceWindow) return Verdict::kDuplicate;
  return std::exchange(gap_reported_, true) ? Verdict::kKnownGap : Verdict::kNewGap;
}

}  // namespace weft
