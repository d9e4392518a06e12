#pragma once

#include <weft/link/credit_flow_control.hpp>

namespace weft {

template <>
struct Prefetcher<Port> {
  /// Calls `fetch(first, bytes)` for the state that every packet uses.
  template <class Fetch>
  static void fetch_state(const Port& port, Fetch fetch) {
    fetch(&port, reinterpret_cast<const char*>(&port.counters_.waiting) -
                     reinterpret_cast<const char*>(&port));
  }

  /// Fetches the blocks to which that state points.
  template <class Fetch>
  static void fetch_blocks(const Port& port, Fetch fetch) {
    if (port.is_metered() || port.frames_due_ != 0) fetch(&*port.flow_control_, kFlowControlBytes);
    if (port.tx_scheduler_) fetch(port.tx_scheduler_.get(), kCacheLineBytes);
    if (!port.has_fast_path_) fetch(port.peer_, kCacheLineBytes);
  }

  /// Enough for the credits of the first few lanes.
  static constexpr std::size_t kFlowControlBytes = 96;
};

}  // namespace weft
