#pragma once

#include <weft/transport/congestion_control.hpp>
#include <weft/transport/endpoint.hpp>

namespace weft {

/// The wait that a CongestionControl's rate puts between the packets of one connection.
class Pacer {
 public:
  /// Tells the control of a packet, and starts the wait after it.
  void start(CongestionControl& control, Bytes wire_bytes, BitsPerSecond line_rate,
             Picoseconds now);

  bool is_waiting(Picoseconds now) const { return now < until_ps_; }

  /// Shortens a wait in progress if the rate has risen. Returns when to call again, which is not
  /// after `now` if the wait is over.
  Picoseconds review(CongestionControl& control, Picoseconds now);

  /// What a control, which may be null, allowed a packet that has just started.
  SendLimits limits(const CongestionControl* control, BitsPerSecond line_rate,
                    Picoseconds now) const;

 private:
  Picoseconds until_ps_ = 0;
  Picoseconds from_ps_ = 0;  ///< when the packet that began the wait was made
  Bytes wire_bytes_ = 0;     ///< of that packet
};

}  // namespace weft
