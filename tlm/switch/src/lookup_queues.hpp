#pragma once

#include <vector>

#include <weft/base/fifo.hpp>
#include <weft/sim/timer.hpp>
#include <weft/switch/buffer_partition.hpp>
#include <weft/switch/switch_shell.hpp>

namespace weft {

/// The queue in which each port's packets wait for their pipeline, before they take any memory. A
/// pipeline serves its ports round robin, and each at most once a cycle.
///
/// A full queue drops a lossy packet. A lossless one goes to the queue's headroom, and pauses all
/// of the port's lossless priorities. One that has credits already has a buffer, and takes no room.
class LookupQueues {
 public:
  /// The shell and its pipeline must outlive the queues.
  LookupQueues(SwitchShell& shell, Pipeline& pipeline, const BufferPartition& ledger);

  /// Starts the lookup of a packet that has no rival at this instant, if it need not wait.
  bool starts_at_once(PortId port, Picoseconds now);
  /// Returns false if there is no room, and the caller must drop the packet.
  bool push(Slot slot, Picoseconds now);
  /// A kLookupDue event.
  void on_timer(PipelineId pipeline, Picoseconds now);
  bool has_due() const { return !newcomers_.empty() || !due_.empty(); }
  /// The packets whose lookups start at the edge at or after `now`. To be called once an instant's
  /// events have been handled.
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
  // Of this instant.
  std::vector<PortId> newcomers_;
  std::vector<PipelineId> due_;
  std::vector<Slot> taken_;
  std::size_t rotation_ = 0;
};

}  // namespace weft
