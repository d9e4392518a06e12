#pragma once

// Converts frames to bytes, with real checksums, and back. A frame's bytes start after any
// preamble, and end before its link CRC (Ethernet's FCS, or InfiniBand's VCRC or LPCRC). Adding and
// checking the link CRC is the MAC's job.

#include <cstddef>

#include <weft/wire/frame.hpp>
#include <weft/wire/framing.hpp>

namespace weft {

/// Converts a frame to bytes. An Ethernet frame is padded to 60 bytes.
Octets encode(const WireFrame& frame);

/// Encodes a UDP frame of a transport other than RoCEv2. A frame longer than `kept_bytes` is
/// truncated, as a switch trims it: the IP length then gives the new size, and the UDP length the
/// original size.
Octets encode_udp(const RoceHeaders& headers, std::uint16_t port, const Octets& datagram,
                  std::size_t kept_bytes);

/// The reason why some bytes are not a frame that a port accepts.
struct Malformed {
  const char* reason;  ///< such as "its IP checksum is wrong"
};

/// Converts bytes to a frame. Any input is safe. A wrong ICRC does not make a frame malformed,
/// because only a packet's destination checks the ICRC.
std::variant<WireFrame, Malformed> decode(Protocol protocol, const Octets& octets);

/// The size of the link CRC: 4 bytes on Ethernet, and 2 on InfiniBand.
std::size_t link_crc_bytes(Protocol protocol);
/// Computes a frame's link CRC and appends it.
void append_link_crc(Protocol protocol, Octets& octets);
/// Removes the link CRC, and returns whether it was correct.
bool strip_link_crc(Protocol protocol, Octets& octets);

/// The number of bytes up to the end of the base transport header. These "identifying bytes"
/// distinguish one packet from another. This function and those below are only for packets with no
/// global route header.
std::size_t identifying_bytes(const Framing& framing);

/// A mask, over the identifying bytes, of the bits that a forwarding device may change. On Ethernet
/// these are the MAC addresses, ECN, TTL and IP checksum. On InfiniBand only FECN may change.
Octets forwardable_bits(const Framing& framing);

/// Checks the IP checksum of an Ethernet frame. The frame must have at least its identifying bytes.
bool has_right_ip_checksum(const Octets& octets);

/// True if a packet has a congestion mark: ECN's CE, or InfiniBand's FECN. The frame must have at
/// least its identifying bytes.
bool is_marked(const Framing& framing, const Octets& octets);

}  // namespace weft
