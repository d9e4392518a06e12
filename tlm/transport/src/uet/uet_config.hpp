#pragma once

#include <weft/transport/path_selector.hpp>
#include <weft/transport/transport.hpp>

namespace weft::uet {

struct Config {
  CongestionScheme congestion;
  bool uses_credit = false;
  PathSelectorScheme paths;
  bool paths_avoid_losses = false;
  Priority control_priority = 0;
  /// It infers losses from reordering and probes, and does not leave them all to timeouts.
  bool infers_losses = false;
  Bytes grant_bytes = 0;

  /// Throws InputError.
  static Config from(const Settings& settings);
};

/// Throws InputError.
TransportWire wire_in(const Settings& settings);

/// What one adapter's endpoints share.
struct Shared {
  TransportContext context;
  std::shared_ptr<const Config> config;
  Bytes packet_bytes;  ///< what a full one counts for against a window
  std::int64_t nacks = 0;
  std::int64_t inferred_losses = 0;
  std::int64_t probes = 0;
};

/// A packet with no data for a connection's peer, in the priority of control packets.
inline Packet control_packet(const Shared& shared, const Connection& connection, Opcode opcode) {
  Packet packet = shared.context.framing.bare_packet(opcode);
  connection.address(packet);
  packet.priority = shared.config->control_priority;
  return packet;
}

}  // namespace weft::uet
