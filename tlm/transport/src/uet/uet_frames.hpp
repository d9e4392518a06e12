#pragma once

#include <weft/transport/transport.hpp>

namespace weft::uet {

struct WireOptions {
  bool has_credit_target = false;
  bool has_crc = false;
};

/// The sizes and the bytes of Ultra Ethernet's headers.
TransportWire wire_of(const Framing& framing, const WireOptions& options);

}  // namespace weft::uet
