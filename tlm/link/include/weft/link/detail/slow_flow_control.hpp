#pragma once

#include <functional>
#include <memory>
#include <string>

#include <weft/base/parameter.hpp>
#include <weft/link/link_config.hpp>

namespace weft {

/// Declares the keys `DEVICE.flow_control.latency` and `DEVICE.flow_control.interval`. Define one
/// as a constant for each kind of device.
class FlowControlTimingKeys {
 public:
  explicit FlowControlTimingKeys(const std::string& device);
  FlowControlTiming read(const Settings& settings) const;

 private:
  DurationParameter latency_;
  DurationParameter interval_;
};

/// Returns when a block that sets its own pace, such as RTL, can take its next request.
using NextTurn = std::function<Picoseconds()>;

/// Wraps Weft's own credits or PFC to add the latency and the interval of the port's near end. If
/// both are 0 and there is no `next_turn`, it returns the block unchanged.
///
/// The latency passes before a pause, a resume or freed credit is sent to the peer, and before
/// credit from the peer may be spent. The port's pause response already includes the latency.
///
/// Each request occupies the block for one interval. A request is a control frame that is sent or
/// received, or a packet on a credited lane that is sent, received or freed.
std::unique_ptr<FlowControl> with_timing(const PortContext& context,
                                         std::unique_ptr<FlowControl> block,
                                         NextTurn next_turn = {});

}  // namespace weft
