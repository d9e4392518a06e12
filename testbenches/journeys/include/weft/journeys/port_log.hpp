#pragma once

#include <map>
#include <vector>

#include <weft/fabric/topology.hpp>
#include <weft/link/device_watcher.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// What a link was carrying during some span of time.
struct Occupant {
  enum class Kind : std::uint8_t { kFlow, kRepeat, kOtherData, kAnswer, kControlFrame, kReplay };

  Kind kind = Kind::kOtherData;
  std::uint16_t frame_bytes = 0;  ///< if it is a packet
  // These are set if `is_of_flow` is true.
  SourceId group = 0;
  HostId source = 0;
  HostId destination = 0;
  FlowId flow = 0;

  bool is_of_flow() const { return kind == Kind::kFlow || kind == Kind::kRepeat; }
};

/// The port at which the back-pressure on some other port began, and why it began there.
struct HoldOrigin {
  enum class Kind : std::uint8_t {
    kOverloaded,  ///< more traffic came for this output than could leave
    kHeldByPeer,  ///< the peer held the port, and no queue of its packets there shows why
    kUnseen,      ///< the peer held the port, and has never been seen to queue its packets
    kCycle,       ///< the port is in a cycle of ports that wait for each other
  };

  PortRef port{};
  Kind kind = Kind::kHeldByPeer;
};

/// What one port did while followed packets waited for it. Each list is in order of time.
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
    HoldOrigin origin;  ///< set for a pause, or a lack of credits
  };

  std::vector<Busy> busy;
  std::map<Lane, std::vector<Held>> held;
};

}  // namespace weft
