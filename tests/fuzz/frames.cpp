#include "fuzz/frames.hpp"

#include <algorithm>
#include <stdexcept>

#include <weft/wire/frame_codec.hpp>
#include <weft/wire/packet_frames.hpp>

namespace weft::test {
namespace {

void require(bool holds, const char* breach) {
  if (!holds) throw std::logic_error(breach);
}

/// Corrects the IP checksum, since random mutation would seldom produce a valid one.
Octets with_right_ip_checksum(Octets octets) {
  const std::size_t ip = octets.size() > 12 && octets[12] == 0x81 ? 18 : 14;
  if (octets.size() < ip + 20) return octets;
  octets[ip + 10] = octets[ip + 11] = 0;
  unsigned sum = 0;
  for (std::size_t at = ip; at < ip + 20; at += 2) sum += octets[at] << 8 | octets[at + 1];
  while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >> 16);
  octets[ip + 10] = static_cast<std::uint8_t>(~sum >> 8);
  octets[ip + 11] = static_cast<std::uint8_t>(~sum);
  return octets;
}

/// Decodes and encodes a frame twice. The first decoding loses reserved bits, so the two encodings
/// are compared with each other and not with the input.
std::string account_of_frame(const Framing& framing, const Octets& octets) {
  if (octets.size() >= identifying_bytes(framing) + 4) is_marked(framing, octets);
  const auto decoded = decode(framing.protocol, octets);
  if (const auto* fault = std::get_if<Malformed>(&decoded)) return fault->reason;
  const auto& frame = std::get<WireFrame>(decoded);
  const Octets encoded = encode(frame);
  const auto again = decode(framing.protocol, encoded);
  require(std::holds_alternative<WireFrame>(again), "an encoded frame is malformed");
  require(encode(std::get<WireFrame>(again)) == encoded, "a frame changes as it is decoded");

  const auto* rdma = std::get_if<RdmaFrame>(&frame);
  if (rdma == nullptr) return "flow control";
  const auto headers = headers_of(*rdma, framing, /*hosts=*/1 << 15);
  if (!headers) return "nobody's packet";
  Packet packet;
  static_cast<PacketHeaders&>(packet) = *headers;
  require(encode(frame_of(packet, framing, 0)).size() + link_crc_bytes(framing.protocol) ==
              std::max<std::size_t>(packet.frame_bytes, framing.is_infiniband() ? 0 : 64),
          "a packet's size is not its frame's");
  return "a packet";
}

}  // namespace

std::string read_frame(const std::string& bytes) {
  const Octets octets(bytes.begin(), bytes.end());
  for (const Protocol protocol : {Protocol::kRoce, Protocol::kInfiniband}) {
    Octets copy = octets;
    strip_link_crc(protocol, copy);
  }
  account_of_frame({Protocol::kRoce, 1024, {}, {}, 1}, with_right_ip_checksum(octets));
  return "RoCEv2: " + account_of_frame({Protocol::kRoce}, octets) +
         "; InfiniBand: " + account_of_frame({Protocol::kInfiniband}, octets);
}

}  // namespace weft::test
