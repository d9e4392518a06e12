#pragma once

#include <weft/wire/framing.hpp>

namespace weft {

/// Throws ValueError unless a message's size, operation and transport go together.
void check_shape(const Message& message, const Framing& framing);

}  // namespace weft
