#pragma once

// Each CRC here goes on the wire with its low byte first.

#include <cstddef>
#include <cstdint>

#include <weft/wire/framing.hpp>

namespace weft {

/// The Internet checksum of an IPv4 header. It is zero if the header's checksum field is correct.
std::uint16_t ip_checksum(const std::uint8_t* header);

/// The invariant CRC (ICRC) of a packet. The bytes run from the IP header or the local route header
/// up to the ICRC, and must include the whole base transport header.
std::uint32_t invariant_crc(Protocol protocol, const std::uint8_t* packet, std::size_t bytes);

/// Ethernet's FCS, or InfiniBand's VCRC. InfiniBand's LPCRC is computed in the same way.
std::uint32_t link_crc(Protocol protocol, const std::uint8_t* frame, std::size_t bytes);

}  // namespace weft
