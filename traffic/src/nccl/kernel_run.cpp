#include "kernel_run.hpp"

#include <algorithm>

#include <weft/traffic/detail/phases.hpp>

#include "tree_operand.hpp"

namespace weft::nccl {
namespace {

constexpr Bytes kLargestWithImmediate = kibibytes(8);
/// NCCL sends some empty messages. Weft's adapter cannot, so they have this size.
constexpr Bytes kEmptyBytes = 1;

}  // namespace

bool KernelRun::Pieces::add(std::int64_t queue_pair, std::int64_t queue_pairs) {
  ++ahead_[queue_pair];
  if (std::count(ahead_.begin(), ahead_.begin() + queue_pairs, 0) > 0) return false;
  for (std::int64_t each = 0; each < queue_pairs; ++each) --ahead_[each];
  return true;
}

KernelRun::KernelRun(Setup setup, const Terms& terms, const Group& group, std::int64_t channels)
    : CollectiveRun(std::move(setup)),
      terms_(terms),
      group_(group),
      channels_(channels),
      ranks_(group.cluster.ranks()),
      engines_(group.cluster.ranks() * channels) {}

void KernelRun::begin(Rank rank) {
  Gpu& gpu = gpu_of(rank);
  const Picoseconds peers_ps = gpu.spend(terms_.peer, prepare(rank));
  ranks_[rank].issued_ps = now(rank) + gpu.spend(terms_.issue, terms_.gpus_per_thread) +
                           (issues_each_peer() ? peers_ps * terms_.gpus_per_thread : 0);
  at(rank, now(rank) + gpu.spend(terms_.launch) + peers_ps, [this, rank] {
    ranks_[rank].is_launched = true;
    on_launched(rank);
  });
}

void KernelRun::on_sent(Rank /*sender*/, const Message& message) {
  if (own_tag_of(message) % kKinds != kPiece) return;
  count_unsent_flows(-1);
  on_piece_sent(own_tag_of(message) / kKinds, message.channel % kMaxQueuePairs);
}

void KernelRun::on_received(Rank /*receiver*/, const Message& message) {
  const Subject subject = own_tag_of(message) / kKinds;
  switch (own_tag_of(message) % kKinds) {
    case kCopy:
      return on_copied(subject);
    case kPiece:
      return on_piece_landed(subject, message.channel % kMaxQueuePairs);
    default:
      return on_cleared(subject);
  }
}

/// A worker that sends nothing still reads its slice at the channel's rate, but it does not occupy
/// the engine.
KernelRun::PassTimes KernelRun::schedule_pass(const Pass& pass) {
  if (pass.bytes == 0) return {now(pass.rank), now(pass.rank)};
  const ProtocolTerms& protocol = terms_.protocols.of(pass.protocol);
  const Picoseconds once_ps = time_to_send(pass.bytes, protocol.channel_rate);
  if (pass.copies == 0) return {now(pass.rank), now(pass.rank) + once_ps};
  const Picoseconds start_ps =
      engines_[pass.rank * channels_ + pass.channel].book(now(pass.rank), once_ps * pass.copies);
  const TimeTerm& fence = pass.feeds_adapter ? protocol.network_fence : protocol.nvlink_fence;
  Gpu& gpu = gpu_of(pass.rank);
  gpu.spend_in_channel(pass.channel, protocol.channel, once_ps * pass.copies);
  gpu.spend_in_channel(pass.channel, fence.resource, fence.time_ps / pass.workers);
  return {start_ps, start_ps + once_ps * pass.copies + fence.time_ps};
}

void KernelRun::copy(Rank sender, Rank receiver, Bytes bytes, Subject subject, NvlinkLeg leg) {
  Message message = envelope(sender, receiver, kCopy, subject);
  message.bytes = bytes;
  message.leg = leg;
  host_of(sender).runtime->start(std::move(message));
}

void KernelRun::post_slice(const Route& route, Bytes payload_bytes, Protocol protocol,
                           Subject subject) {
  when_proxy_is_free(route.outlet, [this, route, payload_bytes, protocol, subject] {
    const Span payload{0, count_of(payload_bytes)};
    const Span framed{0, count_of(with_flags(payload_bytes, protocol))};
    const bool notifies_apart =
        terms_.notifies_apart && Bytes{framed.count} > kLargestWithImmediate;
    for (std::int64_t pair = 0; pair < terms_.queue_pairs; ++pair) {
      const auto on_route = [&](Kind kind) {
        return as_data(envelope(route.outlet, route.receiver, kind, subject), setup().communicator,
                       route, pair);
      };
      Message data = on_route(notifies_apart ? kUnnotified : kPiece);
      data.bytes = std::max(kEmptyBytes, Bytes{framed.block(pair, terms_.queue_pairs).count});
      start_flow(route.outlet, std::move(data), payload.block(pair, terms_.queue_pairs).count);
      if (!notifies_apart) continue;
      Message notice = on_route(kPiece);
      notice.bytes = kEmptyBytes;
      notice.inline_limit_bytes = static_cast<std::uint16_t>(kEmptyBytes);
      start_flow(route.outlet, std::move(notice), 0);
    }
  });
}

void KernelRun::post_operand(Rank rank, Rank rail, Bytes bytes, Subject subject) {
  when_proxy_is_free(rank, [this, rank, rail, bytes, subject] {
    const TreeGrant& grant = context().grant;
    Message message = as_operand(envelope(rank, rank, kPiece, subject),
                                 grant.trees[setup().first_tree + rail], grant.low_latency_bytes);
    message.bytes = std::max<Bytes>(bytes, context().reduction.format.bytes);
    start_flow(rank, std::move(message), bytes);
  });
}

void KernelRun::post_clearance(const Route& route, Subject subject) {
  Message message = envelope(route.outlet, route.receiver, kClearance, subject);
  start_flow(route.receiver, as_clearance(std::move(message), setup().communicator, route), 0);
}

void KernelRun::conclude(Rank rank) {
  at(rank, std::max(now(rank), ranks_[rank].issued_ps), [this, rank] { finish(rank); });
}

Message KernelRun::envelope(Rank sender, Rank receiver, Kind kind, Subject subject) const {
  Message message = message_between(sender, receiver, subject * kKinds + kind);
  message.tells_receiver = kind != kUnnotified;
  return message;
}

void KernelRun::start_flow(Rank rank, Message message, Bytes payload_bytes) {
  CollectiveHost& host = host_of(rank);
  host.tally.sent_bytes += payload_bytes;
  host.tally.wire_bytes += context().wire_bytes(message);
  host.runtime->start(std::move(message));
}

template <class Call>
void KernelRun::when_proxy_is_free(Rank rank, Call call) {
  const Picoseconds post_ps = terms_.proxy_post.time_ps;
  at(rank, group_.adapters[rank]->proxy.book(now(rank), post_ps) + post_ps, std::move(call));
}

}  // namespace weft::nccl
