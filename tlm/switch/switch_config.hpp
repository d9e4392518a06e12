#pragma once

#include <optional>
#include <string>

#include <weft/switch/buffer_config.hpp>
#include <weft/switch/crossbar.hpp>
#include <weft/switch/ecn_marker.hpp>
#include <weft/switch/pipeline.hpp>
#include <weft/switch/reduction_config.hpp>
#include <weft/switch/router.hpp>
#include <weft/switch/watchdog.hpp>

namespace weft {

struct SwitchConfig {
  PipelineConfig pipeline;
  BufferConfig buffer;
  std::optional<CrossbarConfig> crossbar;
  std::optional<EcnConfig> ecn;
  RoutingConfig routing;
  std::optional<WatchdogConfig> watchdog;
  Picoseconds pause_response_ps = 0;
  /// What the ports of the product that is modelled add up to.
  std::optional<BitsPerSecond> capacity;
  ReductionConfig reduction;

  static SwitchConfig from(const Settings& settings);

  LinkEnd link_end() const;
};

}  // namespace weft
