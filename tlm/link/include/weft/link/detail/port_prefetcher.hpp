#pragma once

#include <weft/link/credit_flow_control.hpp>

namespace weft {

template <>
struct Prefetcher<Port> {
  static void fetch_state(const Port& port) {
    prefetch_all(reinterpret_cast<const char*>(&port),
                 reinterpret_cast<const char*>(&port.counters_.waiting) -
                     reinterpret_cast<const char*>(&port));
  }

  /// Follows pointers in that state.
  static void fetch_peer_and_credits(const Port& port) {
    prefetch(port.peer_);
    prefetch<2>(port.is_metered() || port.frames_due_ != 0
                    ? static_cast<const void*>(&*port.flow_control_)
                    : &port);
  }
};

}  // namespace weft
