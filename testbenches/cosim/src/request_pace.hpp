#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include <weft/base/clock.hpp>

namespace weft {

/// The frequency of a block's RTL (`own`), and the frequency that the model's timing assumes
/// (`nominal`).
struct BlockClocks {
  Hertz own;
  Hertz nominal;
};

/// Works out when, in the fabric's time, a block's RTL takes each request.
///
/// The model asks for all the answers of an instant at once. So the RTL's clock may run ahead of
/// the fabric's, and cannot be read as the time. One instance also stands for all the model's
/// copies of the block, so one request per nominal cycle causes no delay.
///
/// Two things do cause delay. One is the interval, from the edge that takes a request until the RTL
/// is ready again. The other is the cycles for which the RTL refuses a request outside an interval.
class RequestPace {
 public:
  explicit RequestPace(BlockClocks clocks) : clocks_(clocks), clock_(clocks.own) {}

  /// Notes that the RTL's clock is not ahead of the fabric's.
  void note_not_ahead() { is_not_ahead_ = true; }
  /// Notes that a request has waited one cycle. The cycle is not counted if the RTL's clock is
  /// ahead and in an interval, because in the fabric's time that interval may be over.
  void note_refusal() { refusals_ += is_not_ahead_ || !is_in_interval() ? 1 : 0; }

  /// Notes that this edge takes a request that was made at `asked_ps`. An interval starts.
  void note_taken(std::int64_t edge, Picoseconds asked_ps) {
    taken_ps_ = turn(asked_ps);
    taken_edge_ = edge;
    is_not_ahead_ = false;
  }
  bool is_in_interval() const { return taken_edge_.has_value(); }
  /// Notes that the RTL could take a request at this edge. The interval ends.
  void note_ready(std::int64_t edge) {
    if (!taken_edge_) return;
    const std::int64_t cycles = edge - *std::exchange(taken_edge_, std::nullopt);
    if (static_cast<double>(cycles) > ratio(clocks_.own, clocks_.nominal))
      free_ps_ = std::max(free_ps_, taken_ps_ + clock_.min_duration(cycles));
  }

  /// Returns the earliest time at which the RTL can take a request that was made at `asked_ps`,
  /// from what is known so far.
  Picoseconds turn(Picoseconds asked_ps) {
    const Picoseconds refused_ps = clock_.min_duration(std::exchange(refusals_, 0));
    return free_ps_ = std::max(free_ps_, std::max(asked_ps, taken_ps_) + refused_ps);
  }
  Picoseconds taken_ps() const { return taken_ps_; }

 private:
  BlockClocks clocks_;
  Clock clock_;
  std::optional<std::int64_t> taken_edge_;  ///< set until the interval ends
  Picoseconds taken_ps_ = 0;
  Picoseconds free_ps_ = 0;
  std::int64_t refusals_ = 0;
  bool is_not_ahead_ = true;
};

}  // namespace weft
