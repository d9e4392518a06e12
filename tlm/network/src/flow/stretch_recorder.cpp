#include "stretch_recorder.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

/// This is above the channels that sources use, so that each strand has a queue pair to itself.
constexpr std::uint32_t kFirstChannelOfStrands = 1U << 28;

}  // namespace

void StretchRecorder::look(Picoseconds now) {
  const Picoseconds passed_ps = now - std::exchange(looked_ps_, now);
  for (Record* record : std::exchange(active_, {})) {
    record->sent += record->rate * static_cast<double>(passed_ps);
    record->sending_ps += passed_ps;
  }
  engine_.transfers.for_each([&](std::uint64_t order, FairShares::ClaimId claim, double left) {
    const RoutedStream& routed = engine_.transfers.routed_stream_of(claim);
    if (!routed.load.in_fabric || left == 0) return;
    const auto [entry, is_new] = records_.try_emplace(order);
    Record& record = entry->second;
    if (is_new) record = record_of(routed, left, now);
    if (record.routing != routed.routing) route(record, routed.routing);
    if (!record.is_stream) return;
    follow_rate(record, claim);
    active_.push_back(&record);
  });
}

/// A single message keeps the time at which it was posted, because in the replay its queue pair
/// will make it wait again.
StretchRecorder::Record StretchRecorder::record_of(const RoutedStream& routed, double left,
                                                   Picoseconds now) const {
  Record record;
  record.is_stream = !routed.identity;
  record.pools_windows = routed.stream.pools_windows;
  routed.stream.strands([&](const Strand& strand) {
    Message message = strand.message;
    if (engine_.plan.topology.servers.carries(message)) return;
    const FlowIdentity identity = engine_.loads.identity_of(routed, message);
    message.bytes = std::llround(left * static_cast<double>(strand.bytes));
    message.start_ps = record.is_stream ? now : std::max(from_ps_, message.start_ps);
    if (message.bytes > 0) record.connections.push_back({{message, identity}, strand});
  });
  return record;
}

void StretchRecorder::route(Record& record, std::int64_t routing) {
  const FabricResources& resources = engine_.resources;
  record.routing = routing;
  record.rate = -1;
  if (std::exchange(routing_, routing) != routing) {
    trunks_.clear();
    places_.clear();
    const Topology& topology = engine_.plan.topology;
    for (PortRef end; end.node < topology.node_count(); ++end.node) {
      for (end.port = 0; end.port < topology.port_count(end.node); ++end.port) {
        if (resources.trunk(end) != resources.link(end))
          trunks_[resources.trunk(end)].push_back(end);
      }
    }
  }
  for (auto& [sending, whole, used, pushed_rate] : record.connections) {
    used.clear();
    Id pinned_trunk = FairShares::kNoResource;  // a pinned link's trunk follows it in the list
    for (const auto [id, amount] :
         engine_.loads.load_of(routed_stream_of(sending.message, sending.identity)).uses) {
      used.push_back(id);
      const auto outlet = resources.outlet_of(id);
      if (!outlet || id == pinned_trunk) continue;
      if (id == resources.link(outlet->first)) pinned_trunk = resources.trunk(outlet->first);
      sending.hops.push_back(hop_of(id));
    }
  }
}

std::size_t StretchRecorder::hop_of(Id id) {
  const auto [place, is_new] = places_.try_emplace(id, hops_.size());
  if (!is_new) return place->second;
  const auto trunk = trunks_.find(id);
  hops_.push_back(trunk != trunks_.end() ? trunk->second
                                         : std::vector{engine_.resources.outlet_of(id)->first});
  return place->second;
}

void StretchRecorder::follow_rate(Record& record, FairShares::ClaimId claim) const {
  const FairShares& shares = engine_.shares;
  const double turn_bytes = engine_.transfers.routed_stream_of(claim).load.turn_bytes;
  const double rate = shares.rate(claim) / turn_bytes;
  if (std::exchange(record.rate, rate) == rate ||
      shares.bottleneck(claim) == FairShares::kNoResource)
    return;
  const double unheld_rate = engine_.transfers.unheld_rate(claim) / turn_bytes;
  for (Connection& connection : record.connections) {
    if (std::any_of(connection.resources.begin(), connection.resources.end(),
                    [&](Id id) { return shares.is_full(id); }))
      connection.pushed_rate = std::max(connection.pushed_rate, unheld_rate);
  }
}

Stretch StretchRecorder::finish(Picoseconds now) {
  look(now);
  std::uint64_t order = records_.empty() ? 0 : records_.rbegin()->first;
  messages_.for_each_waiting([&](const Message& message, FlowIdentity identity) {
    RoutedStream routed = routed_stream_of(message, identity);
    engine_.transfers.route(routed);
    route(records_[++order] = record_of(routed, 1, now), routed.routing);
  });

  Stretch stretch{{}, std::move(hops_)};
  for (auto& [number, record] : records_) {
    const double mean_rate =
        record.sending_ps > 0 ? record.sent / static_cast<double>(record.sending_ps) : record.rate;
    const auto pushing = std::count_if(record.connections.begin(), record.connections.end(),
                                       [](const Connection& each) { return each.pushed_rate > 0; });
    for (Connection& connection : record.connections) {
      if (std::int64_t& window = connection.whole.window; record.pools_windows && pushing > 0)
        window = window * static_cast<std::int64_t>(record.connections.size()) / pushing;
      if (!record.is_stream || connection.whole.message.tree != kNoTree) {
        stretch.sendings.push_back(std::move(connection.sending));
      } else if (connection.whole.window > 0) {
        add_in_turn(connection, mean_rate, stretch);
      } else {
        add_paced(std::move(connection), mean_rate, stretch);
      }
    }
  }
  return stretch;
}

/// Adds a strand as one paced message with its own queue pair. Streams that share a queue pair take
/// turns on it, which messages as long as whole strands could not do.
void StretchRecorder::add_paced(Connection connection, double rate, Stretch& stretch) const {
  const Strand& whole = connection.whole;
  Message& message = stretch.sendings.emplace_back(std::move(connection.sending)).message;
  message.shares_queue_pair = false;
  const double pace = std::max(rate, connection.pushed_rate) * whole.messages() *
                      static_cast<double>(engine_.plan.link.framing.wire_bytes(whole.message)) * 8 *
                      kSecond;
  if (pace < static_cast<double>(engine_.plan.topology.host_rate(message.source)))
    message.pace = std::max<BitsPerSecond>(1, std::llround(pace));
}

/// Adds a strand as separate messages. Each starts when the library would have it ready and the
/// strand's window would have room.
void StretchRecorder::add_in_turn(const Connection& connection, double rate,
                                  Stretch& stretch) const {
  const Strand& whole = connection.whole;
  const double ready_ps = 1 / (std::max(rate, connection.pushed_rate) * whole.messages());
  const double freed_ps = 1 / (rate * whole.messages());
  const Message& left = connection.sending.message;
  Stretch::Sending next = connection.sending;
  next.message.shares_queue_pair = true;
  next.message.channel =
      kFirstChannelOfStrands + static_cast<std::uint32_t>(stretch.sendings.size());
  for (std::int64_t sent = 0; sent * whole.message.bytes < left.bytes; ++sent) {
    const double wait_ps =
        sent == 0 ? 0
                  : std::max(static_cast<double>(sent) * ready_ps,
                             sent < whole.window
                                 ? 0
                                 : static_cast<double>(sent + 1 - whole.window) * freed_ps);
    if (wait_ps >= static_cast<double>(looked_ps_ - left.start_ps)) return;
    next.message.start_ps = left.start_ps + std::llround(wait_ps);
    next.message.bytes = std::min(whole.message.bytes, left.bytes - sent * whole.message.bytes);
    stretch.sendings.push_back(next);
  }
}

}  // namespace weft
