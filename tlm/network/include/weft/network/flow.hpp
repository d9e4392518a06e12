#pragma once

#include <weft/transport/work_request.hpp>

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
  std::uint16_t entropy = 0;  ///< of its data packets
  Timeline timeline{};        ///< once it has finished

  Picoseconds completion_ps() const { return finish_ps - message.start_ps; }
  double slowdown() const { return ratio(completion_ps(), best_ps); }
};

/// Whoever drives a fabric. It may post from within these calls, other than `on_delivery`.
class FlowObserver {
 public:
  virtual ~FlowObserver() = default;

  /// The message's last packet has started out.
  virtual void on_sent(const Message& message, Picoseconds now) = 0;

  /// The flow has completed or failed at its sender.
  virtual void on_finished(const Flow& flow) = 0;

  /// The flow was in an aggregation tree that has been closed, and is forgotten.
  virtual void on_abandoned(const Flow& flow) = 0;

  /// A message that `tells_receiver` is in its destination's memory.
  virtual void on_received(const Message& message, Picoseconds now) = 0;

  /// A data packet, whose last bit came in at `arrived_ps`, has been accepted and written out.
  virtual void on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) = 0;
};

}  // namespace weft
