#pragma once

#include <array>
#include <memory>

#include <weft/link/qos_config.hpp>
#include <weft/link/tx_scheduler.hpp>

namespace weft {

/// Adds minimum and maximum rates to a port's scheduler. A lane that is below its minimum rate goes
/// before all others, and a lane that is above its maximum rate waits. The wrapped scheduler
/// chooses among the remaining lanes.
class Shaper final : public TxScheduler {
 public:
  Shaper(const QosConfig& qos, std::unique_ptr<TxScheduler> scheduler);

  Choice pick(LaneMask ready, const HeadPackets& heads, Picoseconds now) override;
  void on_send(Lane lane, Bytes frame_bytes, Picoseconds now) override;
  void report(const BlockReport& report) const override { scheduler_->report(report); }

 private:
  /// A token bucket, stored as the time at which it will be full. Its depth is at least one frame.
  class TokenBucket {
   public:
    TokenBucket() = default;
    TokenBucket(const MeterRate& rate, Bytes depth_bytes)
        : rate_(rate), depth_bytes_(depth_bytes) {}

    bool has_rate() const { return static_cast<bool>(rate_); }
    /// The time at which the bucket has enough tokens for a frame. A bucket with no rate always has
    /// enough.
    Picoseconds allows_at(Bytes frame_bytes) const;
    /// Takes a frame's tokens. The bucket's debt is limited to its depth.
    void take(Bytes frame_bytes, Picoseconds now);

   private:
    Picoseconds cost_ps(Bytes frame_bytes) const;
    Picoseconds depth_ps(Bytes frame_bytes) const;

    MeterRate rate_{};
    Bytes depth_bytes_ = 0;
    Picoseconds full_ps_ = 0;
  };

  std::unique_ptr<TxScheduler> scheduler_;
  std::array<TokenBucket, kEthernetPriorities> min_;
  std::array<TokenBucket, kEthernetPriorities> max_;
  TokenBucket port_max_;
  bool scheduler_picked_ = false;
};

}  // namespace weft
