#pragma once

#include <deque>
#include <map>

#include "rehearsed_call.hpp"

namespace weft {

/// Starts a job's calls at flow level. It works each different call of a communicator out once, as
/// one stream:
///
/// - Inside a server, by a rehearsal that holds for all servers.
/// - Otherwise as the library folds it, unless it has too few messages to be worth that.
/// - If the library cannot, by a rehearsal once it is made a second time.
///
/// Any other call is run message by message.
class CallFolder {
 public:
  /// The library must outlive it.
  explicit CallFolder(CollectiveLibrary& library) : library_(library) {}

  std::shared_ptr<CollectiveRun> start(CollectiveRun::Setup setup);
  /// For when the library will do the same calls in another way.
  void forget() { known_.clear(); }

 private:
  using CallKey = std::tuple<Collective, Bytes, decltype(CollectiveCall::block_shares), bool>;
  /// With the ranks' places in their server, `may_stay_local` and the job's algorithm.
  using ServerKey = std::tuple<CallKey, std::vector<HostId>, bool, std::string>;

  struct KnownCall {
    std::shared_ptr<const Fold> fold;
    bool awaits_rehearsal = false;
  };

  static CallKey key_of(const CollectiveCall& call) {
    return {call.collective, call.bytes, call.block_shares, call.is_return};
  }
  KnownCall work_out(const CollectiveRun::Setup& setup);
  const RehearsedCall& rehearsal_in_server(const CollectiveRun::Setup& setup);

  CollectiveLibrary& library_;
  std::vector<std::map<CallKey, KnownCall>> known_;  ///< by communicator
  std::map<ServerKey, RehearsedCall> in_servers_;
  std::deque<RehearsedCall> between_servers_;
};

}  // namespace weft
