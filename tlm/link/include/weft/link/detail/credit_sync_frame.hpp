#pragma once

#include <weft/wire/frame.hpp>

namespace weft {

/// Encodes, for captures, the frame that carries a lane's total of consumed credits, without its
/// FCS. The layout is Weft's own, under IEEE's experimental EtherType 0x88B5: one byte for the
/// lane, and three for the total.
Octets credit_sync_frame(MacAddress source, const CreditTotal& consumed);

}  // namespace weft
