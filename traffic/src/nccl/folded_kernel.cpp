#include "folded_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <weft/traffic/detail/phases.hpp>

#include "tree_operand.hpp"

namespace weft::nccl {
namespace {

Bytes mean_slice(Bytes bytes, std::int64_t slices) { return divide_up(count_of(bytes), slices); }

/// The bytes with the protocol's flags. Each slice is rounded up to a whole line.
Bytes framed_bytes(const FoldedKernel::ConnectionLoad& load) {
  if (!has_flags(load.protocol)) return load.payload_bytes;
  return with_flags(mean_slice(load.payload_bytes, load.slices), load.protocol) * load.slices;
}

}  // namespace

std::vector<Rank> FoldedKernel::adapters() const {
  std::unordered_map<const Gpu*, Rank> firsts;
  std::vector<Rank> adapters(cluster().ranks());
  for (Rank rank = 0; rank < cluster().ranks(); ++rank)
    adapters[rank] = firsts.try_emplace(group_.adapters[rank], rank).first->second;
  return adapters;
}

// Strands.

void FoldedKernel::visit_copies(Rank sender, Rank receiver, NvlinkLeg leg, bool is_payload,
                                const ConnectionLoad& load, const StrandSink& visit) const {
  const Bytes bytes = framed_bytes(load);
  if (bytes == 0) return;
  Strand strand{between(sender, receiver, mean_slice(bytes, load.slices)), bytes,
                is_payload ? load.payload_bytes : Bytes{0}};
  strand.message.leg = leg;
  visit(strand);
}

/// Clearances and notifying writes are left out. Such a small strand would limit the whole stream
/// to its own share of a link that other traffic fills.
void FoldedKernel::visit_route(const Route& route, const ConnectionLoad& load,
                               const StrandSink& visit) const {
  const Span payload{0, count_of(load.payload_bytes)};
  const Span framed{0, count_of(framed_bytes(load))};
  for (std::int64_t pair = 0; pair < terms_.queue_pairs; ++pair) {
    const Bytes payload_bytes = payload.block(pair, terms_.queue_pairs).count;
    const Bytes bytes =
        std::max(payload_bytes, Bytes{framed.block(pair, terms_.queue_pairs).count});
    if (bytes == 0) continue;
    const Message slice = between(route.outlet, route.receiver, mean_slice(bytes, load.slices));
    visit(
        {as_data(slice, communicator_, route, pair), bytes, payload_bytes, load.slices_in_flight});
  }
}

/// Every member posts every operation, even an operation for which it has no data.
void FoldedKernel::visit_operands(Rank rank, Rank rail, const ConnectionLoad& load,
                                  const StrandSink& visit) const {
  const Bytes bytes = std::max(load.payload_bytes, element_bytes());
  visit({operand(rank, rail, mean_slice(bytes, load.slices)), bytes, load.payload_bytes});
}

// Times.

double FoldedKernel::engine_ps(Bytes payload_bytes, Protocol protocol) const {
  return real(time_to_send(payload_bytes, terms_.protocols.of(protocol).channel_rate));
}

IdleTiming FoldedKernel::time_copy(Rank sender, Rank receiver, NvlinkLeg leg, Bytes payload_bytes,
                                   Protocol protocol) const {
  Message message = between(sender, receiver, with_flags(payload_bytes, protocol));
  message.leg = leg;
  return time(message);
}

/// The queue pairs of a slice cross the link together, and its notifying write follows at once.
FoldedKernel::Crossing FoldedKernel::time_route(const Route& route, Bytes payload_bytes,
                                                Protocol protocol) const {
  const Message slice = between(route.outlet, route.receiver, with_flags(payload_bytes, protocol));
  const IdleTiming data = time(as_data(slice, communicator_, route, 0));
  const IdleTiming clearance = time(as_clearance(slice, communicator_, route));
  const double post_ps = real(terms_.proxy_post.time_ps);
  return {post_ps, real(data.send_ps), post_ps,
          real(data.latency_ps + terms_.protocols.of(protocol).network_hop.time_ps),
          real(clearance.send_ps + clearance.latency_ps)};
}

/// An operation is outstanding from when the proxy takes it until its result has landed.
FoldedKernel::Crossing FoldedKernel::time_operand(Rank rail, Bytes bytes) const {
  const Message message = operand(cluster().head(0, rail), rail, bytes);
  const auto [entry, is_new] = operand_timings_.try_emplace({rail, message.bytes});
  if (is_new) entry->second = time(message);
  const IdleTiming timing = entry->second;
  const double operations = std::max(1.0, std::ceil(ratio(bytes, message.bytes)));
  const double post_ps = real(terms_.proxy_post.time_ps);
  const double round_ps = post_ps + real(timing.send_ps + timing.latency_ps);
  const double each_ps = std::max(
      {real(timing.send_ps), post_ps, round_ps / static_cast<double>(context_.grant.operations)});
  return {operations * post_ps, operations * each_ps, post_ps,
          round_ps - post_ps - each_ps +
              real(terms_.protocols.of(Protocol::kSimple).network_hop.time_ps)};
}

Message FoldedKernel::between(Rank sender, Rank receiver, Bytes bytes) const {
  Message message = context_.prototype;
  message.source = cluster().host_of(sender);
  message.destination = cluster().host_of(receiver);
  message.bytes = std::max(bytes, Bytes{1});
  message.may_use_nvlink = message.shares_queue_pair = true;
  return message;
}

/// A tree that cannot stream takes a slice in several operations.
Message FoldedKernel::operand(Rank rank, Rank rail, Bytes slice_bytes) const {
  const TreeGrant& grant = context_.grant;
  const Bytes bytes = grant.streams ? slice_bytes : std::min(slice_bytes, grant.low_latency_bytes);
  return as_operand(between(rank, rank, bytes), grant.trees.at(first_tree_ + rail),
                    grant.low_latency_bytes);
}

IdleTiming FoldedKernel::time(const Message& message) const {
  return context_.runtime->streams()->idle_timing(message);
}

}  // namespace weft::nccl
