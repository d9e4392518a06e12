#pragma once

#include <vector>

#include <weft/network/flow.hpp>

namespace weft {

/// A point in a message's life for which something else may wait.
enum class Milestone : std::uint8_t {
  kSent,      ///< its last packet has begun to leave the host
  kReceived,  ///< its data is in the receiver's memory
  kFinished,
  kGivenUp,  ///< it has failed, or the run has ended
};

/// One step of a job's critical path: a message, or several messages that each waited behind the
/// previous one on a queue pair. A leg lasts from its first message's posting to the milestone from
/// which the path continues.
struct Leg {
  std::vector<FlowId> flows{};  ///< empty if the leg went by NVLink
  HostId source = 0;
  HostId destination = 0;
  Bytes bytes = 0;
  Picoseconds start_ps = 0;
  Picoseconds end_ps = 0;
  Milestone milestone = Milestone::kFinished;
  Picoseconds lost_ps = 0;
};

}  // namespace weft
