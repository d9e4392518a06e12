// What a switch asks of memory ahead of its events. Nothing here changes a result.

#include <weft/link/detail/port_prefetcher.hpp>
#include <weft/switch/crossbar_manager.hpp>
#include <weft/switch/switch.hpp>

#include "shared_buffer_manager.hpp"

namespace weft {

template <>
struct Prefetcher<Switch> {
  /// Packets leave by other ports than their events name, so a busy switch fetches all of its own.
  void fetch(const Event* events, std::size_t count) const {
    if (step == PrefetchStep::kFirstStep) return fetch_members();
    if (step == PrefetchStep::kSecondStep) {
      fetch_blocks();
      // Other events' arguments are not slots, but a wrong address does no harm.
      for (std::size_t i = 0; i < count; ++i) device.pool().prefetch_slot(events[i].argument());
    } else if (const auto& way_to_edge = device.router_.table_.way_to_edge;
               way_to_edge.size() * sizeof way_to_edge[0] <= count * kCacheLineBytes) {
      prefetch_all(way_to_edge);
    }
    if (2 * count >= device.port_count()) return fetch_ports(0, device.port_count());
    for (std::size_t i = 0; i < count; ++i) {
      fetch_ports(events[i].port(), 1);
      if (step == PrefetchStep::kThirdStep && events[i].kind() == kLeavesPipeline)
        fetch_port_state(device.pool()[events[i].argument()].egress, 1);
    }
  }

  void fetch_members() const {
    prefetch_members(device.states_, device.router_);
    prefetch<kManagerLines>(device.manager_.get());
  }

  void fetch_blocks() const {
    prefetch<2>(&device.router_.table_);
    prefetch(device.router_.policy_.get());
    prefetch(device.loads_.changed_.data());
    if (device.marker_) prefetch(&*device.marker_);
    prefetch(device.pipeline_.stages_.data());
    if (!device.manager_->slices_.empty()) prefetch<kSliceLines>(device.manager_->slices_.data());
    if (device.crossbar_manager_ != nullptr) prefetch_all(&device.crossbar_manager_->crossbar_, 1);
  }

  void fetch_ports(PortId first, PortId count) const {
    if (step == PrefetchStep::kSecondStep) return fetch_port_state(first, count);
    for (PortId id = first; id < first + count; ++id) {
      Prefetcher<Port>::fetch_peer_and_credits(device.port(id));
      device.pool().prefetch_slot(device.manager_->queues_.ports_[id].next_out);
    }
    if (device.crossbar_manager_ != nullptr)
      fetch_crossbar(device.crossbar_manager_->crossbar_, first, count);
  }

  void fetch_port_state(PortId first, PortId count) const {
    const TrafficManager& manager = *device.manager_;
    for (PortId id = first; id < first + count; ++id)
      Prefetcher<Port>::fetch_state(device.port(id));
    prefetch_all(&device.states_[first], count);
    prefetch_all(&manager.ingresses_[first], count);
    prefetch_all(&manager.queues_.ports_[first], count);
    if (device.loads_.is_on_) prefetch_all(&device.loads_.loads_[first], count);
    if (!device.pipeline_.adds_no_delay_) prefetch_all(&device.pipeline_.ports_[first], count);
    if (device.shared_buffer_ != nullptr)
      prefetch_all(&device.shared_buffer_->departures_[first], count);
    if (device.crossbar_manager_ != nullptr)
      prefetch_all(&device.crossbar_manager_->crossings_[first], count);
    for (LaneMask rest = manager.lanes_used_; rest != 0; rest = without_lowest(rest)) {
      prefetch_all(&manager.queues_.queue(first, lowest_lane(rest)), count);
      if (!manager.slices_.empty())
        prefetch_all(&manager.slices_.front().mmu.account(first, lowest_lane(rest)), count);
    }
  }

  void fetch_crossbar(const Crossbar& crossbar, PortId first, PortId count) const {
    prefetch_all(&crossbar.inputs_[first], count);
    prefetch_all(&crossbar.outputs_[first], count);
    const Islip* islip = crossbar.arbiter_.shipped();
    if (islip != nullptr) prefetch<3>(islip);
    for (LaneMask rest = device.manager_->lanes_used_; rest != 0; rest = without_lowest(rest)) {
      const std::size_t index = crossbar.index_of(first, lowest_lane(rest));
      prefetch_all(&crossbar.staged_bytes_[index], count);
      crossbar.wanting_.prefetch_sets(index, count);
    }
  }

  static constexpr std::size_t kManagerLines = 3;
  static constexpr std::size_t kSliceLines = 4;

  const Switch& device;
  PrefetchStep step;
};

void Switch::prefetch_for(const Event* events, std::size_t count, PrefetchStep step) const {
  Prefetcher<Switch>{*this, step}.fetch(events, count);
}

}  // namespace weft
