// What an adapter asks of memory ahead of its events. Nothing here changes a result.

#include <weft/link/detail/port_prefetcher.hpp>

#include "dma_host_path.hpp"

namespace weft {

template <>
struct Prefetcher<Hca> {
  /// An endpoint's size is not known here. This much of the shipped one serves most packets.
  static constexpr std::size_t kEndpointLines = 6;

  static void fetch(const Hca& hca, const Event& event, PrefetchStep step) {
    const Lane lane = hca.link().qos.lane_of[hca.link().default_priority];
    const QueuePairScheduler::LaneLines& lines = hca.turns_.lanes_[lane];
    const DmaHostPath* path = hca.dma_path_.get();
    if (step == PrefetchStep::kFirstStep) {
      prefetch_members(hca.turns_, hca.counters_);
      hca.pool().prefetch_slot(event.argument());
      Prefetcher<Port>::fetch_state(hca.port(0), FetchNow());
      prefetch(&lines);
      if (path != nullptr) prefetch_all(path, 1);
      return;
    }
    const Packet* packet =
        event.kind() == kPacketArrives ? &hca.pool()[event.argument()].packet : nullptr;
    const QueuePairTable::Recent& recent =
        hca.pairs_.recent_[packet != nullptr ? QueuePairTable::place_of(packet->queue_pair) : 0];
    const QueuePair* pair = packet != nullptr ? recent.pair : lines.ready.front();
    if (step == PrefetchStep::kThirdStep) {
      if (packet != nullptr && pair != nullptr)
        recent.endpoint->prefetch_for(carries_data(packet->opcode));
      if (packet == nullptr && pair != nullptr) prefetch<kEndpointLines>(pair->endpoint.get());
      if (path != nullptr) path->send_buffers_[lane].packets.prefetch_ends();
      return;
    }
    Prefetcher<Port>::fetch_blocks(hca.port(0), FetchNow());
    hca.pool().prefetch_slot(lines.control.front());
    if (pair != nullptr) prefetch_all(pair, 1);
    if (pair != nullptr && packet != nullptr) prefetch<kEndpointLines>(recent.endpoint);
    if (path == nullptr) return;
    prefetch(&path->send_buffers_[lane]);
    path->writes_.prefetch_ends();
  }
};

void Hca::prefetch_for(const Event* events, std::size_t /*count*/, PrefetchStep step) const {
  Prefetcher<Hca>::fetch(*this, *events, step);
}

}  // namespace weft
