#pragma once

#include <weft/link/credit_manager.hpp>
#include <weft/link/port.hpp>
#include <weft/sim/timer.hpp>

namespace weft {

/// InfiniBand's credit-based flow control. It sends an update whenever a lane's credit limit has
/// changed. `Accounts` keeps the counters, and has the interface of CreditManager; it may be RTL.
template <class Accounts>
class BasicCreditFlowControl : public FlowControl {
 public:
  BasicCreditFlowControl(const PortContext& context, Accounts accounts)
      : port_(context.port),
        block_bytes_(static_cast<std::uint32_t>(context.link.credit_block_bytes)),
        update_bytes_(static_cast<std::uint8_t>(context.link.framing.credit_update_bytes())),
        may_lose_packets_(!context.link.layer_of(context.config.cable).retry.make &&
                          !context.link.framing.flits),
        lanes_(context.link.credited_lanes(context.config.cable)),
        accounts_(std::forward<Accounts>(accounts)) {
    port_.meter_lanes(lanes_);
  }

  bool may_send(Lane lane, Bytes frame_bytes) const final {
    return accounts_.available(lane) >= blocks_in(frame_bytes);
  }

  void on_send(Lane lane, Bytes frame_bytes) final {
    accounts_.send(lane, blocks_in(frame_bytes));
    uncredited_blocks_ += blocks_in(frame_bytes);
  }

  void on_abort(Lane lane, Picoseconds now) final { repeat_later(lane, now); }

  bool on_receive(Lane lane, Bytes frame_bytes) final {
    if (!accounts_.receive(lane, blocks_in(frame_bytes))) return false;
    note_change(lane);
    return true;
  }

  void on_release(Lane lane, Bytes frame_bytes) final {
    accounts_.release(lane, blocks_in(frame_bytes));
    note_change(lane);
  }

  /// Lanes are served round robin, so that a lane with frequent updates cannot starve another.
  void send_frame(Picoseconds now) final {
    const Lane lane = last_updated_lane_ = next_lane_after(last_updated_lane_, updates_due_);
    set_updates_due(without(updates_due_, lane_bit(lane)));
    ++port_.counters().credit_updates_sent;

    if (send_update(accounts_.advertise(lane), now)) {
      updates_to_repeat_ = without(updates_to_repeat_, lane_bit(lane));
    } else {
      repeat_later(lane, now);
    }
  }

  void on_frame(LinkPhase phase, const Transfer& transfer, Picoseconds tail_ps) final {
    const CreditUpdate& update = transfer.credit;
    if (phase != LinkPhase::kCredit || update.lane >= kNoLane || !has_lane(lanes_, update.lane))
      return;
    port_.set_flow_control_timer(tail_ps, kUpdateArrives, argument_of(update));
  }

  void on_timer(unsigned timer, std::uint32_t argument, Picoseconds now) final {
    if (timer != kUpdateArrives) {
      if (timer == kLookDue) return look_for_updates();
      repeat_timer_.ring(now);
      return set_updates_due(updates_due_ | updates_to_repeat_);
    }
    const Lane lane = argument & 0xF;
    const std::int64_t before = accounts_.available(lane);
    accounts_.take_update({lane, wrap_credits(argument >> 16), wrap_credits(argument >> 4)},
                          may_lose_packets_);
    uncredited_blocks_ -= accounts_.available(lane) - before;
    note_change(lane);
  }

  /// Checks all lanes for pending updates at this time. It is for `Accounts` with a timer of their
  /// own, which can make an update due without any request.
  void look_for_updates_at(Picoseconds time) { port_.set_flow_control_timer(time, kLookDue); }

  Bytes uncredited_bytes() const final { return uncredited_blocks_ * block_bytes_; }
  std::int64_t credits(Lane lane) const final { return accounts_.available(lane); }
  std::int64_t free_blocks(Lane lane) const final { return accounts_.free_blocks(lane); }

  bool is_at_rest() const final {
    const PortConfig& config = port_.config();
    for (LaneMask rest = lanes_; rest != 0; rest = without_lowest(rest)) {
      if (credits(lowest_lane(rest)) != std::min(config.far.lane_blocks, kMaxCreditsAdvertised) ||
          free_blocks(lowest_lane(rest)) != config.near.lane_blocks)
        return false;
    }
    return true;
  }

 private:
  enum CreditTimer : std::uint8_t { kUpdateArrives, kRepeatDue, kLookDue };

  /// Packs an arriving update into the argument of the timer that applies it: two 12-bit counts
  /// above a 4-bit lane.
  static std::uint32_t argument_of(const CreditUpdate& update) {
    const std::uint32_t sent = wrap_credits(update.blocks_sent);
    return (sent << 12 | wrap_credits(update.credit_limit)) << 4 | update.lane;
  }

  /// Returns false if the link has corrupted the update.
  bool send_update(const CreditUpdate& update, Picoseconds now) {
    if (port_.has_direct_credits()) {
      port_.send_timer(update_bytes_, kUpdateArrives, argument_of(update), now);
      return true;
    }
    Transfer transfer;
    transfer.credit = update;
    return port_.send_control(LinkPhase::kCredit, transfer, update_bytes_, now);
  }

  std::int64_t blocks_in(Bytes frame_bytes) const {
    return (static_cast<std::uint32_t>(frame_bytes) + block_bytes_ - 1) / block_bytes_;
  }

  void note_change(Lane lane) {
    if (accounts_.update_pending(lane)) set_updates_due(updates_due_ | lane_bit(lane));
  }

  [[gnu::noinline]] void look_for_updates() {
    for (LaneMask rest = lanes_; rest != 0; rest = without_lowest(rest))
      note_change(lowest_lane(rest));
  }

  void set_updates_due(LaneMask lanes) { port_.set_frame_due((updates_due_ = lanes) != 0); }

  /// Real ports repeat their updates continually. A repeat can change something only after a loss,
  /// so only those repeats are simulated, and an idle link costs nothing.
  [[gnu::noinline]] void repeat_later(Lane lane, Picoseconds now) {
    updates_to_repeat_ |= lane_bit(lane);
    const Picoseconds due_ps = now + time_to_send(kCreditRepeatBytes, port_.config().cable.rate);
    if (repeat_timer_.arm(due_ps)) port_.set_flow_control_timer(due_ps, kRepeatDue);
  }

  Port& port_;
  std::int64_t uncredited_blocks_ = 0;
  Timer repeat_timer_;
  std::uint32_t block_bytes_;
  std::uint8_t update_bytes_;
  bool may_lose_packets_;
  Lane last_updated_lane_ = 0;
  LaneMask lanes_;
  LaneMask updates_due_ = 0;
  LaneMask updates_to_repeat_ = 0;
  Accounts accounts_;
};

/// InfiniBand's credit-based flow control, with Weft's own CreditManager.
class CreditFlowControl final : public BasicCreditFlowControl<CreditManager> {
 public:
  explicit CreditFlowControl(const PortContext& context)
      : BasicCreditFlowControl(context,
                               {context.config.near.lane_blocks, context.config.far.lane_blocks}) {}
};

}  // namespace weft
