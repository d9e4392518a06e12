// Prefetches a switch's state into the CPU's cache ahead of its events. This changes no result.

#include <weft/link/detail/port_prefetcher.hpp>
#include <weft/switch/crossbar_manager.hpp>
#include <weft/switch/switch.hpp>

#include "lookup_queues.hpp"
#include "shared_buffer_manager.hpp"

namespace weft {

/// Each function passes a part of a switch's memory to `fetch(first, bytes)`. It reads only the
/// memory that the functions above it have fetched.
template <>
struct Prefetcher<Switch> {
  template <class Fetch>
  static void members(const Switch& device, Fetch fetch) {
    const auto* first = reinterpret_cast<const char*>(&device.states_);
    fetch(first, reinterpret_cast<const char*>(&device.router_ + 1) - first);
    if (device.crossbar_manager_ != nullptr)
      return fetch(device.crossbar_manager_, sizeof(CrossbarManager));
    fetch(device.manager_.get(), sizeof(SharedBufferManager));
  }

  template <class Fetch>
  static void blocks(const Switch& device, Fetch fetch) {
    fetch(&device.router_.table_, 2 * kCacheLineBytes);
    fetch(device.router_.policy_.get(), kCacheLineBytes);
    if (device.marker_) fetch(&*device.marker_, sizeof(EcnMarker));
    if (device.lookup_queues_) fetch(device.lookup_queues_.get(), sizeof(LookupQueues));
    all_of(device.manager_->slices_, fetch);
    if (device.crossbar_manager_ != nullptr)
      fetch(&*device.crossbar_manager_->crossbar_.arbiter_, sizeof(Islip));
  }

  template <class Fetch>
  static void ports(const Switch& device, PortId first, PortId count, Fetch fetch) {
    const auto of_ports = [&](const auto& item) { fetch(&item, count * sizeof item); };
    const TrafficManager& manager = *device.manager_;
    for (PortId id = first; id < first + count; ++id)
      Prefetcher<Port>::fetch_state(device.port(id), fetch);
    of_ports(device.states_[first]);
    of_ports(manager.ingresses_[first]);
    of_ports(manager.queues_.ports_[first]);
    if (device.loads_.is_on_) of_ports(device.loads_.loads_[first]);
    if (!device.pipeline_.adds_no_delay_) of_ports(device.pipeline_.ports_[first]);
    if (device.shared_buffer_ != nullptr) of_ports(device.shared_buffer_->departures_[first]);
    for (LaneMask rest = manager.lanes_used_; rest != 0; rest = without_lowest(rest))
      of_ports(manager.queues_.queue(first, lowest_lane(rest)));
    if (device.crossbar_manager_ != nullptr) of_ports(device.crossbar_manager_->crossings_[first]);
  }

  template <class Fetch>
  static void behind_ports(const Switch& device, PortId first, PortId count, Fetch fetch) {
    const auto of_ports = [&](const auto& item) { fetch(&item, count * sizeof item); };
    for (PortId id = first; id < first + count; ++id)
      Prefetcher<Port>::fetch_blocks(device.port(id), fetch);
    if (device.lookup_queues_) of_ports(device.lookup_queues_->ports_[first]);
    const Crossbar* crossbar = crossbar_of(device);
    if (crossbar != nullptr) {
      of_ports(crossbar->inputs_[first]);
      of_ports(crossbar->outputs_[first]);
    }
    for (LaneMask rest = device.manager_->lanes_used_; rest != 0; rest = without_lowest(rest)) {
      for (const TrafficManager::Slice& slice : device.manager_->slices_)
        of_ports(slice.mmu.account(first, lowest_lane(rest)));
      if (crossbar == nullptr) continue;
      const std::size_t index = crossbar->index_of(first, lowest_lane(rest));
      of_ports(crossbar->output_bytes_[index]);
      crossbar->requesters_.fetch_sets(index, count, fetch);
    }
  }

  /// Fetches the tables, which are too scattered to be worth fetching for only a few events.
  template <class Fetch>
  static void tables(const Switch& device, Fetch fetch) {
    const RouteTable& routes = device.router_.table_;
    if (routes.way_to_edge.size() <= kMaxWaysPerPort * device.port_count())
      all_of(routes.way_to_edge, fetch);
    if (routes.groups.size() <= 2U * device.port_count()) {
      for (const PortGroup& group : routes.groups) {
        if (group.size() < 2) continue;
        fetch(&group, sizeof(PortGroup));
        all_of(group, fetch);
      }
    }
    all_of(device.pipeline_.stages_, fetch);
    fetch(device.loads_.changed_.data(), device.loads_.changed_.capacity() * sizeof(PortId));
    if (device.lookup_queues_) all_of(device.lookup_queues_->pipelines_, fetch);
    for (const TrafficManager::Slice& slice : device.manager_->slices_) {
      fetch(&*slice.policy, sizeof(DynamicThresholds));
      all_of(slice.mmu.profiles_, fetch);
    }
    if (const Crossbar* crossbar = crossbar_of(device))
      tables(*crossbar, device.manager_->lanes_used_, fetch);
  }

  template <class Fetch>
  static void tables(const Crossbar& crossbar, LaneMask lanes, Fetch fetch) {
    const auto start_of = [&](const auto& items) { fetch(items.data(), 1); };
    for (const Crossbar::Input& input : crossbar.inputs_)
      fetch(input.queues.data(), (input.queues.size() + 1) * sizeof(Crossbar::Queue));
    start_of(crossbar.reopened_);
    start_of(crossbar.candidates_);
    start_of(crossbar.requests_);
    start_of(crossbar.crossings_);
    crossbar.pending_inputs_.fetch_words(fetch);
    const Islip* islip = crossbar.arbiter_.shipped();
    if (islip == nullptr) return;
    all_of(islip->inputs_, fetch);
    all_of(islip->outputs_, fetch);
    all_of(islip->accept_pointers_, fetch);
    start_of(islip->matching_);
    const std::size_t ports = islip->outputs_.size();
    for (; lanes != 0; lanes = without_lowest(lanes))
      fetch(&islip->turns_[lowest_lane(lanes) * ports], ports * sizeof(Islip::Turn));
  }

  static void first_packets(const Switch& device, PortId first, PortId count) {
    for (PortId id = first; id < first + count; ++id) {
      const auto& queues = device.manager_->queues_.ports_[id];
      if (queues.backlog != 0) device.pool().prefetch_slot(queues.next_out);
    }
    const Crossbar* crossbar = crossbar_of(device);
    for (PortId id = first; crossbar != nullptr && count > 1 && id < first + count; ++id) {
      for (const Crossbar::Queue& queue : crossbar->inputs_[id].queues)
        device.pool().prefetch_slot(queue.packets.front());
    }
  }

  static const Crossbar* crossbar_of(const Switch& device) {
    return device.crossbar_manager_ != nullptr ? &device.crossbar_manager_->crossbar_ : nullptr;
  }

  template <class Item, class Fetch>
  static void all_of(const std::vector<Item>& items, Fetch fetch) {
    fetch(items.data(), items.size() * sizeof(Item));
  }

  static constexpr std::size_t kMaxWaysPerPort = 32;
};

void Switch::survey(Footprint& footprint) const {
  const auto add = [&](const void* first, std::size_t bytes) { footprint.add(first, bytes); };
  Prefetcher<Switch>::members(*this, add);
  Prefetcher<Switch>::blocks(*this, add);
  Prefetcher<Switch>::ports(*this, 0, port_count(), add);
  Prefetcher<Switch>::behind_ports(*this, 0, port_count(), add);
  Prefetcher<Switch>::tables(*this, add);
}

void Switch::prefetch_for(const Event* events, std::size_t count, PrefetchStep step) const {
  using Memory = Prefetcher<Switch>;
  if (step == PrefetchStep::kFirstStep) return Memory::members(*this, FetchNow());
  if (step == PrefetchStep::kAfterFootprint) return Memory::first_packets(*this, 0, port_count());
  if (step == PrefetchStep::kSecondStep) Memory::blocks(*this, FetchNow());
  for (const Event& event : EventSpan(events, events + count)) {
    if (step == PrefetchStep::kSecondStep) {
      Memory::ports(*this, event.port(), 1, FetchNow());
      pool().prefetch_slot(event.argument());  // if this is not a slot, the prefetch is harmless
      continue;
    }
    Memory::behind_ports(*this, event.port(), 1, FetchNow());
    Memory::first_packets(*this, event.port(), 1);
    if (event.kind() == kLeavesPipeline)
      Memory::ports(*this, pool()[event.argument()].egress, 1, FetchNow());
  }
}

ItemArray Switch::items() const { return {pool().data(), pool().slot_count(), sizeof(Descriptor)}; }

}  // namespace weft
