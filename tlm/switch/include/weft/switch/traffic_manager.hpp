#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <weft/base/pluggable.hpp>
#include <weft/link/device_snapshot.hpp>
#include <weft/sim/timer.hpp>
#include <weft/switch/dynamic_thresholds.hpp>
#include <weft/switch/lfsr.hpp>
#include <weft/switch/output_queues.hpp>
#include <weft/switch/trim_config.hpp>

namespace weft {

class MemoryShortages;
class Switch;
class SwitchShell;

/// Identifies the cells, and any credits, that a packet holds in a switch, so that they can be
/// freed later.
struct BufferClaim {
  static BufferClaim of(const Descriptor& descriptor) {
    return {descriptor.ingress,      descriptor.egress,      descriptor.packet.frame_bytes,
            descriptor.ingress_lane, descriptor.egress_lane, descriptor.reserve};
  }

  PortId ingress = 0;
  PortId egress = 0;
  std::uint16_t frame_bytes = 0;
  Lane ingress_lane = 0;
  Lane egress_lane = 0;
  EgressReserve reserve = EgressReserve::kNone;
};

/// What a TrafficManager is constructed from. Everything but `ports` outlives the manager.
struct TrafficManagerContext {
  SwitchShell& shell;
  const std::vector<PortConfig>& ports;  ///< valid only during the constructor
  std::uint64_t seed;
};

/// Owns a switch's packet memory and its queues.
///
/// This base class accounts for the memory and holds the output queues. A derived class decides how
/// a packet reaches its output queue, and when its memory is freed.
class TrafficManager : public Block {
 public:
  ~TrafficManager() override;

  // The switch calls these members.

  /// Allocates memory for a routed packet. Returns false if the packet has been dropped.
  bool admit(Slot slot, Picoseconds now);
  /// Admits a further copy of a multicast packet that is already stored, and returns false if the
  /// copy has been dropped. A copy takes no cells. The packet's cells are freed once all its copies
  /// have been released.
  bool admit_copy(Slot slot, Picoseconds now);
  /// True if the output queues have Ultra Ethernet's length limits.
  bool has_queue_limits() const { return !queue_limits_.empty(); }
  /// Applies the queue limits to a packet that has left the pipeline. A lossy packet that does not
  /// fit is trimmed or dropped. Returns false if it has been dropped. Call this only if
  /// `has_queue_limits`.
  bool keep_to_limit(Slot slot, Picoseconds now);
  /// Adds a packet that has left the pipeline to the length of its output queue. A call of
  /// `enqueue` must follow.
  void count_queued(Slot slot);
  /// Removes a packet from an output queue. A call of `on_transmit` or `on_discard` must follow.
  Slot dequeue(PortId egress, Lane lane, QueueEnd end = QueueEnd::kHead);
  /// Drops the packet at one end of an output queue.
  [[gnu::noinline]] void discard(PortId egress, Lane lane, QueueEnd end, DropCause cause,
                                 Picoseconds now);
  /// Frees a packet's cells, and any credits. Call it exactly once for each admitted packet.
  void release(const BufferClaim& claim, Picoseconds now);

  /// Handles a kPolicyDue event, at which a slice's policy has asked to expel packets.
  void on_policy_due(std::size_t slice, Picoseconds now) { expel(slices_[slice], now); }

  // A derived class implements these members.

  /// Takes a packet that has left the pipeline. It must call `push_to_output`, now or later.
  virtual void enqueue(Slot slot, Picoseconds now) = 0;
  /// Replaces `enqueue` when nothing else happens in the switch at this instant.
  virtual void enqueue_alone(Slot slot, Picoseconds now) { enqueue(slot, now); }
  /// Called when a port starts to send a packet. The packet's tail leaves at `tail_ps`.
  virtual void on_transmit(const BufferClaim& claim, Picoseconds tail_ps) = 0;
  /// Called when a packet has been dropped from its output queue.
  virtual void on_discard(const BufferClaim& claim, Picoseconds now) = 0;
  /// Called at a port's kWake event, which Port::wake_at schedules.
  virtual void on_wake(PortId /*port*/, Picoseconds /*now*/) {}
  /// Called at a kManagerDue event, which the manager has scheduled with the shell's `schedule`.
  virtual void on_timer(PortId /*port*/, std::uint32_t /*argument*/, Picoseconds /*now*/) {}
  /// While this returns true at the end of an instant, the switch calls `advance` and then serves
  /// its ports again.
  virtual bool has_work() const { return false; }
  /// Does the work that `has_work` has announced.
  virtual void advance(Picoseconds /*now*/) {}
  /// Fills in each port's `awaited_outputs`.
  virtual void find_awaited_outputs(std::vector<PortSnapshot>& ports) const;

  // Any block may call these members.

  const OutputQueues& queues() const { return queues_; }
  Bytes queue_bytes(PortId egress, Lane lane) const {
    return bytes_in(queues_.cells(egress, lane), cell_bytes_);
  }
  /// Returns the MMU of a slice. Null if there is no such slice, as on InfiniBand.
  const Mmu* mmu(std::size_t slice = 0) const {
    return slice < slices_.size() ? &slices_[slice].mmu : nullptr;
  }
  /// Gives access to a slice's policy, which can be replaced or wrapped during elaboration.
  Pluggable<BufferPolicy, DynamicThresholds>& policy(std::size_t slice = 0) {
    return slices_.at(slice).policy;
  }
  Bytes held_bytes() const { return bytes_in(cells_held_, cell_bytes_); }
  BufferSnapshot buffer_snapshot() const;
  /// Adds the occupancy of one port and lane to a snapshot.
  void add_to(LaneSnapshot& snapshot, PortId id, Lane lane) const;
  /// Adds the memory's state to a snapshot, and its metrics to the report.
  void add_to(DeviceSnapshot& snapshot, const BlockReport& report) const;

 protected:
  explicit TrafficManager(const TrafficManagerContext& context);

  SwitchShell& shell() const { return shell_; }
  /// Puts a packet in its output queue, and activates the output.
  void push_to_output(Slot slot);

 private:
  friend struct Prefetcher<Switch>;
  friend struct ReleasedMembers<Switch>;

  struct Slice {
    Pluggable<BufferPolicy, DynamicThresholds> policy;
    Mmu mmu;
    Timer policy_timer{};
  };

  struct Ingress {
    Slice* slice = nullptr;
    /// The lanes that use the shared pool. The other lanes use credits, and have private buffers.
    LaneMask pooled_lanes = 0;

    /// The output whose long queue this port's packets join most often. It is found by a running
    /// majority vote, weighted by the queue's length.
    PortId blamed_output = 0;
    Cells blame_margin = 0;
  };

  Slice& slice_of(PortId ingress) const { return *ingresses_[ingress].slice; }
  /// `frame_bytes` must not be 0.
  Cells cells_in(std::uint32_t frame_bytes) const { return (frame_bytes - 1) / cell_bytes_ + 1; }
  AdmissionRequest request_for(const BufferClaim& claim) const {
    return {claim.ingress, claim.egress, claim.ingress_lane, cells_in(claim.frame_bytes),
            claim.egress_lane};
  }

  [[gnu::noinline]] bool admit_by_class(Slot slot, Picoseconds now);
  bool passes_class(Slot slot, Picoseconds now);
  bool admit_to_reserve(Descriptor& descriptor, EgressReserve reserve);
  bool admit_to_pool(Slot slot, Picoseconds now);
  [[gnu::noinline]] bool admit_by_policy(Slot slot, Picoseconds now);
  [[gnu::noinline]] bool pause_or_drop(Slot slot, Mmu::Outcome outcome, Picoseconds now);
  Admission consult_policy(Slot slot, Picoseconds now);
  void check_queue_of(const Admission& answer) const;
  bool evict(Slice& slice, const Admission& answer, Picoseconds now);
  void expel(Slice& slice, Picoseconds now);

  [[gnu::noinline]] bool trim_or_drop(Slot slot, Picoseconds now);
  bool may_trim(const Descriptor& descriptor) const;
  void trim(Descriptor& descriptor);
  void trim_evicted(Slot slot, Picoseconds now);

  void blame(PortId ingress, PortId egress, Cells queued);

  void drop_dequeued(Slot slot, DropCause cause, Picoseconds now);
  [[gnu::noinline]] void release_copy(BufferClaim claim, Picoseconds now);
  [[gnu::noinline]] void resume(AdmissionRequest released, Picoseconds now);

  SwitchShell& shell_;
  PacketPool& pool_;
  std::uint32_t cell_bytes_;
  LaneMask lanes_used_ = 0;
  bool has_class_rules_ = false;
  Cells cells_held_ = 0;
  Cells peak_cells_ = 0;
  Cells long_queue_cells_;
  std::vector<Ingress> ingresses_;
  OutputQueues queues_;
  std::vector<Slice> slices_;  ///< none on InfiniBand
  Lfsr wred_lfsr_;
  std::unique_ptr<MemoryShortages> shortages_;    ///< null if the memory is undivided
  std::vector<TrimConfig::Limits> queue_limits_;  ///< by port; empty if there are none
  bool may_evict_ = true;
};

/// The properties that a traffic manager declares when it registers.
struct TrafficManagerTraits {
  /// Packets wait before a crossbar. The `switch.crossbar` keys then apply, and no packet can be
  /// evicted.
  bool has_crossbar = false;
  /// The manager supports links that carry flits, on which a tail can be late. See FlitSender.
  bool takes_flits = false;
};

/// The factory of a traffic manager.
using TrafficManagerScheme = Scheme<TrafficManager, TrafficManagerContext>;
/// The registry of traffic managers, whose names are the values of `switch.architecture`.
using TrafficManagers = Registry<TrafficManagerScheme(const Settings&), TrafficManagerTraits>;

/// The metric `buffer.peak_bytes`. Another model of a whole switch reports it too.
extern const Counter kBufferPeakCounter;
/// The metric `headroom.peak_bytes`. Another model of a whole switch reports it too.
extern const Counter kHeadroomPeakCounter;

}  // namespace weft
