#pragma once

#include <utility>
#include <vector>

#include <weft/link/device.hpp>
#include <weft/switch/router.hpp>

namespace weft {

class Switch;

/// Measures the loads of a switch's outputs for its router, at once or once in each sample period.
/// It costs nothing if the routing policy reads none.
class LoadMonitor final : public PortLoads {
 public:
  /// Both must outlive the monitor.
  LoadMonitor(const Device& device, const RoutingConfig& config);

  std::int64_t level(PortId id) const override;

  /// Bytes have been routed to a port; or, if negative, have left or been dropped.
  void add_routed(PortId id, Bytes bytes) {
    if (!is_on_) return;
    loads_[id].routed_bytes += bytes;
    note_change(id);
  }
  /// Something else has happened at a port that may change its load.
  void note_change(PortId id) {
    if (next_sample_ps_ != kNever && !std::exchange(loads_[id].has_changed, true))
      changed_.push_back(id);
  }
  /// Must come before anything else at each instant.
  void advance(Picoseconds now) {
    if (now >= next_sample_ps_) sample(now);
  }

 private:
  friend struct Prefetcher<Switch>;

  struct Load {
    Bytes routed_bytes = 0;
    std::int32_t sampled_level = 0;
    bool has_changed = false;
  };

  std::int64_t level_at(PortId id, Picoseconds time) const;
  [[gnu::noinline]] void sample(Picoseconds now);

  Picoseconds next_sample_ps_;  ///< kNever if there are no samples
  bool is_on_;
  std::vector<Load> loads_;
  std::vector<PortId> changed_;
  const Device& device_;
  const RoutingConfig& config_;
};

}  // namespace weft
