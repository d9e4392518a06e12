#pragma once

#include <weft/transport/congestion_control.hpp>
#include <weft/transport/endpoint.hpp>

namespace weft {

/// Spaces the packets of one connection according to a CongestionControl's rate.
class Pacer {
 public:
  /// Notifies the control of a packet, and starts the wait that follows the packet.
  void start(CongestionControl& control, Bytes wire_bytes, BitsPerSecond line_rate,
             Picoseconds now);

  bool is_waiting(Picoseconds now) const { return now < until_ps_; }

  /// Shortens the current wait if the rate has risen. Returns when to call again; a time at or
  /// before `now` means that the wait is over.
  Picoseconds review(CongestionControl& control, Picoseconds now);

  /// The rate and window that applied to the packet that has just started. `control` may be null.
  SendLimits limits(const CongestionControl* control, BitsPerSecond line_rate,
                    Picoseconds now) const;

 private:
  Picoseconds until_ps_ = 0;
  Picoseconds from_ps_ = 0;  ///< when the packet that began the wait was made
  Bytes wire_bytes_ = 0;     ///< the size of that packet
};

}  // namespace weft
