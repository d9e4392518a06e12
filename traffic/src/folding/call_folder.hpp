#pragma once

#include <map>

#include "folded_run.hpp"
#include "server_call.hpp"

namespace weft {

/// Starts a job's calls at flow level. It works each different call of a communicator out once, as
/// one stream, and leaves to the library those that have too few messages to be worth that.
class CallFolder {
 public:
  /// The library must outlive it.
  explicit CallFolder(CollectiveLibrary& library) : library_(library) {}

  std::shared_ptr<CollectiveRun> start(CollectiveRun::Setup setup);
  /// For when the library will do the same calls in another way.
  void forget() { folds_.clear(); }

 private:
  using CallKey = std::tuple<Collective, Bytes, decltype(CollectiveCall::block_shares), bool>;
  /// With the ranks' places in their server, `may_stay_local` and the job's algorithm.
  using ServerKey = std::tuple<CallKey, std::vector<HostId>, bool, std::string>;

  static CallKey key_of(const CollectiveCall& call) {
    return {call.collective, call.bytes, call.block_shares, call.is_return};
  }
  std::shared_ptr<const Fold> fold_in_server(const CollectiveRun::Setup& setup);
  std::shared_ptr<const Fold> fold_by_library(const CollectiveRun::Setup& setup) const;

  CollectiveLibrary& library_;
  /// By communicator. Null for a call that is not folded.
  std::vector<std::map<CallKey, std::shared_ptr<const Fold>>> folds_;
  std::map<ServerKey, ServerCall> server_calls_;
};

}  // namespace weft
