// Operations on a frame's bytes that a MAC or a monitor needs, and that do not decode the frame.

#include <algorithm>

#include <weft/wire/frame_codec.hpp>

#include "checksums.hpp"
#include "frame_layout.hpp"

namespace weft {
namespace {

std::size_t ip_header_at(bool has_tag) {
  return layout::kEthernetHeaderBytes + (has_tag ? layout::kVlanTagBytes : 0);
}

}  // namespace

std::size_t link_crc_bytes(Protocol protocol) { return protocol == Protocol::kRoce ? 4 : 2; }

void append_link_crc(Protocol protocol, Octets& octets) {
  std::uint32_t crc = link_crc(protocol, octets.data(), octets.size());
  for (std::size_t i = 0; i < link_crc_bytes(protocol); ++i, crc >>= 8)
    octets.push_back(static_cast<std::uint8_t>(crc));
}

bool strip_link_crc(Protocol protocol, Octets& octets) {
  if (octets.size() < link_crc_bytes(protocol)) {
    octets.clear();
    return false;
  }
  std::uint32_t crc = 0;
  for (std::size_t i = 0; i < link_crc_bytes(protocol); ++i, octets.pop_back())
    crc = crc << 8 | octets.back();
  return crc == link_crc(protocol, octets.data(), octets.size());
}

std::size_t identifying_bytes(const Framing& framing) {
  using namespace layout;
  if (framing.is_infiniband()) return kLrhBytes + kBthBytes;
  return ip_header_at(framing.vlan.has_value()) + kIpBytes + kUdpBytes + kBthBytes;
}

Octets forwardable_bits(const Framing& framing) {
  using namespace layout;
  Octets bits(identifying_bytes(framing));
  if (framing.is_infiniband()) {
    bits[kLrhBytes + kBthCongestionAt] = kFecnBit;
    return bits;
  }
  std::fill_n(bits.begin(), kMacAddressesBytes, 0xFF);
  std::uint8_t* ip = &bits[ip_header_at(framing.vlan.has_value())];
  ip[kIpClassAt] = kEcnBits;
  ip[kIpTimeToLiveAt] = ip[kIpChecksumAt] = ip[kIpChecksumAt + 1] = 0xFF;
  return bits;
}

namespace {

const std::uint8_t* ip_header_of(const Octets& octets) {
  using namespace layout;
  const int type = octets[kMacAddressesBytes] << 8 | octets[kMacAddressesBytes + 1];
  return &octets[ip_header_at(type == kVlanType)];
}

}  // namespace

bool has_right_ip_checksum(const Octets& octets) { return ip_checksum(ip_header_of(octets)) == 0; }

bool is_marked(const Framing& framing, const Octets& octets) {
  using namespace layout;
  if (framing.is_infiniband()) return (octets[kLrhBytes + kBthCongestionAt] & kFecnBit) != 0;
  return (ip_header_of(octets)[kIpClassAt] & kEcnBits) == RoceHeaders::kCongestionExperienced;
}

}  // namespace weft
