#pragma once

#include <weft/link/packet.hpp>

namespace weft {

using FlowId = std::uint64_t;

/// A message that has been posted.
struct Flow {
  enum class State : std::uint8_t { kUnfinished, kCompleted, kFailed };

  FlowId id = 0;            ///< counted from 0, in the order of posting
  Message message;          ///< with its actual start and priority
  Picoseconds best_ps = 0;  ///< what it would take alone on its path
  Picoseconds finish_ps = 0;
  State state = State::kUnfinished;

  Picoseconds completion_ps() const { return finish_ps - message.start_ps; }
  double slowdown() const { return ratio(completion_ps(), best_ps); }
};

/// Whoever drives a fabric. It may post from within `on_sent` and `on_finished`.
class FlowObserver {
 public:
  virtual ~FlowObserver() = default;

  /// The flow's last packet has started out.
  virtual void on_sent(const Flow& flow, Picoseconds now) = 0;

  /// The flow has completed or failed at its sender.
  virtual void on_finished(const Flow& flow) = 0;

  /// A data packet has been accepted by its destination.
  virtual void on_delivery(const Packet& packet, Picoseconds now) = 0;
};

}  // namespace weft
