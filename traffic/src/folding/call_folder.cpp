#include "call_folder.hpp"

#include <cmath>
#include <unordered_map>

#include <weft/base/server.hpp>

namespace weft {
namespace {

/// A shorter call has no steady pace to stand for it, and is quick enough message by message.
constexpr double kFewestMessagesARank = 64;
/// Of all ranks' buffers. A rehearsal of more would take seconds.
constexpr Bytes kMostRehearsedBytes = Bytes{64} << 30;

bool is_rehearsed(const CollectiveRun::Setup& setup) {
  const Communicator& communicator = setup.communicator;
  return communicator.layout.ranks_by_server.size() == 1 &&
         setup.call.collective != Collective::kSend &&
         setup.call.bytes <= kMostRehearsedBytes / communicator.ranks();
}

}  // namespace

std::shared_ptr<CollectiveRun> CallFolder::start(CollectiveRun::Setup setup) {
  if (setup.communicator.id >= folds_.size()) folds_.resize(setup.communicator.id + 1);
  const auto [entry, is_new] = folds_[setup.communicator.id].try_emplace(key_of(setup.call));
  if (is_new) entry->second = is_rehearsed(setup) ? fold_in_server(setup) : fold_by_library(setup);
  if (!entry->second) return library_.start(std::move(setup));
  return std::make_shared<FoldedRun>(std::move(setup), entry->second);
}

std::shared_ptr<const Fold> CallFolder::fold_in_server(const CollectiveRun::Setup& setup) {
  const CollectiveContext& context = setup.context;
  std::vector<HostId> places = setup.communicator.hosts;
  for (HostId& host : places) host %= context.gpus_per_server;
  const ServerKey key{key_of(setup.call), places, setup.communicator.may_stay_local,
                      context.algorithm};
  const ServerCall& call = server_calls_.try_emplace(key, library_, setup).first->second;
  Fold fold{
      context.runtime->streams()->add(call.stream_among(setup.communicator, context.prototype))};
  for (const Bytes bytes : call.moved_bytes) fold.shares.push_back({bytes});
  return std::make_shared<Fold>(std::move(fold));
}

std::shared_ptr<const Fold> CallFolder::fold_by_library(const CollectiveRun::Setup& setup) const {
  const CollectiveContext& context = setup.context;
  const Communicator& communicator = setup.communicator;
  std::optional<FoldedCall> call = library_.fold(setup);
  if (!call) return nullptr;
  std::unordered_map<HostId, Rank> ranks;
  for (const HostId host : communicator.hosts) ranks.emplace(host, ranks.size());

  Fold fold{0, call->launch_ps, call->is_eager};
  fold.on_sent = std::move(call->on_sent);
  fold.shares.resize(ranks.size());
  double messages = 0;
  call->stream.strands([&](const Strand& strand) {
    const Message& message = strand.message;
    Fold::Share& share = fold.shares[ranks.at(message.source)];
    messages += strand.messages();
    share.moved_bytes += strand.payload_bytes;
    if (goes_by_nvlink(message, context.gpus_per_server)) return;
    fold.uses_trees = fold.uses_trees || message.tree != kNoTree;
    share.sent_bytes += strand.payload_bytes;
    share.wire_bytes +=
        std::llround(static_cast<double>(context.wire_bytes(message)) * strand.messages());
  });
  if (setup.call.collective != Collective::kSend &&
      messages < kFewestMessagesARank * static_cast<double>(ranks.size()))
    return nullptr;
  fold.stream = context.runtime->streams()->add(std::move(call->stream));
  return std::make_shared<Fold>(std::move(fold));
}

}  // namespace weft
