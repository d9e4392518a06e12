#pragma once

#include <weft/wire/frame.hpp>

namespace weft {

/// For captures: the frame that has a lane's consumed credits, without its FCS. The layout is
/// Weft's own, under IEEE's experimental EtherType 0x88B5: a byte for the lane, and three for the
/// total.
Octets credit_sync_frame(MacAddress source, const CreditTotal& consumed);

}  // namespace weft
