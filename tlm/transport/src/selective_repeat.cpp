#include <algorithm>
#include <set>

#include <weft/base/fifo.hpp>
#include <weft/transport/requester.hpp>

namespace weft {
namespace {

/// Retransmits only the packets that are lost. Loss is judged by time, not by counting later
/// packets, so no depth of reordering is mistaken for loss. A packet becomes suspect when a packet
/// that was sent after it is known to have arrived. It is declared lost if it is still missing one
/// reorder window later.
class SelectiveRepeat final : public Requester {
 public:
  explicit SelectiveRepeat(const ReliabilityConfig& config)
      : Requester(config), confirmed_(done()) {}

  std::int64_t next() const override { return lost_.empty() ? frontier() : *lost_.begin(); }

  std::int64_t run_length(std::int64_t end) const override {
    if (lost_.empty()) return end - frontier();
    std::int64_t index = *lost_.begin();
    for (auto lost = lost_.begin(); lost != lost_.end() && *lost == index && index < end; ++lost)
      ++index;
    return index - next();
  }

  void on_ack(const Answer& answer, Picoseconds now) override {
    confirm_before(index_of(answer.expected));
    if (const std::int64_t index = index_of(answer.answered); is_outstanding(index)) {
      confirm(index);
      if (answer.sent_ps >= state(index).repeated_ps) note_arrival(state(index));
    }
    settle(now);
  }

  void on_nak(const Answer& answer, Picoseconds now) override {
    confirm_before(index_of(answer.expected));
    if (const std::int64_t index = index_of(answer.answered);
        is_outstanding(index) && !state(index).is_done) {
      lost_.insert(index);
      // The refused packet did arrive, so packets sent before it become suspect. While NAKs hold
      // off the timeout, nothing else may reveal their loss.
      if (answer.sent_ps >= state(index).repeated_ps) note_arrival(state(index));
    }
    settle(now);
  }

  bool on_read_response(std::int64_t index, Picoseconds now) override {
    if (!is_outstanding(index) || state(index).is_done) return false;
    const std::int64_t order = state(index).order;
    finish(index);
    // A responder serves a read only after it has received every earlier request, and it serves
    // reads in order.
    confirm_before(index + 1);
    while (!responses_due_.empty() && responses_due_.front().order <= order &&
           (responses_due_.front().index <= index || !lacks(responses_due_.front()))) {
      suspect(responses_due_.pop(), now);
    }
    settle(now);
    return true;
  }

  Picoseconds deadline() const override {
    return std::min(Requester::deadline(),
                    suspects_.empty() ? kNever : suspects_.front().lost_at_ps);
  }

  Expiry on_timer(Picoseconds now) override {
    expire_suspects(now);
    return Requester::on_timer(now);
  }

 private:
  static constexpr Picoseconds kNotRepeated = -1;

  struct State {
    std::int64_t order = 0;  ///< the position of its last transmission among all transmissions
    bool is_read = false;
    bool has_arrived = false;  ///< the packet has arrived, or for a read the request has
    bool is_done = false;
    Picoseconds repeated_ps = kNotRepeated;
  };

  /// One transmission of a packet or a read request, or one response that a read request asks for.
  struct Transmission {
    std::int64_t index = 0;
    std::int64_t order = 0;
    std::int64_t count = 1;
    bool is_response = false;
    Picoseconds lost_at_ps = 0;
  };

  bool is_outstanding(std::int64_t index) const { return index >= done() && index < frontier(); }
  State& state(std::int64_t index) { return states_[static_cast<std::size_t>(index - done())]; }

  void note_sent(std::int64_t index, std::int64_t count, bool is_read, bool is_repeat,
                 Picoseconds now) override {
    requests_due_.push({index, ++order_, count});
    for (std::int64_t i = index; i < index + count; ++i) {
      if (!is_repeat) states_.push({0, is_read});
      state(i).order = order_;
      if (is_repeat) state(i).repeated_ps = now;
      lost_.erase(i);
      if (is_read) responses_due_.push({i, order_, 1, true});
    }
  }

  void repeat_all() override {
    for (std::int64_t index = done(); index < frontier(); ++index) {
      if (!state(index).is_done) lost_.insert(index);
    }
  }

  void confirm_before(std::int64_t end) {
    if (end > frontier()) return;
    for (; confirmed_ < end; ++confirmed_) {
      if (confirmed_ >= done()) confirm(confirmed_);
    }
  }

  void confirm(std::int64_t index) {
    State& packet = state(index);
    if (packet.has_arrived) return;
    packet.has_arrived = has_progress_ = true;
    // If the packet was retransmitted, the copy that arrived may be the first. That says nothing
    // about the packets sent since.
    if (packet.repeated_ps == kNotRepeated) note_arrival(packet);
    if (!packet.is_read) finish(index);
  }

  void note_arrival(const State& packet) {
    latest_arrived_order_ = std::max(latest_arrived_order_, packet.order);
  }

  void finish(std::int64_t index) {
    state(index).is_done = has_progress_ = true;
    lost_.erase(index);
  }

  /// True if this is the latest transmission of something that is still missing.
  bool lacks(const Transmission& sent) {
    if (!is_outstanding(sent.index)) return false;
    const State& packet = state(sent.index);
    return packet.order == sent.order && !packet.is_done &&
           (sent.is_response || !packet.has_arrived);
  }

  void suspect(Transmission sent, Picoseconds now) {
    sent.lost_at_ps = now + config().reorder_window_ps;
    if (lacks(sent)) suspects_.push(sent);
  }

  void expire_suspects(Picoseconds now) {
    while (!suspects_.empty() &&
           (suspects_.front().lost_at_ps <= now || !lacks(suspects_.front()))) {
      const Transmission sent = suspects_.pop();
      if (!lacks(sent)) continue;
      for (std::int64_t index = sent.index; index < sent.index + sent.count; ++index) {
        if (!state(index).is_done) lost_.insert(index);
      }
    }
  }

  void settle(Picoseconds now) {
    while (!requests_due_.empty() && requests_due_.front().order <= latest_arrived_order_) {
      suspect(requests_due_.pop(), now);
    }
    expire_suspects(now);
    if (!has_progress_) return;
    has_progress_ = false;
    std::int64_t now_done = done();
    for (; !states_.empty() && states_.front().is_done; ++now_done) states_.pop();
    note_progress(now_done, now);
  }

  Fifo<State> states_;  ///< from done() to frontier()
  std::set<std::int64_t> lost_;
  Fifo<Transmission> requests_due_;  ///< in the order sent
  Fifo<Transmission> responses_due_;
  Fifo<Transmission> suspects_;
  std::int64_t confirmed_;
  std::int64_t order_ = 0;
  std::int64_t latest_arrived_order_ = 0;
  bool has_progress_ = false;
};

}  // namespace

std::unique_ptr<Requester> make_selective_repeat(const ReliabilityConfig& config) {
  return std::make_unique<SelectiveRepeat>(config);
}

}  // namespace weft
