#pragma once

#include <functional>
#include <optional>

#include <weft/analysis/detail/stall_detector.hpp>
#include <weft/analysis/flow_statistics.hpp>
#include <weft/link/event_wheel.hpp>

namespace weft {

/// Polls a StallDetector when it is due, so that stalls are found under a user's own `sc_start`
/// too. It keeps the kernel running past the fabric's last event only if the fabric still holds
/// packets.
class StallWatch final : public sc_core::sc_module {
 public:
  /// The arguments must outlive the module. `on_stall` is called once for each stall.
  StallWatch(const sc_core::sc_module_name& name, EventWheel& wheel, const FabricPlan& plan,
             const Network& network, const FlowStatistics& statistics, Picoseconds stop_ps,
             std::function<void()> on_stall);

  /// Stops polling, and returns the detector for the caller to poll.
  StallDetector& take_over();
  /// True if a stall was found, and nothing has moved since.
  bool has_stalled() const {
    return steps_at_stall_ && steps_at_stall_ == network_.activity().steps;
  }

 private:
  void look();

  EventWheel& wheel_;
  const Network& network_;
  const FlowStatistics& statistics_;
  Picoseconds stop_ps_;
  std::function<void()> on_stall_;
  StallDetector detector_;
  sc_core::sc_event due_;
  bool is_watching_ = true;
  std::optional<std::int64_t> steps_at_stall_;
};

}  // namespace weft
