#pragma once

#include "folded_run.hpp"

namespace weft {

/// What a call sends and how long it takes. Both are found by running the call once, message by
/// message, on an idle copy of the fabric.
struct RehearsedCall {
  /// Everything that one connection carries in the call.
  struct Traffic {
    Rank sender;
    Rank receiver;
    NvlinkLeg leg;
    std::uint32_t channel;
    Bytes bytes = 0;
    std::int64_t messages = 0;
  };

  RehearsedCall(CollectiveLibrary& library, const CollectiveRun::Setup& setup);

  /// The call as a stream, for any communicator whose ranks have the same layout. This object and
  /// both arguments must outlive the stream.
  Stream stream_among(const Communicator& communicator, const Message& prototype) const;

  Picoseconds time_ps = 0;
  std::vector<Traffic> connections;
  std::vector<Fold::Share> shares;  ///< by rank
  /// The maximum number of connections on which rank 0 was sending through its adapter at once.
  std::size_t widest_turn = 0;
};

}  // namespace weft
