#pragma once

#include <algorithm>

#include <weft/switch/buffer_config.hpp>
#include <weft/switch/buffer_policy.hpp>
#include <weft/switch/mmu.hpp>

namespace weft {

/// A threshold in cells, with alpha in 16.16 fixed point.
class Threshold {
 public:
  Threshold(const ThresholdConfig& config, Bytes cell_bytes);

  Cells at(Cells free_pool) const {
    if (alpha_ == 0) return limit_;
    return std::min(limit_, static_cast<Cells>(static_cast<__int128_t>(free_pool) * alpha_ >> 16));
  }
  /// An alpha of 0 is none.
  std::int64_t alpha() const { return alpha_; }
  Cells limit() const { return limit_; }

 private:
  std::int64_t alpha_;
  Cells limit_;
};

/// Dynamic thresholds: an ingress, and an output queue, may each hold alpha times the free shared
/// pool. Past its ingress threshold a lossless priority pauses, and a lossy one drops.
class DynamicThresholds final : public BufferPolicy {
 public:
  /// The Mmu must outlive the policy.
  DynamicThresholds(const BufferConfig& config, const Mmu& mmu);
  explicit DynamicThresholds(const BufferPolicyContext& context)
      : DynamicThresholds(context.config, context.mmu) {}

  Admission admit(const AdmissionRequest& request, const Packet& packet, Picoseconds now) override;
  bool may_resume(const AdmissionRequest& released) override;
  Cells ingress_limit() const override { return ingress_.at(mmu_.free_shared()); }

 private:
  const Mmu& mmu_;
  Threshold ingress_;
  Threshold lossless_egress_;
  Threshold lossy_egress_;
  Cells xon_offset_;
};

}  // namespace weft
