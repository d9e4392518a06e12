#pragma once

#include <optional>
#include <string>

#include <weft/switch/buffer_config.hpp>
#include <weft/switch/crossbar.hpp>
#include <weft/switch/ecn_marker.hpp>
#include <weft/switch/pipeline.hpp>

namespace weft {

struct SwitchConfig {
  PipelineConfig pipeline;
  BufferConfig buffer;
  std::optional<CrossbarConfig> crossbar;
  std::optional<EcnConfig> ecn;
  std::string routing_policy;
  Picoseconds pause_response_ps = 0;
  /// What the ports of the product that is modelled add up to.
  std::optional<BitsPerSecond> capacity;

  static SwitchConfig from(const Settings& settings);

  LinkEnd link_end() const;
};

}  // namespace weft
