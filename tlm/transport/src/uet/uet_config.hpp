#pragma once

#include <weft/transport/path_selector.hpp>
#include <weft/transport/transport.hpp>

namespace weft::uet {

/// The settings of Ultra Ethernet Transport.
struct Config {
  CongestionScheme congestion;
  bool uses_credit = false;
  PathSelectorScheme paths;
  bool paths_avoid_losses = false;
  Priority control_priority = 0;
  /// If true, a sender infers losses from reordering and probes, instead of waiting for timeouts.
  bool infers_losses = false;
  Bytes grant_bytes = 0;

  /// Reads the settings. Throws InputError.
  static Config from(const Settings& settings);
};

/// The wire format that the settings give. Throws InputError.
TransportWire wire_in(const Settings& settings);

/// The state that one adapter's endpoints share.
struct Shared {
  TransportContext context;
  std::shared_ptr<const Config> config;
  Bytes packet_bytes;  ///< the size that a full packet counts as against a window
  std::int64_t nacks = 0;
  std::int64_t inferred_losses = 0;
  std::int64_t probes = 0;
};

/// Makes a packet with no data, addressed to a connection's peer, in the priority for control
/// packets.
inline Packet control_packet(const Shared& shared, const Connection& connection, Opcode opcode) {
  Packet packet = shared.context.framing.bare_packet(opcode);
  connection.address(packet);
  packet.priority = shared.config->control_priority;
  return packet;
}

}  // namespace weft::uet
