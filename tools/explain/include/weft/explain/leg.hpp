#pragma once

#include <vector>

#include <weft/network/flow.hpp>

namespace weft {

/// A moment of a message that something else may wait for.
enum class Milestone : std::uint8_t {
  kSent,      ///< its last packet has started out
  kReceived,  ///< its data has landed
  kFinished,
  kGivenUp,  ///< it has failed, or the run has ended
};

/// A message on a job's critical path, or a run of them that each waited behind the one before on a
/// queue pair. It lasts from the first posting to the milestone that the path goes on from.
struct Leg {
  std::vector<FlowId> flows{};  ///< none if it went by NVLink
  HostId source = 0;
  HostId destination = 0;
  Bytes bytes = 0;
  Picoseconds start_ps = 0;
  Picoseconds end_ps = 0;
  Milestone milestone = Milestone::kFinished;
  Picoseconds lost_ps = 0;
};

}  // namespace weft
