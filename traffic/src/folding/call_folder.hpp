#pragma once

#include <deque>
#include <map>

#include "rehearsed_call.hpp"

namespace weft {

/// Starts a job's calls at flow level. It folds each different call of a communicator into one
/// stream, once, and sends that stream whenever the call is made.
///
/// A call inside one server is folded by a rehearsal, whose result holds for all servers. Any other
/// call is folded by the library, unless it has too few messages to be worth that. If the library
/// cannot fold a call, the call is rehearsed when it is made for the second time.
///
/// A call that is not folded is run message by message.
class CallFolder {
 public:
  /// The library must outlive the folder.
  explicit CallFolder(CollectiveLibrary& library) : library_(library) {}

  std::shared_ptr<CollectiveRun> start(CollectiveRun::Setup setup);
  /// Discards the folded calls. Call it when the library will do the same calls in another way.
  void forget() { known_.clear(); }

 private:
  using CallKey = std::tuple<Collective, Bytes, decltype(CollectiveCall::block_shares), bool>;
  /// A call, the ranks' places in their server, `may_stay_local` and the job's algorithm.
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
