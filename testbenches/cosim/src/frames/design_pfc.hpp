#pragma once

#include <array>
#include <deque>
#include <functional>

#include <weft/link/port.hpp>

#include "streams.hpp"

namespace weft {

/// The flow control of a port whose PFC is done by the RTL. It passes each PFC frame to the RTL,
/// and never holds a packet back itself. It keeps the pause timers, so that the RTL can be checked.
class DesignPfc final : public FlowControl {
 public:
  /// `on_arrival` is called at a frame's first bit.
  DesignPfc(Port& port, std::function<void(FramePtr)> on_arrival)
      : port_(port), on_arrival_(std::move(on_arrival)) {}

  void on_frame(LinkPhase phase, const Transfer& transfer, Picoseconds tail_ps) override;
  void on_timer(unsigned timer, std::uint32_t argument, Picoseconds now) override;

  /// Called when the RTL has taken the last byte of a PFC frame.
  void on_taken(const PauseFrame& pause, Picoseconds now);
  bool is_any_paused() const { return port_.counters().paused.running(); }

  /// Returns how long a priority had been paused at `time`, which must be recent, or 0 if it was
  /// not paused.
  Picoseconds paused_for_ps(Lane priority, Picoseconds time) const;

 private:
  enum PauseEvent : std::uint8_t { kFrameArrives, kPauseMayEnd };

  struct Pause {
    Picoseconds since_ps = 0;
    Picoseconds until_ps = 0;
  };

  void note_state(Picoseconds now);

  Port& port_;
  std::function<void(FramePtr)> on_arrival_;
  std::deque<FramePtr> announced_;
  std::array<Pause, kEthernetPriorities> pauses_{};
};

}  // namespace weft
