#pragma once

// Scenarios that the tests of Ultra Ethernet share.

#include "chip/chip.hpp"

namespace weft {

/// Two adapters back to back. A full packet takes 1 us, and so does the cable.
inline const std::string kSlowPair = R"(
  fabric = { protocol = "ultra_ethernet", topology = "direct" }
  link = { rate = "33.776Gbps", delay = "1us" }
)";

/// Four leaves of four hosts, and four spines.
inline const std::string kFourSpines = R"(
  fabric = { protocol = "ultra_ethernet", topology = "leaf_spine", leaves = 4, hosts_per_leaf = 4, spines = 4 }
  link = { rate = "100Gbps", delay = "500ns" }
)";

/// Sixteen senders and a receiver on one switch.
inline const std::string kSixteenToOne = R"(
  fabric = { protocol = "ultra_ethernet", hosts = 17 }
  link = { rate = "100Gbps", delay = "1us" }
  traffic.t = { pattern = "incast", size = "1MiB" }
)";

/// A write's headers: Ethernet 18 B, IP 20, UDP 8, packet delivery 12, semantics 44 and a CRC of 4.
/// The preamble and gap add 20 B on the wire.
constexpr double kWriteHeaderBytes = 106;
constexpr double kGapBytes = 20;
constexpr double kPayloadShare = 4096 / (4096 + kWriteHeaderBytes + kGapBytes);

/// The minimum time in which the receiver's link in kSixteenToOne can carry all the data.
constexpr double kSixteenToOneNs = 16 * 1048576.0 * 8 / (100 * kPayloadShare);

inline std::string one_flow(int source, int destination, const std::string& size) {
  return fmt::format(
      "traffic.t = {{ pattern = 'flows', flows = [{{ src = {}, dst = {}, size = '{}' }}] }}\n",
      source, destination, size);
}

}  // namespace weft
