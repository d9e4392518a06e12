#pragma once

#include <map>
#include <vector>

#include <weft/base/stopwatch.hpp>
#include <weft/switch/mmu.hpp>

namespace weft {

/// Times for how long each part of a divided memory has been dropping or pausing packets, so that
/// the bottleneck can name it.
class MemoryShortages {
 public:
  /// False for a memory of one piece, whose shortage the drops and pauses already tell.
  static bool is_divided(const BufferConfig& config);

  /// The configuration must outlive any report.
  MemoryShortages(const BufferConfig& config, const BufferPartition& ledger);

  /// A dropped packet counts for the time that it took on its link.
  void note_drop(const Mmu& mmu, const AdmissionRequest& request, DropCause cause,
                 Picoseconds wire_ps, Picoseconds now);
  void note_pause(const Mmu& mmu, const AdmissionRequest& request, Picoseconds now);
  void note_resume(const AdmissionRequest& request, Picoseconds now);

  void report(const BlockReport& report) const;

 private:
  struct Shortage {
    void advance(Picoseconds now);

    Stopwatch time;
    Picoseconds lasts_until_ps = 0;  ///< if no input is paused
    int pauses = 0;
  };

  /// Null if it is the pool of a memory that has no other.
  const Resource* lacked_by(const Mmu& mmu, const AdmissionRequest& request, bool at_egress) const;

  const BufferConfig& config_;
  BufferPartition::PoolOfPriority egress_pool_;
  const Resource* unpooled_;
  std::map<const Resource*, Shortage> shortages_;
  std::map<std::pair<PortId, Lane>, Shortage*> pauses_;  ///< by ingress
};

}  // namespace weft
