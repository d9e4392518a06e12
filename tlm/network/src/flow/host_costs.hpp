#pragma once

#include <weft/hca/dma_engine.hpp>

namespace weft {

/// What an adapter's host side takes for each packet and message of a long run of them.
struct HostCosts {
  /// Runs the adapter's own model of PCIe on a few hundred packets.
  HostCosts(const DmaConfig& dma, Bytes packet_bytes);

  // For each byte of payload.
  double fetch_ps = 0;
  double store_ps = 0;
  double request_ps = 0;  ///< what a fetch takes from the stores, which go the same way
  // For each message.
  double post_ps = 0;
  double take_in_ps = 0;
};

/// What two hosts add to a message's time until it has landed.
Picoseconds landing_delay_ps(const Message& message, const DmaConfig& poster, const DmaConfig& far);

}  // namespace weft
