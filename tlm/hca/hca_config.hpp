#pragma once

#include <weft/hca/congestion_control.hpp>
#include <weft/link/credit_manager.hpp>
#include <weft/link/link_config.hpp>
#include <weft/transport/reliable.hpp>

namespace weft {

struct HcaConfig {
  ReliabilityConfig reliability;
  CongestionScheme congestion;
  Picoseconds pause_response_ps = 0;

  static HcaConfig from(const Settings& settings);

  /// The adapter empties its receive buffer at once, so it offers all the credits that it may.
  LinkEnd link_end() const { return {0, pause_response_ps, kMostCreditsAdvertised}; }
};

}  // namespace weft
