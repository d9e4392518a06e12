#include "pairwise_run.hpp"

#include <algorithm>

namespace weft::nccl {
namespace {

constexpr std::uint64_t kMaxRanks = 1 << 18;

}  // namespace

PairwiseRun::Part PairwiseRun::Part::of(Subject subject) {
  const Subject pair = subject / Pairs::kMaxParts;
  return {static_cast<Rank>(pair / kMaxRanks), static_cast<Rank>(pair % kMaxRanks),
          static_cast<std::int64_t>(subject % Pairs::kMaxParts)};
}

KernelRun::Subject PairwiseRun::Part::subject() const {
  return (sender * kMaxRanks + receiver) * Pairs::kMaxParts + number;
}

PairwiseRun::PairwiseRun(Setup setup, const Terms& terms, const Group& group, std::int64_t channels)
    : KernelRun(std::move(setup), terms, group, channels),
      channels_(channels),
      pairs_(cluster(), this->setup().call, channels, context().reduction.format.bytes),
      ranks_(cluster().ranks()) {}

std::int64_t PairwiseRun::prepare(Rank rank) {
  open_receivings(rank);
  const ProtocolTerms& protocol =
      terms().protocols.of(pairs_.transfer(0, cluster().ranks() - 1).protocol);
  gpu_of(rank).spend(cluster().servers() > 1 ? protocol.network_hop : protocol.nvlink_hop);
  return cluster().ranks() - 1;
}

void PairwiseRun::on_launched(Rank rank) {
  open_sendings(rank);
  for (const Subject subject : std::exchange(ranks_[rank].before_launch, {}))
    receive_next(Part::of(subject));
  conclude_if_done(rank);
}

Route PairwiseRun::route_of(const Part& part, bool is_at_last_slice) const {
  Route route = pairs_.route_of(part.sender, part.receiver, part.number);
  route.is_at_last_slice = is_at_last_slice;
  return route;
}

/// Opens a rank's next part. Returns nothing if the rank has no room for another part, or has no
/// more parts.
std::optional<std::pair<PairwiseRun::Part, PairwiseRun::End>> PairwiseRun::open_next(
    Rank rank, bool is_sender) {
  Cursor& cursor = is_sender ? ranks_[rank].out : ranks_[rank].in;
  if (cursor.opened - cursor.closed == Pairs::kBatch * channels_) return std::nullopt;
  for (; cursor.round < pairs_.rounds(); ++cursor.round, cursor.part = 0) {
    const std::optional<Rank> peer = pairs_.peer_of(rank, cursor.round, is_sender);
    if (!peer) continue;
    const Part part{is_sender ? rank : *peer, is_sender ? *peer : rank, cursor.part};
    const Pairs::Transfer transfer = pairs_.transfer(part.sender, part.receiver);
    if (cursor.part == transfer.parts) continue;
    const Bytes bytes = transfer.bytes_of(cursor.part++);
    return std::pair(
        part, End{transfer.protocol, bytes, transfer.chunk_bytes, cursor.opened++ % channels_,
                  divide_up(bytes, transfer.chunk_bytes)});
  }
  return std::nullopt;
}

void PairwiseRun::conclude_if_done(Rank rank) {
  const RankState& state = ranks_[rank];
  if (state.out.closed == state.out.opened && state.in.closed == state.in.opened) conclude(rank);
}

// The sender's end.

void PairwiseRun::open_sendings(Rank rank) {
  while (const auto opened = open_next(rank, true)) {
    const auto& [part, end] = *opened;
    static_cast<End&>(ranks_[rank].sendings[part.subject()]) = end;
    if (!is_local(part)) count_unsent_flows(end.slices * messages_per_slice());
    send_next(part);
  }
}

void PairwiseRun::on_cleared(Subject subject) {
  const Part part = Part::of(subject);
  ++ranks_[part.sender].sendings[subject].clearances;
  send_next(part);
}

void PairwiseRun::send_next(const Part& part) {
  const Subject subject = part.subject();
  Sending& state = ranks_[part.sender].sendings.at(subject);
  if (state.is_in_step || state.clearances == 0 || state.slices_done == state.slices) return;
  --state.clearances;
  state.is_in_step = true;
  state.awaited = 1;
  count_moved(part.sender, state.next_bytes());
  const PassTimes times =
      schedule_pass({part.sender, state.channel, state.protocol, state.next_bytes(), 1,
                     !is_local(part), pairs_.parts_per_channel()});
  if (const Rank target = is_local(part) ? part.receiver : route_of(part).outlet;
      target != part.sender) {
    ++state.awaited;
    at(part.sender, times.start_ps,
       [this, sender = part.sender, target, subject,
        bytes = with_flags(state.next_bytes(), state.protocol)] {
         copy(sender, target, bytes, subject);
       });
  }
  at(part.sender, times.end_ps, [this, subject] { on_copied(subject); });
}

void PairwiseRun::on_copied(Subject subject) {
  const Part part = Part::of(subject);
  Sending& state = ranks_[part.sender].sendings.at(subject);
  if (--state.awaited > 0) return;
  if (is_local(part)) {
    arrive_after(part, terms().protocols.of(state.protocol).nvlink_hop.time_ps);
  } else {
    post_slice(route_of(part, state.slices_done + 1 == state.slices), state.next_bytes(),
               state.protocol, subject);
  }
  state.is_in_step = false;
  ++state.slices_done == state.slices&& is_local(part) ? close_sending(part) : send_next(part);
}

void PairwiseRun::on_piece_sent(Subject subject, std::int64_t /*queue_pair*/) {
  const Part part = Part::of(subject);
  Sending& state = ranks_[part.sender].sendings.at(subject);
  if (++state.pieces_sent == state.slices * messages_per_slice()) close_sending(part);
}

void PairwiseRun::close_sending(const Part& part) {
  ranks_[part.sender].sendings.erase(part.subject());
  ++ranks_[part.sender].out.closed;
  open_sendings(part.sender);
  conclude_if_done(part.sender);
}

// The receiver's end.

void PairwiseRun::open_receivings(Rank rank) {
  while (const auto opened = open_next(rank, false)) {
    const auto& [part, end] = *opened;
    Receiving& state = ranks_[rank].receivings[part.subject()] = {end};
    if (!is_launched(rank)) ranks_[rank].before_launch.push_back(part.subject());
    const std::int64_t slots = pairs_.slots(is_local(part));
    for (std::int64_t slot = 0; slot < slots; ++slot) clear_next(part, state);
  }
}

void PairwiseRun::clear_next(const Part& part, Receiving& state) {
  if (state.cleared == state.slices) return;
  ++state.cleared;
  is_local(part) ? on_cleared(part.subject())
                 : post_clearance(route_of(part, state.cleared == state.slices), part.subject());
}

void PairwiseRun::on_piece_landed(Subject subject, std::int64_t queue_pair) {
  const Part part = Part::of(subject);
  Receiving& state = ranks_[part.receiver].receivings.at(subject);
  if (state.landed.add(queue_pair, messages_per_slice()))
    arrive_after(part, terms().protocols.of(state.protocol).network_hop.time_ps);
}

void PairwiseRun::arrive_after(const Part& part, Picoseconds latency_ps) {
  at(part.receiver, now(part.receiver) + latency_ps, [this, part] {
    ++ranks_[part.receiver].receivings.at(part.subject()).arrived;
    receive_next(part);
  });
}

void PairwiseRun::receive_next(const Part& part) {
  RankState& rank = ranks_[part.receiver];
  Receiving& state = rank.receivings.at(part.subject());
  if (state.is_in_step || state.slices_done == state.arrived || !is_launched(part.receiver)) return;
  state.is_in_step = true;
  const PassTimes times = schedule_pass(
      {part.receiver, state.channel, state.protocol, state.next_bytes(), 0, false, 1});
  at(part.receiver, times.end_ps, [this, part, &rank, &state] {
    state.is_in_step = false;
    if (++state.slices_done < state.slices) {
      clear_next(part, state);
      return receive_next(part);
    }
    rank.receivings.erase(part.subject());
    ++rank.in.closed;
    open_receivings(part.receiver);
    conclude_if_done(part.receiver);
  });
}

}  // namespace weft::nccl
