// Prefetches an adapter's state into the CPU's cache ahead of its events. This changes no result.

#include <weft/link/detail/port_prefetcher.hpp>

#include "dma_host_path.hpp"

namespace weft {

/// Each step reads only the memory that the earlier steps have fetched.
template <>
struct Prefetcher<Hca> {
  /// The sizes of an endpoint and a transport are not known here. For the shipped classes, this
  /// many cache lines cover what most packets use.
  static constexpr std::size_t kEndpointLines = 7;
  static constexpr std::size_t kTransportLines = 3;

  void members() const {
    prefetch_members(hca.pair_scheduler_, hca.transport_);
    if (event.kind() == kPacketArrives) hca.pool().prefetch_slot(event.argument());
    Prefetcher<Port>::fetch_state(hca.port(0), FetchNow());
    prefetch_all(&hca.pair_scheduler_.lanes_[lane()], 1);
    if (hca.dma_path_) prefetch_all(hca.dma_path_.get(), 1);
  }

  void blocks() const {
    Prefetcher<Port>::fetch_blocks(hca.port(0), FetchNow());
    prefetch<kTransportLines>(hca.transport_.get());
    if (const SlotQueue& control = hca.pair_scheduler_.lanes_[lane()].control; !control.empty()) {
      hca.pool().prefetch_slot(control.front());
      hca.pool().prefetch_slot(control.back());
    }
    for_each_pair([](const QueuePair* pair, const Endpoint* endpoint) {
      prefetch_all(pair, 1);
      prefetch<kEndpointLines>(endpoint);
    });
    if (!hca.dma_path_) return;
    prefetch_all(&hca.dma_path_->send_buffers_[lane()], 1);
    prefetch_all(hca.dma_path_->ports_.data(), 1);
    hca.dma_path_->writes_.prefetch_ends();
    if (packet() == nullptr) hca.dma_path_->engine_.pcie().prefetch_tags();
  }

  void behind_blocks() const {
    const bool receives_data = packet() != nullptr && carries_data(packet()->opcode);
    for_each_pair([&](const QueuePair* /*pair*/, const Endpoint* endpoint) {
      endpoint->prefetch_for(receives_data);
    });
    if (hca.dma_path_) hca.dma_path_->send_buffers_[lane()].packets.prefetch_ends();
  }

  /// Visits the queue pair of an arriving packet. For any other event, visits those used recently.
  template <class Visit>
  void for_each_pair(Visit visit) const {
    const auto visit_if_known = [&](const QueuePairTable::Recent& recent) {
      if (recent.pair != nullptr) visit(recent.pair, recent.endpoint);
    };
    if (const Packet* arriving = packet())
      return visit_if_known(hca.pairs_.recent_[QueuePairTable::place_of(arriving->queue_pair)]);
    for (const QueuePairTable::Recent& recent : hca.pairs_.recent_) visit_if_known(recent);
  }

  Lane lane() const { return hca.link().qos.lane_of[hca.link().default_priority]; }
  const Packet* packet() const {
    return event.kind() == kPacketArrives ? &hca.pool()[event.argument()].packet : nullptr;
  }

  const Hca& hca;
  Event event;
};

void Hca::prefetch_for(const Event* events, std::size_t /*count*/, PrefetchStep step) const {
  const Prefetcher<Hca> prefetcher{*this, *events};
  if (step == PrefetchStep::kFirstStep) return prefetcher.members();
  step == PrefetchStep::kSecondStep ? prefetcher.blocks() : prefetcher.behind_blocks();
}

}  // namespace weft
