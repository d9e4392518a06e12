#include "call_folder.hpp"

#include <cmath>
#include <unordered_map>

#include <weft/base/server.hpp>

namespace weft {
namespace {

/// A call with fewer messages has no steady pace, so a stream cannot stand for it. It is also quick
/// enough to run message by message.
constexpr double kMinMessagesPerRank = 64;
/// A limit on the total of all ranks' buffers. A larger rehearsal would take seconds.
constexpr Bytes kMaxRehearsedBytes = Bytes{64} << 30;

std::shared_ptr<const Fold> fold_of(const RehearsedCall& call, const CollectiveRun::Setup& setup) {
  Fold fold{setup.context.runtime->streams()->add(
      call.stream_among(setup.communicator, setup.context.prototype))};
  fold.shares = call.shares;
  return std::make_shared<Fold>(std::move(fold));
}

/// Returns null if the call has too few messages to fold.
std::shared_ptr<const Fold> fold_of(FoldedCall call, const CollectiveRun::Setup& setup) {
  const CollectiveContext& context = setup.context;
  const Communicator& communicator = setup.communicator;
  std::unordered_map<HostId, Rank> ranks;
  for (const HostId host : communicator.hosts) ranks.emplace(host, ranks.size());

  Fold fold{0, call.launch_ps, call.is_eager};
  fold.on_sent = std::move(call.on_sent);
  fold.shares.resize(ranks.size());
  double messages = 0;
  call.stream.strands([&](const Strand& strand) {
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
      messages < kMinMessagesPerRank * static_cast<double>(ranks.size()))
    return nullptr;
  fold.stream = context.runtime->streams()->add(std::move(call.stream));
  return std::make_shared<Fold>(std::move(fold));
}

}  // namespace

std::shared_ptr<CollectiveRun> CallFolder::start(CollectiveRun::Setup setup) {
  if (setup.communicator.id >= known_.size()) known_.resize(setup.communicator.id + 1);
  const auto [entry, is_new] = known_[setup.communicator.id].try_emplace(key_of(setup.call));
  KnownCall& known = entry->second;
  if (is_new) {
    known = work_out(setup);
  } else if (known.awaits_rehearsal) {
    known = {fold_of(between_servers_.emplace_back(library_, setup), setup)};
  }
  if (known.fold) return std::make_shared<FoldedRun>(std::move(setup), known.fold);
  std::shared_ptr<CollectiveRun> run = library_.start(std::move(setup));
  if (run->uses_trees()) known.awaits_rehearsal = false;  // an idle copy has no trees
  return run;
}

CallFolder::KnownCall CallFolder::work_out(const CollectiveRun::Setup& setup) {
  const Communicator& communicator = setup.communicator;
  const bool may_rehearse =
      setup.call.collective != Collective::kSend && library_.may_rehearse(communicator);
  if (may_rehearse && communicator.layout.ranks_by_server.size() == 1 &&
      setup.call.bytes <= kMaxRehearsedBytes / communicator.ranks())
    return {fold_of(rehearsal_in_server(setup), setup)};
  if (std::optional<FoldedCall> call = library_.fold(setup))
    return {fold_of(std::move(*call), setup)};
  return {nullptr, may_rehearse};
}

const RehearsedCall& CallFolder::rehearsal_in_server(const CollectiveRun::Setup& setup) {
  std::vector<HostId> places = setup.communicator.hosts;
  for (HostId& host : places) host %= setup.context.gpus_per_server;
  const ServerKey key{key_of(setup.call), places, setup.communicator.may_stay_local,
                      setup.context.algorithm};
  return in_servers_.try_emplace(key, library_, setup).first->second;
}

}  // namespace weft
