#pragma once

#include <weft/base/measurements.hpp>
#include <weft/base/pool.hpp>
#include <weft/base/serial_resource.hpp>
#include <weft/fabric/servers.hpp>
#include <weft/hca/dma_engine.hpp>
#include <weft/network/network.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {

// The resources under which NVLink may be named as a run's bottleneck.
extern const Resource kNvlinkRate;
extern const Resource kNvlinkTaper;

/// The NVLink domains of a partition's servers. A message waits its turn on the link out of its
/// GPU, and then on the link into the other GPU. Between two chassis, it also waits its turn on the
/// links out of the first chassis and into the second. Nothing else blocks it.
class Nvlink final : private Actor {
 public:
  /// The context must outlive this object.
  Nvlink(const NetworkContext& context, PartitionId partition)
      : Nvlink(context, partition, context.partitions.scheduler(partition),
               *context.observers[partition]) {}
  /// Makes domains that are separate from the run, with their own scheduler and observer.
  Nvlink(const NetworkContext& context, PartitionId partition, Scheduler& scheduler,
         NetworkObserver& observer);

  void post(const Message& message);

  bool is_idle() const { return copies_.size() == 0; }
  Bytes bytes_carried() const { return bytes_carried_; }

  void report(const BlockReport& report) const;
  void report_host(HostId host, const BlockReport& report) const;

 private:
  struct Copy {
    Message message;
    std::uint64_t order = 0;
    Slot next = kNoSlot;
  };

  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  void advance(Picoseconds now, const Event& event);
  std::size_t chassis_of(HostId host) const;
  Picoseconds latency_of(const Message& message) const { return servers_.latency_of(message); }
  Picoseconds duration_of(const Message& message) const { return servers_.duration_of(message); }

  Scheduler& scheduler_;
  ActorId actor_;
  Servers servers_;
  const PartitionMap& partition_map_;
  NetworkObserver& observer_;
  std::vector<SerialResource> out_;
  std::vector<SerialResource> in_;
  std::vector<SerialResource> chassis_out_;
  std::vector<SerialResource> chassis_in_;
  /// The time that each GPU's outgoing link has spent on data for the NVLink switch itself.
  std::vector<Picoseconds> leg_ps_;
  Pool<Copy> copies_;
  std::uint64_t next_order_ = 0;
  Bytes bytes_carried_ = 0;
};

}  // namespace weft
