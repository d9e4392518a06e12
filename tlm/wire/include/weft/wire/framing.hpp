#pragma once

#include <optional>
#include <string>

#include <weft/base/parameter.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

class Settings;

/// The frame format of a link.
///
/// Ultra Ethernet uses Ethernet, IPv4 and UDP as RoCEv2 does, so links and switches treat both as
/// kRoce. Omni-Path is modelled with InfiniBand's lanes, credits and headers, so both are
/// kInfiniband, and `Framing::flits` describes the differences.
enum class Protocol : std::uint8_t { kRoce, kInfiniband };

/// The frame format that `fabric.protocol` selects.
Protocol read_protocol(const Settings& settings);
/// The protocol's name as error messages write it, such as "Omni-Path".
std::string protocol_title(const Settings& settings);

/// A condition for keys that apply only to RoCEv2 or Ultra Ethernet.
Condition fabric_is_ethernet();
/// A condition for keys that apply only to Ultra Ethernet.
Condition fabric_is_ultra_ethernet();
/// A condition for keys that apply only to InfiniBand.
Condition fabric_is_infiniband();
/// A condition for keys that apply only to Omni-Path.
Condition fabric_is_omni_path();
/// A condition for keys that apply to every protocol but Omni-Path.
Condition fabric_is_not_omni_path();
/// A condition for keys that apply only to InfiniBand or Omni-Path.
Condition fabric_has_virtual_lanes();

/// Omni-Path divides packets into flits (flow control digits) of this size.
constexpr Bytes kFlitBytes = 8;
/// The data in one of Omni-Path's link transfer packets, which may hold flits of several packets.
constexpr Bytes kTransferPacketBytes = 16 * kFlitBytes;

/// How an Omni-Path link carries flits. Sixteen flits of 65 bits and a CRC make one link transfer
/// packet.
struct FlitFormat {
  static constexpr int kUsualBits = 16 * 65 + 16;

  int transfer_packet_bits = kUsualBits;
  bool has_credit_bits = true;  ///< if false, a credit update takes a flit

  /// Reads the format. Returns nothing unless the fabric is Omni-Path.
  static std::optional<FlitFormat> from(const Settings& settings);

  /// The rate available to packets under this format, on a link that has `rate` under the usual
  /// format.
  BitsPerSecond data_rate(BitsPerSecond rate) const {
    return scale(rate, kUsualBits, transfer_packet_bits);
  }
};

/// For a transport over Ethernet: how many bytes each kind of packet has after the UDP header, not
/// counting its payload.
struct HeaderSizes {
  using ByOpcode = std::array<std::uint8_t, kOpcodeTraits.size()>;

  ByOpcode usual{};
  ByOpcode idempotent{};
};

constexpr Bytes kMinEthernetFrameBytes = 64;
/// The size of InfiniBand's global route header (GRH). A packet has one if it leaves its subnet or
/// is a multicast.
constexpr Bytes kGlobalHeaderBytes = 40;

/// How many bytes packets take, in buffers and on the wire. One Framing applies to a whole fabric.
struct Framing {
  Protocol protocol = Protocol::kRoce;
  Bytes mtu_bytes = 4096;
  /// If set, replaces all of every packet's non-payload bytes, for comparison with another
  /// simulator.
  std::optional<Bytes> overhead_bytes{};
  /// If set, replaces the size of RDMA's transport headers and ICRC, for a transport with different
  /// headers.
  std::optional<Bytes> transport_header_bytes{};
  /// On RoCEv2: the ID in every packet's 802.1Q tag, if packets have one.
  std::optional<std::uint16_t> vlan{};
  /// If set, used instead of `transport_header_bytes`, for headers whose size depends on the kind
  /// of packet.
  std::optional<HeaderSizes> header_sizes{};
  /// The space in every packet for the switches' in-band telemetry.
  std::uint8_t telemetry_bytes = 0;
  /// Set if links carry packets as flits. A packet can then be interrupted between two flits.
  std::optional<FlitFormat> flits{};
  /// True if some packets have a global route header. The largest frame then includes one.
  bool has_global_packets = false;
  /// The size of a global route header that every packet has. It is 0 except in the result of
  /// `global`.
  std::uint8_t global_bytes = 0;

  static Framing from(const Settings& settings);

  /// The framing of the packets that have a global route header. It equals this framing on
  /// Ethernet, which has no such header, and when `overhead_bytes` replaces all headers.
  Framing global() const;
  /// The bytes that a global route header would add to a packet of this framing.
  Bytes global_header_bytes() const {
    return is_infiniband() && !overhead_bytes && global_bytes == 0 ? kGlobalHeaderBytes : Bytes{0};
  }
  /// True if a packet has a global route header, which is deduced from the packet's size.
  bool has_global_header(const PacketHeaders& packet) const;
  /// Adds a global route header to a packet's size, unless the packet already has one.
  void add_global_header(PacketHeaders& packet) const;

  /// The size of a frame: its headers, payload, padding and checksums.
  Bytes frame_bytes(Opcode opcode, Bytes payload_bytes = 0) const;
  Bytes frame_bytes(Opcode opcode, Bytes payload_bytes, DeliveryMode mode) const;
  Bytes atomic_request_bytes() const;
  /// True if a packet's size matches its opcode and payload, with or without a global route header.
  /// A trimmed packet always fits.
  bool fits(const PacketHeaders& packet) const;

  /// The preamble and inter-frame gap, which take time on the wire but no memory.
  Bytes gap_bytes() const { return protocol == Protocol::kRoce && !overhead_bytes ? 20 : 0; }

  bool is_infiniband() const { return protocol == Protocol::kInfiniband; }

  /// The size of a credit update: InfiniBand's flow-control packet, or Ethernet's ordered set.
  Bytes credit_update_bytes() const {
    if (flits) return flits->has_credit_bits ? Bytes{0} : kFlitBytes;
    return is_infiniband() ? 6 : 8;
  }

  Bytes largest_frame_bytes() const {
    return frame_bytes(Opcode::kWriteFirst, mtu_bytes) +
           (has_global_packets ? global_header_bytes() : Bytes{0});
  }
  Bytes largest_wire_bytes() const { return largest_frame_bytes() + gap_bytes(); }
  Bytes smallest_frame_bytes() const {
    return header_sizes && !overhead_bytes ? kMinEthernetFrameBytes : frame_bytes(Opcode::kAck);
  }

  std::int64_t packets_in(Bytes message_bytes) const { return divide_up(message_bytes, mtu_bytes); }

  /// Makes data packet number `index` of a message. It sets the opcode, the sizes, the first and
  /// last flags and the DMA length.
  Packet packet_of(Operation operation, ServiceType transport, Bytes message_bytes,
                   std::int64_t index) const;
  Packet packet_of(const Message& message, std::int64_t index) const;

  /// A packet with no payload.
  Packet bare_packet(Opcode opcode) const;

  /// The total wire size of a message's data packets, including preambles and gaps.
  Bytes wire_bytes(const Message& message) const;
};

}  // namespace weft
