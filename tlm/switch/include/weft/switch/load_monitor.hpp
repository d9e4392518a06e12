#pragma once

#include <utility>
#include <vector>

#include <weft/link/device.hpp>
#include <weft/switch/router.hpp>

namespace weft {

class Switch;

/// Measures the load of each output of a switch, for the router. The loads are either always
/// current, or sampled once per sample period. It does no work if the routing policy reads no
/// loads.
class LoadMonitor final : public PortLoads {
 public:
  /// The device and the configuration must outlive the monitor.
  LoadMonitor(const Device& device, const RoutingConfig& config);

  std::int64_t level(PortId id) const override;

  /// Counts bytes that have been routed to a port. Negative bytes have been sent or dropped.
  void add_routed(PortId id, Bytes bytes) {
    if (!is_on_) return;
    loads_[id].routed_bytes += bytes;
    note_change(id);
  }
  /// Notes that a port's load may have changed for another reason, such as a pause or a credit.
  void note_change(PortId id) {
    if (next_sample_ps_ != kNever && !std::exchange(loads_[id].has_changed, true))
      changed_.push_back(id);
  }
  /// Takes a sample if one is due. Call it before anything else happens at each instant.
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

  Picoseconds next_sample_ps_;  ///< kNever if the loads are not sampled
  bool is_on_;
  std::vector<Load> loads_;
  std::vector<PortId> changed_;
  const Device& device_;
  const RoutingConfig& config_;
};

}  // namespace weft
