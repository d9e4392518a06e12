#pragma once

#include <weft/link/flow_control.hpp>

namespace weft {

/// The first packet of a lane.
struct HeadPacket {
  Bytes frame_bytes = 0;
  const Packet* packet = nullptr;  ///< null if it is made only at the moment of sending
};

/// The first packets of the lanes that are ready. It lasts only for the call that it is given to.
class HeadPackets {
 public:
  /// `head_of(lane)` gives a HeadPacket.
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
  /// A lane; or kNoLane, and the later time at which to ask again.
  struct Choice {
    Lane lane = kNoLane;
    Picoseconds not_before_ps = kNever;
  };

  /// `ready` has the lanes that have a packet, and leave from flow control to send it. It may be
  /// asked again before anything is sent, and sooner than it has said.
  virtual Choice pick(LaneMask ready, const HeadPackets& heads, Picoseconds now) = 0;

  /// The lane that it picked last starts its packet.
  virtual void on_send(Lane lane, Bytes frame_bytes, Picoseconds now) = 0;
};

struct TxSchedulerTraits {
  /// It never holds back a lane that is alone. It is then asked, and told of a packet, only when
  /// several lanes are ready.
  bool is_work_conserving = false;
};

using TxSchedulerScheme = Scheme<TxScheduler, PortContext>;

/// The values of `link.scheduler`.
using TxSchedulers = Registry<TxSchedulerScheme(const Settings&), TxSchedulerTraits>;

}  // namespace weft
