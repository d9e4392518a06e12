#pragma once

#include <weft/base/pool.hpp>
#include <weft/fabric/servers.hpp>
#include <weft/hca/dma_engine.hpp>
#include <weft/link/event_wheel.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// The NVLink domains of all servers. Each is a switch that never blocks: a message takes its turn
/// on the link out of its GPU, and then on the link into the other.
class Nvlink final : private EventClient {
 public:
  /// The wheel and the observer must outlive it.
  Nvlink(EventWheel& wheel, const Servers& servers, HostId hosts, FlowObserver& observer);

  void post(const Message& message);

  bool is_idle() const { return copies_.size() == 0; }
  Bytes bytes_carried() const { return bytes_carried_; }

  /// The GPU whose link has been busy longest in one direction, and for how long.
  std::pair<HostId, Picoseconds> busiest() const;

 private:
  struct Copy {
    Message message;
    std::uint64_t order = 0;
    Slot next = kNoSlot;
  };

  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  Picoseconds duration_of(const Message& message) const;

  EventWheel& wheel_;
  ClientId client_;
  Servers servers_;
  FlowObserver& observer_;
  std::vector<SerialResource> out_;
  std::vector<SerialResource> in_;
  Pool<Copy> copies_;
  std::uint64_t next_order_ = 0;
  Bytes bytes_carried_ = 0;
};

}  // namespace weft
