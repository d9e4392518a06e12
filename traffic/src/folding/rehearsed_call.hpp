#pragma once

#include "folded_run.hpp"

namespace weft {

/// What a call sends and how long it takes, found by running it once on an idle copy of the fabric,
/// message by message.
struct RehearsedCall {
  /// All that one connection carries.
  struct Traffic {
    Rank sender;
    Rank receiver;
    NvlinkLeg leg;
    std::uint32_t channel;
    Bytes bytes = 0;
    std::int64_t messages = 0;
  };

  RehearsedCall(CollectiveLibrary& library, const CollectiveRun::Setup& setup);

  /// For any communicator whose ranks lie alike. All three must outlive the stream.
  Stream stream_among(const Communicator& communicator, const Message& prototype) const;

  Picoseconds time_ps = 0;
  std::vector<Traffic> connections;
  std::vector<Fold::Share> shares;  ///< by rank
  /// The most connections on which rank 0 was sending through its adapter at once.
  std::size_t widest_turn = 0;
};

}  // namespace weft
