// The driver and the monitor for AXI-Stream of any width. A frame has no preamble and no link CRC,
// and its first byte is in the lowest byte lane.

#include <algorithm>
#include <cstring>
#include <utility>

#include <weft/wire/frame_codec.hpp>

#include "streams.hpp"

namespace weft {
namespace {

class AxisDriver final : public StreamDriver {
 public:
  explicit AxisDriver(const StreamContext& context)
      : pins_(*context.pins.axis()), beat_bytes_(pins_.data.width() / 8) {}

  void start(FramePtr frame, Picoseconds /*now*/) override {
    frame_ = std::move(frame);
    bytes_taken_ = 0;
    plan_beat();
  }

  void drive(Picoseconds now) override {
    if (is_offered_) return;
    is_offered_ = frame_ && beat_ready_ps_ <= now;
    if (is_offered_ != std::exchange(is_valid_high_, is_offered_)) pins_.valid.set(is_offered_);
    if (!is_offered_) return;

    const std::size_t count = beat_end_ - bytes_taken_;
    std::memcpy(pins_.data.bytes(), &frame_->octets[bytes_taken_], count);
    std::memset(pins_.data.bytes() + count, 0, beat_bytes_ - count);
    if (bytes_taken_ != 0 && !is_last()) return;  // the other signals stay as they are
    pins_.last.set(is_last());
    if (pins_.keep) pins_.keep->set_ones(static_cast<int>(count));
    if (pins_.strobe) pins_.strobe->set_ones(static_cast<int>(count));
    if (pins_.destination) set_destination(*pins_.destination);
    if (pins_.is_bad) pins_.is_bad->set(is_last() && frame_->packet.is_corrupt);
  }

  FramePtr sample() override {
    if (!is_offered_ || (pins_.ready && pins_.ready->get() == 0)) return nullptr;
    is_offered_ = false;
    if (is_last()) return std::move(frame_);
    bytes_taken_ = beat_end_;
    plan_beat();
    return nullptr;
  }

  bool is_offering() const override { return is_offered_; }

 private:
  bool is_last() const { return beat_end_ == frame_->octets.size(); }

  /// Finds the next beat's bytes, and when they will have arrived. The last beat waits for the link
  /// CRC, which decides `tuser`.
  void plan_beat() {
    beat_end_ = std::min(bytes_taken_ + beat_bytes_, frame_->octets.size());
    beat_ready_ps_ = is_last() ? frame_->tail_ps : frame_->arrival_ps(beat_end_);
  }

  void set_destination(const PinField& destination) const {
    destination.set_ones(0);
    if (!frame_->is_tdest_one_hot) return destination.set(frame_->tdest);
    destination.set(1, static_cast<int>(frame_->tdest));
  }

  AxisPins pins_;
  std::size_t beat_bytes_;
  std::size_t bytes_taken_ = 0;
  std::size_t beat_end_ = 0;
  Picoseconds beat_ready_ps_ = 0;
  bool is_offered_ = false;
  bool is_valid_high_ = false;
};

/// Takes frames from an AXI-Stream output. It is ready for a beat only when the link would have
/// sent the previous beat, so that a queue builds in the RTL and not in the transactor.
class AxisMonitor final : public StreamMonitor {
 public:
  explicit AxisMonitor(const StreamContext& context)
      : rtl_(context.rtl),
        pins_(*context.pins.axis()),
        rate_(context.link_rate),
        beat_bytes_(pins_.data.width() / 8),
        overhead_bytes_(context.framing.gap_bytes() + link_crc_bytes(context.framing.protocol)),
        slack_ps_(time_to_send(context.has_pause_frames ? 0 : beat_bytes_, rate_) +
                  context.period_ps()) {}

  void drive(Picoseconds now, bool has_room) override {
    if (!pins_.ready) return;
    const bool is_ready = wire_free_ps_ <= now && (is_mid_frame_ || has_room);
    if (is_ready != std::exchange(is_ready_, is_ready)) pins_.ready->set(is_ready);
  }

  Progress sample(Picoseconds now) override {
    const bool is_valid = pins_.valid.get() != 0;
    if (is_waiting_) check_held(is_valid);
    if (!is_valid) return Progress::kNone;
    if (pins_.ready && !is_ready_) {
      if (!std::exchange(is_waiting_, true)) read_beat(held_);
      return Progress::kNone;
    }
    is_waiting_ = false;
    if (!is_mid_frame_) {
      begin_frame(now, rtl_.cycle() + 1);
      forget_idle_time(now);
    }
    const std::size_t count = append_kept_bytes(frame_.octets);
    const bool is_last = pins_.last.get() != 0;
    burst_bytes_ += count + (is_last ? overhead_bytes_ : 0);
    wire_free_ps_ = burst_start_ps_ + time_to_send(burst_bytes_, rate_);
    if (++beats_ > kLongestFrameBytes || frame_.octets.size() > kLongestFrameBytes)
      rtl_.fail(
          fmt::format("{} has not ended a frame of {} B", pins_.last.name(), frame_.octets.size()));
    if (!is_last) return Progress::kBytes;
    beats_ = 0;
    is_mid_frame_ = false;
    frame_.is_bad = pins_.is_bad && pins_.is_bad->get() != 0;
    return Progress::kEnd;
  }

  bool is_refusing() const override { return is_waiting_; }

 private:
  /// What must not change while `tvalid` waits for `tready`.
  struct Beat {
    Octets kept_bytes;
    bool is_last = false;
  };

  /// Starts a new burst if the link has been idle. Times are computed from the start of a burst, so
  /// that rounding errors do not add up.
  void forget_idle_time(Picoseconds now) {
    if (wire_free_ps_ >= now - slack_ps_) return;
    burst_start_ps_ = now - slack_ps_;
    burst_bytes_ = 0;
  }

  std::size_t append_kept_bytes(Octets& octets) const {
    const std::size_t before = octets.size();
    const std::uint8_t* data = pins_.data.bytes();
    for (int from = 0; from < beat_bytes_; from += 64) {
      std::uint64_t keep = pins_.keep ? pins_.keep->get(from) : 1;
      if ((keep & (keep + 1)) == 0) {
        octets.insert(octets.end(), data + from, data + from + __builtin_popcountll(keep));
        continue;
      }
      for (; keep != 0; keep &= keep - 1) octets.push_back(data[from + __builtin_ctzll(keep)]);
    }
    return octets.size() - before;
  }

  void read_beat(Beat& beat) const {
    beat.kept_bytes.clear();
    append_kept_bytes(beat.kept_bytes);
    beat.is_last = pins_.last.get() != 0;
  }

  void check_held(bool is_valid) {
    read_beat(present_);
    const PinField* changed = !is_valid ? &pins_.valid
                              : present_.kept_bytes.size() != held_.kept_bytes.size() && pins_.keep
                                  ? &*pins_.keep
                              : present_.kept_bytes != held_.kept_bytes ? &pins_.data
                              : present_.is_last != held_.is_last       ? &pins_.last
                                                                        : nullptr;
    if (changed == nullptr || !pins_.ready) return;
    rtl_.fail(
        fmt::format("{} changed while {} was low, and AXI-Stream holds a beat until it is "
                    "taken",
                    changed->name(), pins_.ready->name()));
  }

  RtlInstance& rtl_;
  AxisPins pins_;
  BitsPerSecond rate_;
  int beat_bytes_;
  Bytes overhead_bytes_;
  Picoseconds slack_ps_;  ///< how far the monitor may run ahead of the link
  Picoseconds burst_start_ps_ = 0;
  Bytes burst_bytes_ = 0;
  Picoseconds wire_free_ps_ = -kSecond;
  std::size_t beats_ = 0;  ///< in the present frame
  bool is_ready_ = false;
  bool is_waiting_ = false;
  Beat held_;
  Beat present_;
};

}  // namespace

std::unique_ptr<StreamDriver> make_axis_driver(const StreamContext& context) {
  return std::make_unique<AxisDriver>(context);
}

std::unique_ptr<StreamMonitor> make_axis_monitor(const StreamContext& context) {
  return std::make_unique<AxisMonitor>(context);
}

}  // namespace weft
