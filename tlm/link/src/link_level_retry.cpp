// Ultra Ethernet's link-level retry (LLR): go-back-N over one link.

#include <algorithm>
#include <optional>

#include <weft/base/settings.hpp>
#include <weft/link/detail/replay_loop.hpp>
#include <weft/link/port.hpp>
#include <weft/sim/timer.hpp>

#include "replay_buffer.hpp"
#include "retry_signal.hpp"

namespace weft {
namespace {

const Counter kRetryNacks("link.nacks", "Negative acknowledgements that link retry sent.");
const Counter kRetryTimeouts("link.replay_timeouts", "Times that a port's replay timer expired.");
const Counter kRetryFlushes(
    "link.replay_flushes",
    "Times that a port abandoned its unacknowledged packets and flushed its replay buffer.");
const Counter kRetryPauses("link.repeated_pauses", "Corrupted pause frames that were sent again.");
const Counter kRetryPeak("link.replay_peak_bytes",
                         "The peak occupancy of any one port's replay buffer.",
                         Counter::Kind::kPeak);

const Resource kTimeInReplays{
    Resource::Kind::kShortage,
    "link-level retry, which sent packets again {} (see link.loss and link.replay.timeout)"};

class LinkLevelRetry final : public LinkRetry {
 public:
  LinkLevelRetry(const PortContext& context, const ReplayConfig& config)
      : port_(context.port),
        config_(config),
        loop_(context.link.framing, config_, context.config),
        max_frames_(loop_.buffer_frames()),
        max_start_bytes_(loop_.buffer_bytes() - context.link.framing.largest_frame_bytes()) {}

  // The sender.

  bool has_room() const override {
    return buffer_.packets() < max_frames_ && buffer_.bytes() <= max_start_bytes_ &&
           port_.now() >= restart_ps_;
  }

  void on_send(Transfer& transfer, Lane lane, Picoseconds now) override {
    transfer.link_sequence = buffer_.next_sequence();
    buffer_.keep({transfer.packet, lane, now, now + times().timeout_ps});
    update(now);
  }

  void on_stomp() override {
    if (!buffer_.empty()) buffer_.newest().packet.is_corrupt = true;
  }

  /// A pause frame has no sequence number, so that it never waits behind a replay. If a pause frame
  /// is corrupted, it is sent again at the time when the peer's NACK would have come back. The
  /// repeat leaves out any priority that a later frame has already covered.
  void on_control(LinkPhase phase, Transfer& transfer, bool is_corrupt, Picoseconds now) override {
    transfer.link_sequence = buffer_.next_sequence();
    if (phase != LinkPhase::kPause || !config_.covers_pauses) return;
    const PauseFrame& pause = transfer.pause;
    if (!is_corrupt) {
      lost_pause_.enabled = without(lost_pause_.enabled, pause.enabled);
    } else {
      if (lost_pause_.enabled == 0) pause_due_ps_ = now + loop_.pause_recovery_ps(port_.rate());
      lost_pause_.enabled |= pause.enabled;
      for (LaneMask rest = pause.enabled; rest != 0; rest = without_lowest(rest))
        lost_pause_.quanta[lowest_lane(rest)] = pause.quanta[lowest_lane(rest)];
    }
    update(now);
  }

  void send_frame(Picoseconds now) override {
    if (now >= pause_due_ps()) {
      repeat_pause(now);
    } else if (now >= answer_due_ps()) {
      send_answer(now);
    } else {
      replay_next(now);
    }
    update(now);
  }

  // The receiver.

  void on_announced(const Transfer& transfer) override { announced_.push(transfer.link_sequence); }

  bool on_arrival(bool is_corrupt, Picoseconds now) override {
    const std::int64_t ahead = wrap_link_counter(std::int64_t{announced_.pop()} - expected_);
    const bool is_expected = !is_corrupt && ahead == 0;
    if (is_expected) {
      expected_ = wrap_link_counter(expected_ + 1);
      has_nacked_ = false;
      answer_ = RetrySignal::kAck;
    } else if (!is_corrupt && ahead >= kMaxLinkWindow) {
      // This is a duplicate, so its acknowledgement was lost or late.
      if (!answer_) answer_ = RetrySignal::kAck;
    } else if (!std::exchange(has_nacked_, true)) {
      answer_ = RetrySignal::kNack;
    }
    update(now);
    return is_expected;
  }

  bool is_settled_before(std::uint32_t sequence) const override { return sequence == expected_; }

  // Both directions.

  /// A signal is packed into the argument of the timer that applies it, above its sequence number.
  void on_frame(const Transfer& transfer, Picoseconds tail_ps) override {
    const auto signal = static_cast<std::uint32_t>(signal_of(transfer));
    port_.set_retry_timer(tail_ps, signal << kLinkCounterBits | transfer.link_sequence);
  }

  void on_timer(std::uint32_t argument, Picoseconds now) override {
    if (argument == kDeadlineDue) {
      deadline_timer_.ring(now);
      check_deadlines(now);
    } else if (argument == kFrameDue) {
      frame_timer_.ring(now);
    } else if (argument != kRestartDue) {
      take_signal(static_cast<RetrySignal>(argument >> kLinkCounterBits),
                  wrap_link_counter(argument), now);
    }
    update(now);
  }

  std::int64_t packets_kept() const override { return buffer_.packets(); }
  Bytes bytes_kept(Lane lane) const override {
    return lane < kEthernetPriorities ? buffer_.bytes_of(lane) : Bytes{0};
  }
  bool is_replaying() const override { return buffer_.is_replaying(); }

  Picoseconds busy_until_ps() const override {
    return buffer_.empty() ? restart_ps_ : std::min(replay_due_ps(), too_old_ps());
  }

  void report(const BlockReport& report) const override {
    report.add(kRetryNacks, nacks_);
    report.add(kRetryTimeouts, timeouts_);
    report.add(kRetryFlushes, flushes_);
    report.add(kRetryPauses, repeated_pauses_);
    report.add(kRetryPeak, buffer_.peak_bytes());
    report.offer(kTimeInReplays, replaying_ps_);
  }

 private:
  // These timer arguments are greater than every signal's. A signal that arrives exactly at a
  // deadline is therefore handled first.
  static constexpr std::uint32_t kDeadlineDue = 4U << kLinkCounterBits;
  static constexpr std::uint32_t kFrameDue = kDeadlineDue + 1;
  static constexpr std::uint32_t kRestartDue = kDeadlineDue + 2;

  /// The times that depend on the link's rate, which a fault may lower.
  struct Times {
    BitsPerSecond rate = 0;
    Picoseconds timeout_ps = 0;
    Picoseconds spacing_ps = 0;
  };

  const Times& times() {
    if (const BitsPerSecond rate = port_.rate(); rate != times_.rate)
      times_ = {rate, loop_.timeout_ps(rate), time_to_send(config_.ack_spacing_bytes, rate)};
    return times_;
  }

  Picoseconds pause_due_ps() const { return lost_pause_.enabled != 0 ? pause_due_ps_ : kNever; }
  Picoseconds answer_due_ps() const {
    if (!answer_) return kNever;
    return *answer_ == RetrySignal::kNack ? Picoseconds{0} : next_ack_ps_;
  }
  // These two may be called only if the buffer holds a packet.
  Picoseconds replay_due_ps() const {
    return std::max(buffer_.oldest().deadline_ps, replay_deadline_ps_);
  }
  Picoseconds too_old_ps() const {
    return config_.max_age_ps ? buffer_.oldest().first_sent_ps + *config_.max_age_ps : kNever;
  }

  /// Notifies the port of whether a frame is due, and sets the timers.
  void update(Picoseconds now) {
    const Picoseconds frame_ps = std::min(pause_due_ps(), answer_due_ps());
    port_.set_retry_frame_due(frame_ps <= now || buffer_.is_replaying());
    if (frame_ps > now && frame_timer_.arm(frame_ps)) port_.set_retry_timer(frame_ps, kFrameDue);
    if (buffer_.empty()) return;
    const Picoseconds deadline_ps = std::max(now, std::min(replay_due_ps(), too_old_ps()));
    if (deadline_timer_.arm(deadline_ps)) port_.set_retry_timer(deadline_ps, kDeadlineDue);
  }

  void repeat_pause(Picoseconds now) {
    Transfer transfer;
    transfer.pause = std::exchange(lost_pause_, {});
    ++repeated_pauses_;
    port_.send_control(LinkPhase::kPause, transfer, kPauseFrameWireBytes, now);
  }

  void send_answer(Picoseconds now) {
    Transfer transfer = transfer_of(answer_.value_or(RetrySignal::kAck), expected_);
    nacks_ += answer_ == RetrySignal::kNack ? 1 : 0;
    answer_.reset();
    next_ack_ps_ = now + times().spacing_ps;
    port_.send_control(LinkPhase::kRetry, transfer, kOrderedSetBytes, now);
  }

  void replay_next(Picoseconds now) {
    Transfer transfer;
    transfer.link_sequence = buffer_.replay_sequence();
    ReplayBuffer::Entry& entry = buffer_.take_replay();
    entry.deadline_ps = now + times().timeout_ps;
    transfer.packet = entry.packet;
    port_.replay(std::move(transfer), entry.lane, now);
    replaying_ps_ += port_.free_at() - now;
  }

  void take_signal(RetrySignal signal, std::uint32_t sequence, Picoseconds now) {
    if (signal == RetrySignal::kFlush) {
      port_.count_flushed(wrap_link_counter(std::int64_t{sequence} - expected_));
      expected_ = sequence;
      has_nacked_ = false;
      answer_.reset();
      return;
    }
    if (buffer_.release_before(sequence)) failed_replays_ = 0;
    if (signal == RetrySignal::kNack && !buffer_.empty()) start_replay(now);
  }

  void check_deadlines(Picoseconds now) {
    if (buffer_.empty()) return;
    if (now >= too_old_ps()) return flush(now);
    if (now < replay_due_ps()) return;
    ++timeouts_;
    start_replay(now);
  }

  /// The replay timer runs even if the replay cannot be sent, so a dead link ends in a flush.
  void start_replay(Picoseconds now) {
    if (failed_replays_++ == config_.max_replays) return flush(now);
    buffer_.rewind();
    replay_deadline_ps_ = now + times().timeout_ps;
  }

  /// After a flush, sending stops for a round trip, while the two ends agree on the next sequence
  /// number.
  void flush(Picoseconds now) {
    ++flushes_;
    failed_replays_ = 0;
    const LaneMask lanes = buffer_.flush();
    Transfer notice = transfer_of(RetrySignal::kFlush, buffer_.next_sequence());
    port_.announce_flush(notice, lanes, now);
    restart_ps_ = std::max(now, port_.free_at()) + port_.config().max_round_trip_ps() +
                  time_to_send(2 * kOrderedSetBytes, port_.rate());
    port_.set_retry_timer(restart_ps_, kRestartDue);
  }

  Port& port_;
  ReplayConfig config_;
  ReplayLoop loop_;
  std::int64_t max_frames_;
  Bytes max_start_bytes_;  ///< with more than this in the buffer, a full packet would not fit
  Times times_;
  Timer deadline_timer_;
  Timer frame_timer_;

  ReplayBuffer buffer_;
  std::int64_t failed_replays_ = 0;     ///< since a packet was last acknowledged
  Picoseconds replay_deadline_ps_ = 0;  ///< the deadline of the latest replay
  Picoseconds restart_ps_ = 0;          ///< when sending resumes after the latest flush
  PauseFrame lost_pause_;
  Picoseconds pause_due_ps_ = 0;

  Fifo<std::uint32_t> announced_;
  std::uint32_t expected_ = 0;
  bool has_nacked_ = false;  ///< a NACK has been raised for the expected packet
  std::optional<RetrySignal> answer_;
  Picoseconds next_ack_ps_ = 0;

  std::int64_t nacks_ = 0;
  std::int64_t timeouts_ = 0;
  std::int64_t flushes_ = 0;
  std::int64_t repeated_pauses_ = 0;
  Picoseconds replaying_ps_ = 0;
};

const LinkRetries::Shipped kLinkLevelRetry(kShippedRetry, [](const Settings& settings) {
  if (read_protocol(settings) == Protocol::kInfiniband) {
    throw settings.error("link.retry", {"Weft's link retry is Ethernet's, not InfiniBand's",
                                        R"(remove the key, or set fabric.protocol = "roce")"});
  }
  return LinkRetryScheme{[config = ReplayConfig::from(settings)](const PortContext& context) {
    return std::make_unique<LinkLevelRetry>(context, config);
  }};
});

}  // namespace
}  // namespace weft
