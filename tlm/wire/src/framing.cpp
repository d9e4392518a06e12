#include <algorithm>

#include <weft/base/settings.hpp>
#include <weft/wire/framing.hpp>
#include <weft/wire/rdma_fields.hpp>

namespace weft {
namespace {

const ChoiceParameter kProtocol =
    declare("fabric.protocol", "roce",
            "The fabric's protocol: RoCEv2, InfiniBand, Ultra Ethernet or Omni-Path.")
        .one_of({"roce", "infiniband", "ultra_ethernet", "omni_path"});

const SizeParameter kMtu = declare("link.mtu", "4096B",
                                   "The payload size of a full packet. On Omni-Path it must be a "
                                   "power of two from 256 to 8,192, or 10,240.")
                               .between("1B", "32KiB")
                               .default_when(fabric_is_omni_path(), "10240B");

const ChoiceParameter kCrcBits =
    declare("link.crc_bits", "14",
            "The size of the CRC in a link transfer packet. A CRC of 14 bits leaves two bits to "
            "carry credits. With 16 or 48, each credit update takes a flit. With 48, the CRC also "
            "takes 1/34 of the link's rate.")
        .one_of({"14", "16", "48"})
        .when(fabric_is_omni_path().because("only Omni-Path has link transfer packets"));

const SizeParameter kOverhead =
    declare("link.overhead", "auto",
            "Replaces all of a packet's non-payload bytes, on the wire and in buffers, for "
            "comparison with another simulator. An acknowledgement is then this long; pause and "
            "credit frames keep their size. `auto` uses the protocol's headers.")
        .between("1B", "4KiB")
        .or_word("auto")
        .when(fabric_is_not_omni_path().because("its packets are whole flits"));

const IntegerParameter kVlan =
    declare("link.vlan", "none",
            "The VLAN ID of an 802.1Q tag that every packet then has. The tag adds 4 B and carries "
            "the packet's priority. Pause frames have no tag.")
        .between("0", "4094")
        .or_word("none")
        .when(fabric_is_ethernet().because("only Ethernet has VLAN tags"))
        .when("link.overhead", {"auto"});

const FlagParameter kRoomForMulticast =
    declare("link.multicast", "false",
            "Adds a multicast's global route header to the size of the largest packet, from which "
            "buffers are sized.")
        .when(fabric_has_virtual_lanes().because("Ethernet has no such header"));

constexpr Bytes kTransportBytes = 12 + 4;          // BTH, ICRC
constexpr Bytes kEthernetBytes = 14 + 20 + 8 + 4;  // Ethernet, IPv4, UDP, FCS
constexpr Bytes kInfinibandBytes = 8 + 2;          // LRH, VCRC
constexpr Bytes kTagBytes = 4;
constexpr Bytes kAtomicEthOverRethBytes = 28 - 16;
constexpr Bytes kPayloadAlignmentBytes = 4;
constexpr Bytes kVcrcBytes = 2;
constexpr Bytes kLinkTailBytes = 1;

void check_omni_path_mtu(const Settings& settings, Bytes mtu_bytes) {
  for (const int allowed : {256, 512, 1024, 2048, 4096, 8192, 10240}) {
    if (mtu_bytes == allowed) return;
  }
  throw settings.error(kMtu, {"Omni-Path has no MTU of " + settings.text(kMtu),
                              "use 256B, 512B, 1024B, 2048B, 4096B, 8192B or 10240B"});
}

}  // namespace

Protocol read_protocol(const Settings& settings) {
  const std::string name = settings.get(kProtocol);
  return name == "infiniband" || name == "omni_path" ? Protocol::kInfiniband : Protocol::kRoce;
}

std::string protocol_title(const Settings& settings) {
  const std::string name = settings.get(kProtocol);
  if (name == "roce") return "RoCEv2";
  if (name == "infiniband") return "InfiniBand";
  return name == "omni_path" ? "Omni-Path" : "Ultra Ethernet";
}

Condition fabric_is_ethernet() {
  return Condition{"fabric.protocol", {"roce", "ultra_ethernet"}}.because(
      "it is for Ethernet, whose priorities share a memory, and here each virtual lane has its own "
      "buffer and credits");
}
Condition fabric_is_ultra_ethernet() {
  return Condition{"fabric.protocol", {"ultra_ethernet"}}.because("only Ultra Ethernet has this");
}
Condition fabric_is_infiniband() {
  return Condition{"fabric.protocol", {"infiniband"}}.because("only InfiniBand has this");
}
Condition fabric_is_omni_path() {
  return Condition{"fabric.protocol", {"omni_path"}}.because("only Omni-Path has this");
}
Condition fabric_is_not_omni_path() { return {"fabric.protocol", {"omni_path"}, true}; }
Condition fabric_has_virtual_lanes() {
  return Condition{"fabric.protocol", {"infiniband", "omni_path"}}.because(
      "Ethernet has priorities, and no virtual lanes");
}

std::optional<FlitFormat> FlitFormat::from(const Settings& settings) {
  if (settings.get(kProtocol) != "omni_path") return std::nullopt;
  const std::string crc_bits = settings.get(kCrcBits);
  return FlitFormat{crc_bits == "48" ? kUsualBits + 32 : kUsualBits, crc_bits == "14"};
}

Framing Framing::from(const Settings& settings) {
  Framing framing{read_protocol(settings), settings.get(kMtu), settings.find(kOverhead)};
  if (const auto vlan = settings.find(kVlan);
      vlan && !framing.is_infiniband() && !framing.overhead_bytes)
    framing.vlan = static_cast<std::uint16_t>(*vlan);
  framing.has_global_packets = settings.get(kRoomForMulticast) && framing.is_infiniband();
  framing.flits = FlitFormat::from(settings);
  if (framing.flits) check_omni_path_mtu(settings, framing.mtu_bytes);
  return framing;
}

Bytes Framing::frame_bytes(Opcode opcode, Bytes payload_bytes) const {
  if (overhead_bytes) return payload_bytes + *overhead_bytes;
  if (header_sizes) return frame_bytes(opcode, payload_bytes, DeliveryMode::kUsual);
  const Bytes padded = divide_up(payload_bytes, kPayloadAlignmentBytes) * kPayloadAlignmentBytes;
  const Bytes bytes =
      (protocol == Protocol::kRoce ? kEthernetBytes : kInfinibandBytes) + padded +
      (vlan ? kTagBytes : Bytes{0}) + telemetry_bytes + global_bytes +
      transport_header_bytes.value_or(kTransportBytes + traits_of(opcode).extension_bytes);
  return flits ? divide_up(bytes - kVcrcBytes + kLinkTailBytes, kFlitBytes) * kFlitBytes : bytes;
}

Bytes Framing::frame_bytes(Opcode opcode, Bytes payload_bytes, DeliveryMode mode) const {
  if (overhead_bytes || !header_sizes) return frame_bytes(opcode, payload_bytes);
  const HeaderSizes::ByOpcode& sizes =
      mode == DeliveryMode::kIdempotent ? header_sizes->idempotent : header_sizes->usual;
  return std::max<Bytes>(kMinEthernetFrameBytes, kEthernetBytes + (vlan ? kTagBytes : Bytes{0}) +
                                                     sizes[static_cast<std::size_t>(opcode)] +
                                                     payload_bytes);
}

Bytes Framing::atomic_request_bytes() const {
  return frame_bytes(Opcode::kReadRequest, overhead_bytes ? Bytes{0} : kAtomicEthOverRethBytes);
}

Framing Framing::global() const {
  Framing framing = *this;
  framing.global_bytes = static_cast<std::uint8_t>(global_bytes + count_of(global_header_bytes()));
  return framing;
}

bool Framing::has_global_header(const PacketHeaders& packet) const {
  if (!is_infiniband() || overhead_bytes) return false;
  const Bytes usual_bytes = atomic_kind(packet) != AtomicKind::kNone
                                ? atomic_request_bytes()
                                : frame_bytes(packet.opcode, packet.payload_bytes);
  return packet.frame_bytes == usual_bytes + global_header_bytes();
}

void Framing::add_global_header(PacketHeaders& packet) const {
  if (has_global_header(packet)) return;
  packet.frame_bytes =
      static_cast<std::uint16_t>(packet.frame_bytes + count_of(global_header_bytes()));
}

bool Framing::fits(const PacketHeaders& packet) const {
  return packet.is_trimmed || has_global_header(packet) ||
         (atomic_kind(packet) != AtomicKind::kNone &&
          packet.frame_bytes == atomic_request_bytes()) ||
         packet.frame_bytes == frame_bytes(packet.opcode, packet.payload_bytes) ||
         packet.frame_bytes ==
             frame_bytes(packet.opcode, packet.payload_bytes, DeliveryMode::kIdempotent);
}

Packet Framing::packet_of(const Message& message, std::int64_t index) const {
  Packet packet = packet_of(message.operation, message.transport, message.bytes, index);
  packet.frame_bytes =
      static_cast<std::uint16_t>(frame_bytes(packet.opcode, packet.payload_bytes, message.mode));
  if (is_multicast(message.destination)) add_global_header(packet);
  return packet;
}

Packet Framing::packet_of(Operation operation, ServiceType transport, Bytes message_bytes,
                          std::int64_t index) const {
  Packet packet;
  const Bytes bytes_left = message_bytes - index * mtu_bytes;
  packet.starts_message = index == 0;
  packet.ends_message = bytes_left <= mtu_bytes;
  if (operation == Operation::kWrite) {
    packet.opcode = packet.starts_message ? Opcode::kWriteFirst : Opcode::kWrite;
    if (packet.starts_message) set_dma_length(packet, message_bytes);
  } else if (operation == Operation::kSend) {
    packet.opcode = transport == ServiceType::kDatagram ? Opcode::kDatagram : Opcode::kSend;
  } else {
    const bool is_edge = packet.starts_message || packet.ends_message;
    packet.opcode = is_edge ? Opcode::kReadResponseEdge : Opcode::kReadResponse;
  }
  if (transport == ServiceType::kUnreliable) set_unreliable(packet);
  packet.payload_bytes = static_cast<std::uint16_t>(std::min(mtu_bytes, bytes_left));
  packet.frame_bytes = static_cast<std::uint16_t>(frame_bytes(packet.opcode, packet.payload_bytes));
  return packet;
}

Packet Framing::bare_packet(Opcode opcode) const {
  Packet packet;
  packet.opcode = opcode;
  packet.frame_bytes = static_cast<std::uint16_t>(frame_bytes(opcode));
  return packet;
}

Bytes Framing::wire_bytes(const Message& message) const {
  const std::int64_t packets = packets_in(message.bytes);
  Bytes bytes = packets * gap_bytes() + packet_of(message, 0).frame_bytes;
  if (packets > 1) bytes += packet_of(message, packets - 1).frame_bytes;
  if (packets > 2) bytes += (packets - 2) * packet_of(message, 1).frame_bytes;
  return bytes;
}

}  // namespace weft
