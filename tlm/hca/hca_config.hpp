#pragma once

#include <weft/hca/congestion_control.hpp>
#include <weft/hca/dma_engine.hpp>
#include <weft/link/link_config.hpp>
#include <weft/transport/reliability_config.hpp>

namespace weft {

struct HcaConfig {
  ReliabilityConfig reliability;
  CongestionScheme congestion;
  DmaConfig dma;
  Bytes receive_buffer_bytes = 0;  ///< for each lane
  Bytes credit_block_bytes = 1;
  Picoseconds send_latency_ps = 0;
  Picoseconds receive_latency_ps = 0;
  Picoseconds pause_response_ps = 0;
  /// Receives that a scenario's host keeps posted on each queue pair, and its time to replace one.
  std::optional<std::int64_t> receive_queue_depth{};
  Picoseconds repost_delay_ps = 0;

  static HcaConfig from(const Settings& settings);

  LinkEnd link_end() const {
    return {send_latency_ps, pause_response_ps, receive_buffer_bytes / credit_block_bytes,
            receive_latency_ps, true};
  }
};

}  // namespace weft
