#pragma once

#include <weft/link/tx_scheduler.hpp>

namespace weft {

/// On a link of flits, chooses the packets that pre-empt another packet, and so are sent in the
/// middle of it. A pre-empting packet is never pre-empted itself.
class Preemption : public Block {
 public:
  /// The lanes that may pre-empt a packet that is starting now. The packet's own lane never does.
  virtual LaneMask lanes_above(Lane lane, Bytes frame_bytes) = 0;

  /// Chooses the lane that pre-empts now, or kNoLane. `ready` holds those of `lanes_above` that
  /// have a packet and enough credits. `inserted_bytes` is how much has already pre-empted the
  /// packet in progress. This may be called again before anything is sent.
  virtual Lane pick(LaneMask ready, const HeadPackets& heads, Bytes inserted_bytes) = 0;
};

/// If the scheme's `make` is empty, nothing is pre-empted.
using PreemptionScheme = Scheme<Preemption, PortContext>;

/// The registry of pre-emption policies. Its names are the values of `link.preemption.policy`.
using Preemptions = Registry<PreemptionScheme(const Settings&)>;

}  // namespace weft
