#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include <weft/switch/buffer_config.hpp>

namespace weft {

/// Counts the congested queues of each priority, as ABM and Reverie do. A queue of up to 20 KiB
/// counts as a fraction, in proportion to its length. A longer queue counts as one.
class CongestedQueues {
 public:
  CongestedQueues(PortId ports, const BufferConfig& config)
      : long_cells_(config.cells_in(Bytes{20} * 1024)), counted_(ports) {}

  bool is_long(Cells cells) const { return cells > long_cells_; }

  void set_length(PortId port, Lane priority, Cells cells) {
    const Cells counted = std::min(cells, long_cells_);
    sums_[priority] += counted - std::exchange(counted_[port][priority], counted);
  }

  /// Divides `cells` by the priority's number of congested queues, if that number is above one.
  Cells share_of(Cells cells, Lane priority) const {
    return scale(cells, long_cells_, std::max(sums_[priority], long_cells_));
  }

 private:
  using ByPriority = std::array<Cells, kEthernetPriorities>;

  Cells long_cells_;
  std::vector<ByPriority> counted_;
  ByPriority sums_{};
};

}  // namespace weft
