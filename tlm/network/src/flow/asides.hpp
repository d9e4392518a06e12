#pragma once

#include <cmath>

#include <weft/network/detail/fair_shares.hpp>

namespace weft {

/// Acknowledgements, credits and PCIe's read requests get through however full their way is. So
/// they are no part of their flow's claim, but are set aside from what the others share. That
/// follows the rates only to a thousandth, so that a change does not ripple through the whole
/// fabric.
class Asides {
 public:
  /// A claim's rate, which has these asides for each unit, has changed.
  void follow(const std::vector<FairShares::Use>& asides, double old_rate, double new_rate) {
    for (const auto [id, amount] : asides) {
      if (id >= amounts_.size()) amounts_.resize(id + 1);
      Amount& entry = amounts_[id];
      entry.claims += (new_rate > 0 ? 1 : 0) - (old_rate > 0 ? 1 : 0);
      entry.wanted = entry.claims == 0 ? 0 : entry.wanted + amount * (new_rate - old_rate);
      if (!std::exchange(entry.has_changed, true)) changed_.push_back(id);
    }
  }

  /// Returns true if the rates must be worked out again.
  bool apply_to(FairShares& shares) {
    constexpr double kLeastChange = 1e-3;
    bool has_moved = false;
    for (const FairShares::ResourceId id : changed_) {
      Amount& entry = amounts_[id];
      entry.has_changed = false;
      const double least = entry.claims == 0 ? 0 : kLeastChange * shares.capacity(id);
      if (std::abs(entry.wanted - entry.applied) <= least) continue;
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
