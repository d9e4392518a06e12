#pragma once

#include <cmath>

#include <weft/network/detail/fair_shares.hpp>

namespace weft {

/// Reserves capacity for acknowledgements, credits and PCIe read requests.
///
/// These get through however full their path is. So they are not part of their flow's claim, but
/// are subtracted from the capacity that the claims share. A reservation is updated only when it
/// changes by a thousandth of the capacity, so that a small change does not ripple through the
/// whole fabric.
class ControlOverhead {
 public:
  /// Records that a claim's rate has changed. `overheads` is what the claim needs per unit of rate.
  void follow(const std::vector<FairShares::Use>& overheads, double old_rate, double new_rate) {
    for (const auto [id, amount] : overheads) {
      if (id >= amounts_.size()) amounts_.resize(id + 1);
      Amount& entry = amounts_[id];
      entry.claims += (new_rate > 0 ? 1 : 0) - (old_rate > 0 ? 1 : 0);
      entry.wanted = entry.claims == 0 ? 0 : entry.wanted + amount * (new_rate - old_rate);
      if (!std::exchange(entry.has_changed, true)) changed_.push_back(id);
    }
  }

  /// Updates the reservations in `shares`. Returns true if the rates must be computed again.
  bool apply_to(FairShares& shares) {
    constexpr double kMinChange = 1e-3;
    bool has_moved = false;
    for (const FairShares::ResourceId id : changed_) {
      Amount& entry = amounts_[id];
      entry.has_changed = false;
      const double min_change = entry.claims == 0 ? 0 : kMinChange * shares.capacity(id);
      if (std::abs(entry.wanted - entry.applied) <= min_change) continue;
      shares.set_aside(id, entry.applied = entry.wanted);
      has_moved = true;
    }
    changed_.clear();
    return has_moved;
  }

 private:
  struct Amount {
    double wanted = 0;
    double applied = 0;
    std::int32_t claims = 0;
    bool has_changed = false;
  };

  std::vector<Amount> amounts_;  ///< by resource
  std::vector<FairShares::ResourceId> changed_;
};

}  // namespace weft
