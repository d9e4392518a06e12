#pragma once

#include <weft/transport/transport.hpp>

namespace weft::uet {

struct WireOptions {
  bool has_credit_target = false;
  bool has_crc = false;
};

/// The sizes of Ultra Ethernet's headers, and an encoder for them.
TransportWire wire_of(const Framing& framing, const WireOptions& options);

}  // namespace weft::uet
