#pragma once

#include <vector>

#include <weft/base/fifo.hpp>
#include <weft/sim/timer.hpp>
#include <weft/switch/buffer_partition.hpp>
#include <weft/switch/switch_shell.hpp>

namespace weft {

/// The queues in which each port's packets wait for their pipeline, before they take any buffer
/// memory. A pipeline serves its ports round robin, and serves each port at most once per cycle.
///
/// A full queue drops a lossy packet. A lossless packet goes into the queue's headroom, and pauses
/// all the lossless priorities of the port. A packet that uses credits already has a buffer, and
/// takes no room here.
class LookupQueues {
 public:
  /// The shell and its pipeline must outlive the queues.
  LookupQueues(SwitchShell& shell, Pipeline& pipeline, const BufferPartition& partition);

  /// A fast path for the only packet to arrive at this instant. If the packet need not wait, this
  /// starts its lookup and returns true.
  bool starts_at_once(PortId port, Picoseconds now);
  /// Queues a packet. Returns false if there is no room, in which case the caller must drop it.
  bool push(Slot slot, Picoseconds now);
  /// Handles a kLookupDue event.
  void on_timer(PipelineId pipeline, Picoseconds now);
  bool has_due() const { return !newly_waiting_.empty() || !due_.empty(); }
  /// Removes and returns the packets whose lookups start at the first edge at or after `now`. Call
  /// it after all the events of an instant have been handled.
  const std::vector<Slot>& take_due(Picoseconds now);

 private:
  friend struct Prefetcher<Switch>;

  struct PortQueue {
    SlotQueue packets;
    Bytes bytes = 0;
    Bytes lossless_bytes = 0;
    Bytes headroom_bytes = 0;
    Cycles last_lookup = -1;
    LaneMask pausable = 0;
    LaneMask credited = 0;
    bool is_pausing = false;
  };

  struct PipelineQueue {
    Fifo<PortId> waiting;
    Timer timer;
    bool is_due = false;
  };

  void make_due(PipelineId pipeline);
  void serve(PipelineId pipeline, Picoseconds now);
  Slot pop(PortId port, Picoseconds now);

  SwitchShell& shell_;
  Pipeline& pipeline_;
  Clock clock_;
  Bytes fifo_bytes_;
  std::vector<PortQueue> ports_;
  std::vector<PipelineQueue> pipelines_;
  // The work of the current instant.
  std::vector<PortId> newly_waiting_;
  std::vector<PipelineId> due_;
  std::vector<Slot> taken_;
  std::size_t rotation_ = 0;
};

}  // namespace weft
