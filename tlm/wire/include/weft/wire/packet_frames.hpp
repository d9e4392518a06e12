#pragma once

// Converts between the model's packets and real frames, and gives hosts their addresses.

#include <optional>

#include <weft/wire/frame.hpp>
#include <weft/wire/framing.hpp>

namespace weft {

/// Queue pairs 0 and 1 are reserved for management. A frame's queue pair number is therefore the
/// model's number plus this.
constexpr std::uint32_t kFirstQueuePair = 2;
/// The Q_Key of every datagram.
constexpr std::uint32_t kQueueKey = 0x1111'1111;

/// The MAC address of a node. The topology numbers its hosts first, so a host's node number is its
/// HostId.
MacAddress mac_of(std::uint32_t node);
/// The IPv4 address of a host. Hosts count up from 10.0.0.1, and multicast groups from 239.1.0.0. A
/// reduction engine has 10.255.255.254.
std::uint32_t ip_of(HostId host);
/// The InfiniBand local identifier (LID) of a host. Hosts count up from 1, and multicast groups
/// from 0xC000. A reduction engine has 0xBFFF.
std::uint16_t lid_of(HostId host);
/// The GID of a host. It has the default subnet prefix, and the LID in its low bits.
Gid gid_of(HostId host);
/// The remote key (R_Key) that gives access to all of a host's memory.
std::uint32_t remote_key_of(HostId host);

/// The Ethernet, IPv4 and UDP headers of a packet. The MAC addresses are those of the source and
/// destination hosts.
RoceHeaders roce_headers_of(const PacketHeaders& packet, const Framing& framing);

/// Makes the frame that a packet represents. With its link CRC, the frame is `packet.frame_bytes`
/// long, or Ethernet's minimum of 64 B. The MAC addresses are those of the source and destination
/// hosts. If the packet moves no real data, the payload is zeros.
RdmaFrame frame_of(const Packet& packet, const Framing& framing, Lane lane);

/// The data that a frame carries for its receiver's memory: its payload, or the word in an atomic's
/// reply.
Octets data_of(const RdmaFrame& frame);

/// Encodes a packet of a transport other than RoCEv2. `datagram` is everything after the UDP
/// header. A trimmed packet is truncated.
Octets encode_packet(const PacketHeaders& packet, const RoceHeaders& headers,
                     std::uint16_t udp_port, const Octets& datagram);

/// The reverse of `frame_of`: recovers a packet's headers from a frame. A frame with immediate data
/// is treated as the same frame without it.
///
/// Returns nothing if Weft does not support the opcode, or if an address belongs neither to one of
/// the `hosts` hosts nor to a reduction engine or multicast group. It also returns nothing for a
/// payload above the MTU, a management queue pair or a reserved syndrome.
///
/// A frame does not carry `sent_ps`, a data packet's `group`, InfiniBand's `entropy` or a CNP's
/// `transport_word`. Nor does it carry `lane_step`, which on RoCEv2 is added to the priority. An
/// acknowledgement or NAK is taken to answer the packet with its own PSN, and its `group` holds
/// part of its MSN. The P_Key is not in PacketHeaders, so it is not returned.
std::optional<PacketHeaders> headers_of(const RdmaFrame& frame, const Framing& framing,
                                        HostId hosts);

}  // namespace weft
