#pragma once

#include <unordered_map>

#include <weft/base/fifo.hpp>
#include <weft/network/flow.hpp>

namespace weft {

/// Counts the marked packets that one partition's hosts accept, for each queue pair. A flow's end
/// may be told up to a window late, so the times of the latest marks are kept.
class MarkCounter {
 public:
  explicit MarkCounter(Picoseconds window_ps) : window_ps_(window_ps) {}

  [[gnu::noinline]] void note(const PacketHeaders& packet, Picoseconds now);
  /// Those that came before a flow finished, and that no earlier flow has taken.
  std::int64_t take(const Flow& flow);
  /// All that are left on its queue pair.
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
