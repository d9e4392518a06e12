#pragma once

#include <map>
#include <vector>

#include <weft/base/stopwatch.hpp>
#include <weft/switch/mmu.hpp>

namespace weft {

/// Measures how long each part of a divided memory has been dropping or pausing packets, so that
/// the bottleneck report can name that part.
class MemoryShortages {
 public:
  /// False for an undivided memory, where the drop and pause counters already show any shortage.
  static bool is_divided(const BufferConfig& config);

  /// The configuration must outlive any report.
  MemoryShortages(const BufferConfig& config, const BufferPartition& partition);

  /// Records a drop. The shortage is taken to last for the packet's time on its link, `wire_ps`.
  void note_drop(const Mmu& mmu, const AdmissionRequest& request, DropCause cause,
                 Picoseconds wire_ps, Picoseconds now);
  void note_pause(const Mmu& mmu, const AdmissionRequest& request, Picoseconds now);
  void note_resume(const AdmissionRequest& request, Picoseconds now);

  void report(const BlockReport& report) const;

 private:
  struct Shortage {
    void advance(Picoseconds now);

    Stopwatch time;
    Picoseconds lasts_until_ps = 0;  ///< when it ends, unless an input is still paused
    int pauses = 0;
  };

  /// Returns the resource that a packet lacked. Null if that is the only pool of the memory.
  const Resource* lacked_by(const Mmu& mmu, const AdmissionRequest& request, bool at_egress) const;

  const BufferConfig& config_;
  BufferPartition::PoolOfPriority egress_pool_;
  const Resource* unpooled_;
  std::map<const Resource*, Shortage> shortages_;
  std::map<std::pair<PortId, Lane>, Shortage*> pauses_;  ///< by ingress port and priority
};

}  // namespace weft
