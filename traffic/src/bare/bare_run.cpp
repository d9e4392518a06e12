#include "bare_run.hpp"

#include <algorithm>
#include <utility>

#include <weft/base/server.hpp>

#include "bare_message.hpp"
#include "tree_operand.hpp"

namespace weft {
namespace {

static_assert(CollectivePlan::kSliceBits + CollectivePlan::kLabelBits ==
              CollectiveRun::kOwnTagBits);

std::uint64_t address(std::int64_t slice, std::int64_t label) {
  return static_cast<std::uint64_t>(slice << CollectivePlan::kLabelBits | label);
}

}  // namespace

/// Rank 0's flows in the last slice are counted as unsent from the start. This keeps the count
/// above 0 in the gaps between small messages.
BareRun::BareRun(Setup setup, const CollectiveShape& shape)
    : CollectiveRun(std::move(setup)), plan_(shape), ranks_(shape.ranks) {
  if (context().prototype.verifies) oracle_.emplace(plan_, context().reduction, this->setup().salt);
  const std::int64_t last = plan_.slices() - 1;
  for (CollectivePlan::Cursor cursor; const auto action = plan_.action(0, last, cursor);
       ++cursor.index)
    count_unsent_flows(action->posts() && is_flow(envelope_of(0, last, *action)) ? 1 : 0);
}

std::int64_t BareRun::slice_of(const Message& message) {
  return static_cast<std::int64_t>(own_tag_of(message) >> CollectivePlan::kLabelBits);
}

/// The message that an action posts, without its payload and its tree.
Message BareRun::envelope_of(Rank rank, std::int64_t slice, const Action& action) const {
  Message message = message_between(rank, action.peer, address(slice, action.label));
  fill_in(message, shape(), slice, action);
  if (action.kind == Action::Kind::kMulticast)
    send_to_group(message, shape().first_group + static_cast<HostId>(rank % shape().rails));
  return message;
}

bool BareRun::is_flow(const Message& message) const {
  return !goes_by_nvlink(message, context().gpus_per_server);
}

void BareRun::on_sent(Rank sender, const Message& message) {
  if (is_flow(message)) count_unsent_flows(-1);
  if (message.tree != kNoTree) return;  // an operand counts as sent once its result has arrived
  count_sent(sender, message);
  Slice& state = ranks_[sender].slices.at(slice_of(message));
  --state.unsent;
  if (state.peers_sent_to > 0 && is_flow(message)) --state.peers_sent_to;
  advance(sender, slice_of(message));
}

void BareRun::on_received(Rank receiver, const Message& message) {
  if (message.tree != kNoTree) count_sent(receiver, message);
  ranks_[receiver].landed.emplace(own_tag_of(message), message.payload);
  if (has_entered(receiver)) advance(receiver, slice_of(message));
}

/// Works on a slice, and then starts any slices for which that has made room.
void BareRun::advance(Rank rank, std::int64_t slice) {
  RankState& state = ranks_[rank];
  const bool aggregates = uses_trees();
  const std::int64_t in_flight =
      plan_.slices_in_flight() + (aggregates ? context().grant.operations : 0);
  work_on(rank, slice);
  for (bool has_moved = true; has_moved;) {
    const std::int64_t next_aggregate = state.next_aggregate;
    if (aggregates) work_on(rank, next_aggregate);
    has_moved = next_aggregate != state.next_aggregate;
    if (state.next_slice == plan_.slices() ||
        static_cast<std::int64_t>(state.slices.size()) == in_flight)
      continue;
    Slice& started = state.slices[state.next_slice];
    if (oracle_) started.buffer = oracle_->input(rank, state.next_slice);
    work_on(rank, state.next_slice++);
    has_moved = true;
  }
  if (state.slices.empty()) conclude(rank);
}

void BareRun::work_on(Rank rank, std::int64_t slice) {
  RankState& state = ranks_[rank];
  const auto entry = state.slices.find(slice);
  if (entry == state.slices.end()) return;
  Slice& work = entry->second;
  for (; const auto action = plan_.action(rank, slice, work.cursor); ++work.cursor.index) {
    if (!perform(rank, slice, work, *action)) return;
  }
  if (work.unsent > 0) return;
  if (oracle_) {
    const Oracle::Verdict verdict = oracle_->judge(rank, slice, work.buffer);
    state.checked_bytes += verdict.checked_bytes;
    state.digest += verdict.digest;
    host_of(rank).tally.wrong_bytes += verdict.wrong_bytes;
    context().runtime->count_checked(0, verdict.wrong_bytes);
  }
  state.slices.erase(entry);
}

/// Returns false if the action has to wait.
bool BareRun::perform(Rank rank, std::int64_t slice, Slice& state, const Action& action) {
  if (action.sends()) {
    // The number of peers is limited. A rank that sent to more peers whenever it was slow would
    // become slower still.
    if (shape().collective == Collective::kAllToAll && is_flow(envelope_of(rank, slice, action))) {
      if (state.peers_sent_to == plan_.sends_ahead()) return false;
      ++state.peers_sent_to;
    }
    ++state.unsent;
    post(rank, slice, state, action);
    return true;
  }
  RankState& owner = ranks_[rank];
  if (action.kind == Action::Kind::kAggregate && slice >= owner.next_aggregate) {
    if (slice > owner.next_aggregate || owner.aggregating == context().grant.operations)
      return false;
    ++owner.next_aggregate;
    if (action.span.count == 0) return true;
    ++owner.aggregating;
    post(rank, slice, state, action);
  }
  const auto message = owner.landed.extract(address(slice, action.label));
  if (!message) return false;
  owner.aggregating -= action.kind == Action::Kind::kAggregate ? 1 : 0;
  if (!oracle_) return true;
  const std::vector<std::uint8_t>& bytes = message.mapped()->landed;
  std::uint8_t* target = &state.buffer[action.span.first * shape().element_bytes];
  if (action.kind == Action::Kind::kReduce) {
    context().reduction.fold(target, bytes.data(), static_cast<Bytes>(bytes.size()));
  } else {
    std::copy(bytes.begin(), bytes.end(), target);
  }
  return true;
}

void BareRun::post(Rank rank, std::int64_t slice, const Slice& state, const Action& action) {
  Message message = envelope_of(rank, slice, action);
  if (action.kind == Action::Kind::kAggregate) {
    const TreeGrant& grant = context().grant;
    message = as_operand(std::move(message), grant.trees[setup().first_tree + rank % shape().rails],
                         grant.low_latency_bytes);
  }
  if (oracle_) {
    const auto first = state.buffer.begin() + action.span.first * shape().element_bytes;
    message.payload = std::make_shared<MessageData>(MessageData{{first, first + message.bytes}});
  }
  const bool is_counted = rank == 0 && slice == plan_.slices() - 1;
  if (!is_counted && is_flow(message)) count_unsent_flows(1);
  host_of(rank).runtime->start(std::move(message));
}

void BareRun::count_sent(Rank sender, const Message& message) {
  setup().memberships[sender].moved_bytes += message.bytes;
  if (!is_flow(message)) return;
  CollectiveTally& tally = host_of(sender).tally;
  tally.sent_bytes += message.bytes;
  tally.wire_bytes += context().wire_bytes(message);
}

void BareRun::conclude(Rank rank) {
  if (is_awaited(rank)) {
    context().runtime->count_checked(ranks_[rank].checked_bytes, 0);
    host_of(rank).tally.digest += ranks_[rank].digest;
  }
  finish(rank);
}

}  // namespace weft
