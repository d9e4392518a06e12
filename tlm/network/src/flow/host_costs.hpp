#pragma once

#include <weft/hca/dma_engine.hpp>

namespace weft {

/// The time that an adapter's host side takes per byte and per message, in a long steady run of
/// packets.
struct HostCosts {
  /// Measures the costs by running the adapter's own PCIe model on a few hundred packets.
  HostCosts(const DmaConfig& dma, Bytes packet_bytes);

  // These are per byte of payload.
  double fetch_ps = 0;
  double store_ps = 0;
  /// The time that read requests take from the stores. Both travel towards the host.
  double request_ps = 0;
  // These are per message.
  double post_ps = 0;
  double take_in_ps = 0;
};

/// The latency that the two hosts add to a message, until its payload is in the receiver's memory.
Picoseconds landing_delay_ps(const Message& message, const DmaConfig& poster, const DmaConfig& far);

}  // namespace weft
