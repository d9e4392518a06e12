#include <algorithm>

#include <weft/transport/requester.hpp>

namespace weft {

std::unique_ptr<Requester> Requester::make(const ReliabilityConfig& config) {
  return config.is_selective ? make_selective_repeat(config) : make_go_back_n(config);
}

Requester::Sent Requester::send(bool ends_message, Picoseconds now) {
  return send(1, false, ends_message, now);
}

Requester::Sent Requester::send_read_request(std::int64_t count, Picoseconds now) {
  return send(count, true, true, now);
}

Requester::Sent Requester::send(std::int64_t count, bool is_read, bool must_be_answered,
                                Picoseconds now) {
  const std::int64_t index = next();
  const bool is_repeat = index < frontier_;
  // A retransmission asks for an acknowledgement, because no later packet may follow to acknowledge
  // it implicitly.
  const bool wants_ack = must_be_answered || config_.ack_every == 1 || is_repeat ||
                         (index + 1 - config_.first_index) % config_.ack_every == 0;
  if (wants_ack) {
    awaited_ = std::max(awaited_, index + count);
    if (timeout_ps_ == kNever) timeout_ps_ = now + config_.ack_timeout_ps;
  }
  frontier_ = std::max(frontier_, index + count);
  note_sent(index, count, is_read, is_repeat, now);
  return {wants_ack, is_repeat};
}

Requester::Expiry Requester::on_timer(Picoseconds now) {
  if (now < timeout_ps_) return Expiry::kNone;
  repeat_all();
  forget_awaited();
  return ++timeouts_ <= config_.retries ? Expiry::kTimeout : Expiry::kOutOfRetries;
}

void Requester::note_progress(std::int64_t done, Picoseconds now) {
  done_ = done;
  timeouts_ = 0;
  timeout_ps_ = awaited_ > done_ ? now + config_.ack_timeout_ps : kNever;
}

void Requester::forget_awaited() {
  awaited_ = done_;
  timeout_ps_ = kNever;
}

}  // namespace weft
