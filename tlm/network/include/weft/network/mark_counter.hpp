#pragma once

#include <unordered_map>

#include <weft/base/fifo.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// Counts, for each queue pair, the ECN-marked packets that the hosts of one partition accept. The
/// end of a flow may be reported up to one window late, so the times of the latest marks are kept.
class MarkCounter {
 public:
  explicit MarkCounter(Picoseconds window_ps) : window_ps_(window_ps) {}

  /// Counts a marked packet.
  [[gnu::noinline]] void note(const PacketHeaders& packet, Picoseconds now);
  /// Removes and returns the marks that arrived before a flow finished, and that no earlier flow
  /// has taken.
  std::int64_t take(const Flow& flow);
  /// The number of marks that are left on a flow's queue pair.
  std::int64_t left_for(const Flow& flow) const;

 private:
  struct Marks {
    std::int64_t older = 0;
    Fifo<Picoseconds> latest_ps;
  };

  Picoseconds window_ps_;
  std::unordered_map<std::uint64_t, Marks> marks_;  ///< by QueuePairEnd::key
};

}  // namespace weft
