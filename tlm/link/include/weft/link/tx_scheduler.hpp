#pragma once

#include <weft/link/flow_control.hpp>

namespace weft {

/// The first packet of a lane.
struct HeadPacket {
  Bytes frame_bytes = 0;
  const Packet* packet = nullptr;  ///< null if the packet is made only when it is sent
};

/// A view of the first packet of each ready lane. It is valid only during the call to which it is
/// passed.
class HeadPackets {
 public:
  /// `head_of(lane)` must return a HeadPacket.
  template <class HeadOf>
  explicit HeadPackets(const HeadOf& head_of)
      : source_(&head_of), read_([](const void* source, Lane lane) {
          return (*static_cast<const HeadOf*>(source))(lane);
        }) {}

  HeadPacket operator[](Lane lane) const { return read_(source_, lane); }

 private:
  const void* source_;
  HeadPacket (*read_)(const void*, Lane);
};

/// Chooses which lane of a port sends next.
class TxScheduler : public Block {
 public:
  /// The chosen lane, or else kNoLane and a future time at which to ask again.
  struct Choice {
    Lane lane = kNoLane;
    Picoseconds not_before_ps = kNever;
  };

  /// Chooses a lane. `ready` holds the lanes that have a packet and that flow control allows to
  /// send. This may be called again before anything is sent, and earlier than a `not_before_ps`
  /// that it has returned.
  virtual Choice pick(LaneMask ready, const HeadPackets& heads, Picoseconds now) = 0;

  /// Called when the lane that was last picked starts to send its packet.
  virtual void on_send(Lane lane, Bytes frame_bytes, Picoseconds now) = 0;
};

/// What a port needs to know about a transmit scheduler.
struct TxSchedulerTraits {
  /// True if the scheduler never holds back the only ready lane. The port then calls `pick` and
  /// `on_send` only when several lanes are ready.
  bool is_work_conserving = false;
};

/// The factory of a transmit scheduler.
using TxSchedulerScheme = Scheme<TxScheduler, PortContext>;

/// The registry of transmit schedulers. Its names are the values of `link.scheduler`.
using TxSchedulers = Registry<TxSchedulerScheme(const Settings&), TxSchedulerTraits>;

}  // namespace weft
