#include <algorithm>
#include <array>
#include <optional>

#include <weft/base/fifo.hpp>
#include <weft/base/settings.hpp>
#include <weft/link/detail/slow_flow_control.hpp>
#include <weft/link/port.hpp>
#include <weft/sim/timer.hpp>

namespace weft {
namespace {

Declaration timing_key(const std::string& key, const std::string& description) {
  Condition has_flow_control = some_link_has_credits();
  has_flow_control.or_anywhere.push_back({"switch.pfc.enabled", {"true"}});
  return declare(key, "0ns", description)
      .between("0ns", "1ms")
      .when("link.flow_control", {"auto", "credits", "pfc"})
      .when(has_flow_control);
}

/// The wrapper that `with_timing` makes. Requests of one kind are served in order. The first
/// request of each kind waits only for the requests that the block already had when it reached the
/// front, so no kind can starve another.
class SlowFlowControl final : public FlowControl {
 public:
  SlowFlowControl(const PortContext& context, std::unique_ptr<FlowControl> block,
                  NextTurn next_turn)
      : port_(context.port),
        link_(context.link),
        timing_(context.config.near.flow_control),
        block_(std::move(block)),
        next_turn_(std::move(next_turn)) {}

  bool may_send(Lane lane, Bytes frame_bytes) const override {
    return port_.now() >= send_turn_ps_ && credits(lane) >= link_.blocks_in(frame_bytes);
  }
  void on_send(Lane lane, Bytes frame_bytes) override {
    block_->on_send(lane, frame_bytes);
    occupy(port_.now());
    wake_at(send_turn_ps_ = turn(port_.now()));
  }
  void on_abort(Lane lane, Picoseconds now) override { block_->on_abort(lane, now); }
  bool on_receive(Lane lane, Bytes frame_bytes) override {
    occupy(port_.now());
    return block_->on_receive(lane, frame_bytes);
  }
  void on_release(Lane lane, Bytes frame_bytes) override {
    releases_.push({port_.now() + timing_.latency_ps, lane, frame_bytes});
    serve(port_.now());
  }

  void request_pause(Lane priority, bool pause) override {
    pause_requests_.push({port_.now() + timing_.latency_ps, priority, pause ? 1 : 0});
    serve(port_.now());
  }
  void set_storm(bool is_storming) override { block_->set_storm(is_storming); }

  bool has_frame(Picoseconds now) override {
    if (!block_->has_frame(now)) {
      frame_turn_ps_.reset();
      return false;
    }
    if (!frame_turn_ps_) frame_turn_ps_ = turn(now);
    wake_at(*frame_turn_ps_);
    return now >= *frame_turn_ps_;
  }
  void send_frame(Picoseconds now) override {
    frame_turn_ps_.reset();
    block_->send_frame(now);
    occupy(now);
  }

  void on_frame(LinkPhase phase, const Transfer& transfer, Picoseconds tail_ps) override {
    block_->on_frame(phase, transfer, tail_ps);
  }
  void on_timer(unsigned timer, std::uint32_t argument, Picoseconds now) override {
    if (timer == kSharedTimer && argument == kOwnArgument) {
      timer_.ring(now);
    } else if (timer != kFrameTakesEffect) {
      block_->on_timer(timer, argument, now);
    } else if (port_.is_metered()) {
      take_credit_update(argument, now);
    } else {
      // The interval does not delay a pause, because the peer's headroom relies on the response
      // time.
      pauses_.push({next_turn_ ? next_turn_() : now, 0, argument});
    }
    serve(now);
  }

  Bytes uncredited_bytes() const override {
    return block_->uncredited_bytes() + all_withheld_ * link_.credit_block_bytes;
  }
  std::int64_t credits(Lane lane) const override { return block_->credits(lane) - withheld_[lane]; }
  std::int64_t free_blocks(Lane lane) const override { return block_->free_blocks(lane); }
  bool is_at_rest() const override { return gains_.empty() && block_->is_at_rest(); }
  Picoseconds busy_until_ps() const override { return block_->busy_until_ps(); }
  void report(const BlockReport& report) const override { block_->report(report); }

 private:
  // This relies on how the shipped blocks use their timers. Timer 0 applies a received frame, with
  // the lane in the argument's low bits. No block uses timer 2 with the argument 1.
  static constexpr unsigned kFrameTakesEffect = 0;
  static constexpr unsigned kSharedTimer = 2;
  static constexpr std::uint32_t kOwnArgument = 1;

  struct Deferred {
    Picoseconds due_ps;
    Lane lane;
    std::int64_t value;
  };

  Picoseconds turn(Picoseconds now) const {
    return std::max({now, free_ps_, next_turn_ ? next_turn_() : now});
  }
  void occupy(Picoseconds now) { free_ps_ = std::max(now, free_ps_) + timing_.interval_ps; }
  void wake_at(Picoseconds time) {
    if (time > port_.now() && std::exchange(last_wake_ps_, time) != time)
      port_.set_flow_control_timer(time, kSharedTimer, kOwnArgument);
  }

  /// The block receives the update at once, because its FCTBS must stay in order with the arriving
  /// packets. The credits gained are withheld until the latency has passed.
  void take_credit_update(std::uint32_t argument, Picoseconds now) {
    const Lane lane = argument & 0xF;
    const Picoseconds due_ps = turn(now) + timing_.latency_ps;
    const std::int64_t before = block_->credits(lane);
    block_->on_timer(kFrameTakesEffect, argument, now);
    occupy(now);
    const std::int64_t gain = block_->credits(lane) - before;
    if (gain <= 0) return;
    withhold(lane, gain);
    gains_.push({due_ps, lane, gain});
  }

  void withhold(Lane lane, std::int64_t blocks) {
    withheld_[lane] += blocks;
    all_withheld_ += blocks;
  }

  void serve(Picoseconds now) {
    const auto is_due = [&](const Fifo<Deferred>& queue) {
      if (queue.empty()) return false;
      const Picoseconds due_ps = queue.front().due_ps;
      if (due_ps > now && timer_.arm(due_ps))
        port_.set_flow_control_timer(due_ps, kSharedTimer, kOwnArgument);
      return due_ps <= now;
    };
    while (is_due(gains_)) {
      const Deferred gain = gains_.pop();
      withhold(gain.lane, -gain.value);
    }
    while (is_due(pause_requests_)) {
      const Deferred request = pause_requests_.pop();
      block_->request_pause(request.lane, request.value != 0);
    }
    while (is_due(pauses_)) {
      block_->on_timer(kFrameTakesEffect, static_cast<std::uint32_t>(pauses_.pop().value), now);
      occupy(now);
    }
    while (is_due(releases_)) {
      if (!std::exchange(release_has_turn_, true)) {
        releases_.front().due_ps = turn(now);
        continue;
      }
      const Deferred release = releases_.pop();
      release_has_turn_ = false;
      block_->on_release(release.lane, release.value);
      occupy(now);
    }
  }

  Port& port_;
  const LinkConfig& link_;
  FlowControlTiming timing_;
  std::unique_ptr<FlowControl> block_;
  NextTurn next_turn_;

  Picoseconds free_ps_ = 0;  ///< when the interval of the last request ends
  Picoseconds send_turn_ps_ = 0;
  std::optional<Picoseconds> frame_turn_ps_;
  bool release_has_turn_ = false;
  Picoseconds last_wake_ps_ = 0;
  Timer timer_;

  Fifo<Deferred> releases_;        ///< the value is the frame's size
  Fifo<Deferred> pause_requests_;  ///< the value is 1 to pause, and 0 to resume
  // pauses from the peer; the value is the argument for the block's timer
  Fifo<Deferred> pauses_;
  Fifo<Deferred> gains_;                          ///< the value is the blocks of credit gained
  std::array<std::int64_t, kNoLane> withheld_{};  ///< the sums of `gains_`, by lane
  std::int64_t all_withheld_ = 0;
};

}  // namespace

FlowControlTimingKeys::FlowControlTimingKeys(const std::string& device)
    : latency_(timing_key(
          device + ".flow_control.latency",
          "The extra time that a port's credit manager or PFC block takes to report its buffer's "
          "state to the peer. It takes the same time again to act on a frame from the peer.")),
      interval_(timing_key(device + ".flow_control.interval",
                           "The minimum time between two requests to a port's credit manager or "
                           "PFC block. A request is a control frame that is sent or received, or a "
                           "packet on a credited lane that is sent, received or freed.")) {}

FlowControlTiming FlowControlTimingKeys::read(const Settings& settings) const {
  return {settings.get(latency_), settings.get(interval_)};
}

std::unique_ptr<FlowControl> with_timing(const PortContext& context,
                                         std::unique_ptr<FlowControl> block, NextTurn next_turn) {
  const FlowControlTiming& timing = context.config.near.flow_control;
  if (timing.latency_ps == 0 && timing.interval_ps == 0 && !next_turn) return block;
  return std::make_unique<SlowFlowControl>(context, std::move(block), std::move(next_turn));
}

}  // namespace weft
