#include "collective_run.hpp"

#include <algorithm>
#include <utility>

#include <weft/base/server.hpp>

namespace weft {
namespace {

constexpr int kAddressBits = CollectivePlan::kSliceBits + CollectivePlan::kLabelBits;
constexpr std::uint64_t kAddressMask = (std::uint64_t{1} << kAddressBits) - 1;

/// A slice and a label, under a run's serial.
std::uint64_t address(std::uint64_t serial, std::int64_t slice, std::int64_t label) {
  return serial << kAddressBits |
         static_cast<std::uint64_t>(slice << CollectivePlan::kLabelBits | label);
}

std::int64_t slice_of(const Message& message) {
  return static_cast<std::int64_t>((message.tag & kAddressMask) >> CollectivePlan::kLabelBits);
}

}  // namespace

CollectiveRun::CollectiveRun(const CollectiveContext& context, const CollectiveShape& shape,
                             const std::vector<CollectiveHost*>& hosts, std::size_t first_tree,
                             Serial serial, std::uint64_t salt)
    : context_(context),
      plan_(shape),
      hosts_(hosts),
      first_tree_(first_tree),
      serial_(serial),
      ranks_(hosts.size()) {
  if (context.prototype.verifies) oracle_.emplace(plan_, context.reduction, salt);
  for (CollectivePlan::Cursor cursor;
       const auto action = plan_.action(0, plan_.slices() - 1, cursor); ++cursor.index)
    unsent_flows_ += action->posts() && is_flow(envelope_of(0, *action)) ? 1 : 0;
}

/// The message that an action posts, with only its ends and its way set.
Message CollectiveRun::envelope_of(Rank rank, const Action& action) const {
  Message message = context_.prototype;
  message.source = hosts_[rank]->id;
  message.destination = hosts_[action.peer]->id;
  message.may_use_nvlink = action.kind == Action::Kind::kSend;
  return message;
}

bool CollectiveRun::is_flow(const Message& message) const {
  return !goes_by_nvlink(message, context_.gpus_per_server);
}

void CollectiveRun::enter(Rank rank, std::function<void()> done) {
  ranks_[rank].has_entered = true;
  ranks_[rank].done = std::move(done);
  advance(rank, 0);
}

std::vector<Rank> CollectiveRun::take_over(CollectiveRun& broken) {
  has_unseen_ranks_ = broken.ranks_finished_ > 0;
  std::vector<Rank> entered;
  for (Rank rank = 0; rank < shape().ranks; ++rank) {
    if (!broken.ranks_[rank].has_entered) continue;
    ranks_[rank].has_entered = true;
    ranks_[rank].done = std::move(broken.ranks_[rank].done);
    entered.push_back(rank);
  }
  return entered;
}

void CollectiveRun::on_sent(Rank sender, const Message& message) {
  if (is_flow(message)) --unsent_flows_;
  if (message.tree != kNoTree) return;  // it counts once its result has come
  if (is_flow(message)) count_sent(sender, message);
  --ranks_[sender].slices.at(slice_of(message)).unsent;
  advance(sender, slice_of(message));
}

void CollectiveRun::on_received(Rank receiver, const Message& message) {
  if (message.tree != kNoTree) count_sent(receiver, message);
  ranks_[receiver].landed.emplace(message.tag, message.payload);
  if (ranks_[receiver].has_entered) advance(receiver, slice_of(message));
}

/// Works on a slice, and then on whatever that has made room for.
void CollectiveRun::advance(Rank rank, std::int64_t slice) {
  RankState& state = ranks_[rank];
  const bool aggregates = shape().algorithm == Algorithm::kSharp;
  const std::int64_t in_flight =
      plan_.slices_in_flight() + (aggregates ? context_.grant.operations : 0);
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
  if (state.slices.empty()) finish(rank);
}

void CollectiveRun::work_on(Rank rank, std::int64_t slice) {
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
    hosts_[rank]->tally.wrong_bytes += verdict.wrong_bytes;
    context_.runtime->count_checked(0, verdict.wrong_bytes);
  }
  state.slices.erase(entry);
}

/// Returns false if the action has to wait.
bool CollectiveRun::perform(Rank rank, std::int64_t slice, Slice& state, const Action& action) {
  if (action.kind == Action::Kind::kSend) {
    ++state.unsent;
    post(rank, slice, state, action);
    return true;
  }
  RankState& owner = ranks_[rank];
  if (action.kind == Action::Kind::kAggregate && slice >= owner.next_aggregate) {
    if (slice > owner.next_aggregate || owner.aggregating == context_.grant.operations)
      return false;
    ++owner.next_aggregate;
    if (action.span.count == 0) return true;
    ++owner.aggregating;
    post(rank, slice, state, action);
  }
  const auto message = owner.landed.extract(address(serial_, slice, action.label));
  if (!message) return false;
  owner.aggregating -= action.kind == Action::Kind::kAggregate ? 1 : 0;
  if (!oracle_) return true;
  const std::vector<std::uint8_t>& bytes = message.mapped()->landed;
  std::uint8_t* target = &state.buffer[action.span.first * shape().element_bytes];
  if (action.kind == Action::Kind::kReduce) {
    context_.reduction.fold(target, bytes.data(), static_cast<Bytes>(bytes.size()));
  } else {
    std::copy(bytes.begin(), bytes.end(), target);
  }
  return true;
}

void CollectiveRun::post(Rank rank, std::int64_t slice, const Slice& state, const Action& action) {
  Message message = envelope_of(rank, action);
  message.bytes = action.span.count * shape().element_bytes;
  message.channel = static_cast<std::uint32_t>(slice % shape().channels);
  message.tag = address(serial_, slice, action.label);
  // Lasting connections between all pairs would take memory by the square of the ranks.
  message.keeps_context = shape().collective == Collective::kAllToAll;
  message.shares_queue_pair = !message.keeps_context;
  if (action.kind == Action::Kind::kAggregate) {
    message.tree = context_.grant.trees[first_tree_ + rank % shape().rails];
    message.operation = Operation::kWrite;
    message.inline_limit_bytes = static_cast<std::uint16_t>(context_.grant.low_latency_bytes);
  }
  if (oracle_) {
    const auto first = state.buffer.begin() + action.span.first * shape().element_bytes;
    message.payload = std::make_shared<MessageData>(MessageData{{first, first + message.bytes}});
  }
  const bool is_counted = rank == 0 && slice == plan_.slices() - 1;
  if (!is_counted && is_flow(message)) ++unsent_flows_;
  hosts_[rank]->runtime->start(std::move(message));
}

void CollectiveRun::count_sent(Rank sender, const Message& message) {
  CollectiveTally& tally = hosts_[sender]->tally;
  tally.sent_bytes += message.bytes;
  tally.wire_bytes += context_.wire_bytes(message);
}

void CollectiveRun::finish(Rank rank) {
  RankState& state = ranks_[rank];
  ++ranks_finished_;
  if (!state.done) return;
  context_.runtime->count_checked(state.checked_bytes, 0);
  CollectiveHost& host = *hosts_[rank];
  host.tally.digest += state.digest;
  host.runtime->at(host.runtime->now(), std::exchange(state.done, nullptr));
}

}  // namespace weft
