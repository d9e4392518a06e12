#pragma once

#include <cstdint>

namespace weft {

/// The arguments of the port's retry timer on a link of flits. Such a link has no LinkRetry, so the
/// timer is free for this use. At one instant, they act in this order.
enum FlitTimer : std::uint8_t {
  kGapArrives,
  kFlitSenderDue,
  kFirstTailDue,  ///< plus twice the packet's slot, plus 1 if the device has accepted the packet
};

}  // namespace weft
