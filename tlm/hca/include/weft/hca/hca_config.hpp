#pragma once

#include <weft/hca/dma_engine.hpp>
#include <weft/hca/host_subnets.hpp>
#include <weft/link/link_config.hpp>
#include <weft/transport/congestion_control.hpp>
#include <weft/transport/reliability_config.hpp>
#include <weft/transport/transport.hpp>

namespace weft {

class PkeyTables;

/// All the settings of one adapter, read from the `hca` keys and checked.
struct HcaConfig {
  ReliabilityConfig reliability;
  CongestionScheme congestion;
  TransportScheme transport;
  TransportTraits transport_traits;
  DmaConfig dma;
  Bytes receive_buffer_bytes = 0;  ///< per lane
  Bytes credit_block_bytes = 1;
  Picoseconds send_latency_ps = 0;
  Picoseconds receive_latency_ps = 0;
  Picoseconds pause_response_ps = 0;
  Picoseconds jitter_ps = 0;
  /// If true, `pause_response_ps` is valid only at `link.rate`, and is recomputed for other rates.
  bool pause_response_follows_rate = false;
  std::string preset{};
  /// The maximum link rate of the product that is modelled.
  std::optional<BitsPerSecond> max_link_rate{};
  FlowControlTiming flow_control{};
  /// True if `hca.paths` gives all the packets of a connection the same entropy, and so one path.
  bool keeps_path = true;
  double slow_path_share = 1;     ///< see PathSelectorTraits
  double sprayed_link_share = 1;  ///< See CongestionTraits. It is 1 if `keeps_path` is true.
  std::shared_ptr<const PkeyTables> pkeys{};  ///< null if the fabric has none
  HostSubnets subnets{};

  static HcaConfig from(const Settings& settings, const LinkConfig& link);
  static HcaConfig from(const Settings& settings) {
    return from(settings, LinkConfig::from(settings));
  }

  /// Returns the delays and buffer of the adapter's end of a link that runs at `link.rate`.
  LinkEnd link_end() const {
    return LinkEnd{send_latency_ps, pause_response_ps, receive_buffer_bytes / credit_block_bytes,
                   receive_latency_ps, true}
        .slowed_to(flow_control);
  }

  LinkEnd link_end(BitsPerSecond rate) const;
};

}  // namespace weft
