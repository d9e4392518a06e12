#pragma once

#include <weft/transport/transport.hpp>

namespace weft {

/// Throws ValueError unless a message's size, operation and service type are compatible.
void check_shape(const Message& message, const Framing& framing);

/// Throws ValueError unless the transport can carry the message.
void check_transport(const Message& message, const TransportTraits& transport);

}  // namespace weft
