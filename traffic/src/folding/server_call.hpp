#pragma once

#include <weft/traffic/collective_library.hpp>

namespace weft {

/// What a call does inside one server, found by running it there once, message by message.
struct ServerCall {
  /// All that goes one way between two ranks.
  struct Copies {
    Rank sender;
    Rank receiver;
    NvlinkLeg leg;
    Bytes bytes = 0;
    std::int64_t messages = 0;
  };

  ServerCall(CollectiveLibrary& library, const CollectiveRun::Setup& setup);

  /// For any communicator whose ranks have the same places in their server. Both must outlive it.
  Stream stream_among(const Communicator& communicator, const Message& prototype) const;

  Picoseconds time_ps = 0;
  std::vector<Copies> copies;
  std::vector<Bytes> moved_bytes;  ///< by rank
};

}  // namespace weft
