#pragma once

#include <optional>
#include <string>

#include <weft/switch/buffer_config.hpp>
#include <weft/switch/crossbar.hpp>
#include <weft/switch/ecn_marker.hpp>
#include <weft/switch/pipeline.hpp>
#include <weft/switch/reduction_config.hpp>
#include <weft/switch/router.hpp>
#include <weft/switch/switch_agent.hpp>
#include <weft/switch/traffic_manager.hpp>
#include <weft/switch/watchdog.hpp>

namespace weft {

class PkeyTables;

/// All the settings of one switch, read from the `switch` keys and checked.
struct SwitchConfig {
  PipelineConfig pipeline;
  BufferConfig buffer;
  std::optional<CrossbarConfig> crossbar;
  std::optional<EcnConfig> ecn;
  RoutingConfig routing;
  std::optional<WatchdogConfig> watchdog;
  Picoseconds pause_response_ps = 0;
  /// The total port rate of the product that is modelled.
  std::optional<BitsPerSecond> capacity;
  ReductionConfig reduction;
  /// If true, `pause_response_ps` is valid only at `link.rate`, and is recomputed for other rates.
  bool pause_response_follows_rate = false;
  std::string preset{};
  /// True if the preset is a product that is not known to have a reduction engine, and the scenario
  /// does not describe one either. Only warnings use this.
  bool has_hypothetical_engine = false;
  Bytes wait_tick_bytes = 4;  ///< the unit of the PortXmitWait counter

  TrafficManagerScheme traffic_manager{};
  AgentScheme agent{};
  AgentTraits agent_traits{};
  Bytes credit_block_bytes = 1;
  /// The scheduling settings of each port. Empty if every port uses those of the link.
  ByPort<QosConfig> qos{};
  FlowControlTiming flow_control{};
  std::optional<TrimConfig> trim{};
  std::shared_ptr<const PkeyTables> pkeys{};  ///< null unless the switch enforces P_Keys

  static SwitchConfig from(const Settings& settings, const LinkConfig& link);
  static SwitchConfig from(const Settings& settings) {
    return from(settings, LinkConfig::from(settings));
  }

  /// Returns the names of the switch's blocks, for the SystemC hierarchy.
  std::vector<const char*> block_names() const;

  /// Returns the delays and buffer of the switch's end of a link that runs at `link.rate`.
  LinkEnd link_end() const;
  LinkEnd link_end(BitsPerSecond rate) const;
};

}  // namespace weft
