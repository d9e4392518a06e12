#include "checksums.hpp"

#include <algorithm>
#include <array>
#include <zlib.h>

#include "frame_layout.hpp"

namespace weft {
namespace {

/// x^16 + x^12 + x^3 + x + 1, reflected, since a byte's lowest bit goes first.
constexpr std::uint16_t kVcrcPolynomial = 0xD008;
constexpr std::size_t kVcrcStrideBytes = 8;

/// [n][byte] is the remainder of that byte with n zero bytes after it.
constexpr auto kVcrcTables = [] {
  std::array<std::array<std::uint16_t, 256>, kVcrcStrideBytes> tables{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit)
        remainder = remainder >> 1 ^ ((remainder & 1) != 0 ? kVcrcPolynomial : 0);
      table[byte] = static_cast<std::uint16_t>(remainder);
    }
  }
  return tables;
}();

std::uint16_t variant_crc(const std::uint8_t* data, std::size_t bytes) {
  unsigned crc = 0xFFFF;
  for (; bytes >= kVcrcStrideBytes; bytes -= kVcrcStrideBytes, data += kVcrcStrideBytes) {
    unsigned next = 0;
    for (std::size_t i = 0; i < kVcrcStrideBytes; ++i, crc >>= 8)
      next ^= kVcrcTables[kVcrcStrideBytes - 1 - i][(data[i] ^ crc) & 0xFF];
    crc = next;
  }
  for (; bytes > 0; --bytes) crc = crc >> 8 ^ kVcrcTables[0][(*data++ ^ crc) & 0xFF];
  return static_cast<std::uint16_t>(~crc);
}

}  // namespace

std::uint16_t ip_checksum(const std::uint8_t* header) {
  unsigned sum = 0;
  for (std::size_t at = 0; at < layout::kIpBytes; at += 2) sum += header[at] << 8 | header[at + 1];
  while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >> 16);
  return static_cast<std::uint16_t>(~sum);
}

/// Fields that may change in transit are replaced by all ones. On RoCEv2, the CRC starts with a
/// dummy local route header of all ones. If a packet has a global route header, its whole local
/// route header counts as ones.
std::uint32_t invariant_crc(Protocol protocol, const std::uint8_t* packet, std::size_t bytes) {
  using namespace layout;
  const bool is_roce = protocol == Protocol::kRoce;
  const bool is_global = !is_roce && (packet[1] & kLrhNextHeaderBits) == kGrhFollows;
  const std::size_t header_bytes =
      (is_roce ? kIpBytes + kUdpBytes : kLrhBytes) + (is_global ? kGrhBytes : 0) + kBthBytes;
  std::array<std::uint8_t, kLrhBytes + kGrhBytes + kBthBytes> masked{};
  masked.fill(0xFF);
  std::uint8_t* headers = masked.data() + (is_roce ? kLrhBytes : 0);
  std::uint8_t* end = std::copy_n(packet, header_bytes, headers);
  if (is_roce) {
    headers[kIpClassAt] = headers[kIpTimeToLiveAt] = 0xFF;
    std::fill_n(headers + kIpChecksumAt, 2, 0xFF);
    std::fill_n(headers + kIpBytes + kUdpChecksumAt, 2, 0xFF);
  } else if (is_global) {
    std::uint8_t* global = std::fill_n(headers, kLrhBytes, 0xFF);
    global[0] |= 0x0F;  // the traffic class and the flow label
    global[1] = global[2] = global[3] = global[kGrhHopLimitAt] = 0xFF;
  } else {
    headers[0] |= 0xF0;  // the lane
  }
  headers[header_bytes - kBthBytes + kBthCongestionAt] = 0xFF;
  const uLong crc = crc32_z(0, masked.data(), static_cast<std::size_t>(end - masked.data()));
  return static_cast<std::uint32_t>(crc32_z(crc, packet + header_bytes, bytes - header_bytes));
}

std::uint32_t link_crc(Protocol protocol, const std::uint8_t* frame, std::size_t bytes) {
  return protocol == Protocol::kRoce ? static_cast<std::uint32_t>(crc32_z(0, frame, bytes))
                                     : variant_crc(frame, bytes);
}

}  // namespace weft
