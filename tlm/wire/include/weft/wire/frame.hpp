#pragma once

// Frames as structures of header fields. frame_codec.hpp converts them to bytes and back, and
// packet_frames.hpp makes them from the model's packets.

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include <weft/wire/control_frames.hpp>

namespace weft {

/// The bytes of a frame, or of a part of one.
using Octets = std::vector<std::uint8_t>;
/// An Ethernet address, in the low 48 bits.
using MacAddress = std::uint64_t;

/// An IEEE 802.1Q tag.
struct VlanTag {
  std::uint8_t priority = 0;
  std::uint16_t id = 0;
};

/// The Ethernet, IPv4 and UDP headers of a RoCEv2 packet.
struct RoceHeaders {
  static constexpr std::uint8_t kCongestionExperienced = 0b11;

  MacAddress destination_mac = 0;
  MacAddress source_mac = 0;
  std::optional<VlanTag> vlan{};
  std::uint8_t dscp = 0;
  std::uint8_t ecn = 0;
  std::uint16_t identification = 0;
  std::uint8_t time_to_live = 64;
  std::uint32_t source_ip = 0;
  std::uint32_t destination_ip = 0;
  std::uint16_t source_port = 0;
};

/// InfiniBand's local route header.
struct LocalRouteHeader {
  Lane lane = 0;
  std::uint8_t service_level = 0;
  std::uint16_t destination_lid = 0;
  std::uint16_t source_lid = 0;
};

/// A global identifier (GID): the address of an InfiniBand port across subnets.
struct Gid {
  std::uint64_t subnet_prefix = 0;
  std::uint64_t interface_id = 0;
};

/// InfiniBand's global route header.
struct GlobalRouteHeader {
  std::uint8_t traffic_class = 0;
  std::uint32_t flow_label = 0;
  std::uint8_t hop_limit = 64;
  Gid source{};
  Gid destination{};
};

/// The RDMA extended transport header (RETH).
struct Reth {
  std::uint64_t address = 0;
  std::uint32_t key = 0;
  std::uint32_t length = 0;
};

/// The atomic extended transport header (AtomicETH), which an atomic request has.
struct AtomicEth {
  std::uint64_t address = 0;
  std::uint32_t key = 0;
  std::uint64_t swap_or_add = 0;
  std::uint64_t compare = 0;
};

/// The ACK extended transport header (AETH).
struct Aeth {
  std::uint8_t syndrome = 0;
  std::uint32_t message_number = 0;  ///< the message sequence number (MSN)
};

/// The datagram extended transport header (DETH).
struct Deth {
  std::uint32_t key = 0;
  std::uint32_t source_queue_pair = 0;
};

/// The base transport header (BTH), and the extended headers that its opcode requires.
struct TransportHeaders {
  std::uint8_t opcode = 0;
  Pkey partition_key = kDefaultPkey;
  bool fecn = false;
  bool becn = false;
  std::uint32_t queue_pair = 0;  ///< at the destination
  bool wants_ack = false;
  std::uint32_t sequence = 0;  ///< the packet sequence number (PSN)
  std::optional<Reth> reth{};
  std::optional<Aeth> aeth{};
  std::optional<Deth> deth{};
  std::optional<std::uint32_t> immediate{};
  std::optional<AtomicEth> atomic_eth{};
  std::optional<std::uint64_t> original_word{};  ///< the AtomicAckETH
};

/// A RoCEv2 or InfiniBand packet, including a congestion notification packet (CNP).
struct RdmaFrame {
  std::variant<RoceHeaders, LocalRouteHeader> network{};
  TransportHeaders transport{};
  Octets payload{};  ///< without its padding, and without a CNP's reserved bytes
  bool has_bad_icrc = false;
  std::optional<GlobalRouteHeader> global{};  ///< only after a local route header
};

/// A PFC frame.
struct MacControlFrame {
  MacAddress source_mac = 0;
  PauseFrame pause{};
};

/// Any frame on a link. CreditUpdate represents InfiniBand's flow-control packet.
using WireFrame = std::variant<RdmaFrame, MacControlFrame, CreditUpdate>;

}  // namespace weft
