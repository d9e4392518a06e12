#pragma once

#include <map>
#include <vector>

#include <weft/fabric/topology.hpp>
#include <weft/link/device_watcher.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// What was on a wire.
struct Occupant {
  enum class Kind : std::uint8_t { kFlow, kRepeat, kOtherData, kAnswer, kControlFrame, kReplay };

  Kind kind = Kind::kOtherData;
  std::uint16_t frame_bytes = 0;  ///< of a packet
  // Of a flow, or of its repeat.
  SourceId group = 0;
  HostId source = 0;
  HostId destination = 0;
  FlowId flow = 0;

  bool is_of_flow() const { return kind == Kind::kFlow || kind == Kind::kRepeat; }
};

/// Where the back-pressure that held a port began.
struct HoldOrigin {
  enum class Kind : std::uint8_t {
    kOverloaded,  ///< more came for this output than could leave
    kHeldByPeer,  ///< its far end held it, and had no queue of its packets that shows why
    kUnseen,      ///< its far end held it, and has never shown a queue
    kCycle,       ///< it is one of ports that wait for each other
  };

  PortRef port{};
  Kind kind = Kind::kHeldByPeer;
};

/// What one port did while followed packets waited for it. Each list is in the order of time.
struct PortLog {
  struct Busy {
    Picoseconds from_ps = 0;
    Picoseconds to_ps = 0;
    Occupant occupant;
  };
  struct Held {
    Picoseconds from_ps = 0;
    Picoseconds to_ps = 0;
    PortHold hold = PortHold::kPause;
    HoldOrigin origin;  ///< of a pause, or a want of credits
  };

  std::vector<Busy> busy;
  std::map<Lane, std::vector<Held>> held;
};

}  // namespace weft
