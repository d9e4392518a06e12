#pragma once

// The sizes, offsets and fixed values of the fields in frames.

#include <cstddef>
#include <cstdint>

#include <weft/wire/frame.hpp>

namespace weft::layout {

constexpr std::size_t kMacAddressesBytes = 12;
constexpr std::size_t kEthernetHeaderBytes = 14;
constexpr std::size_t kVlanTagBytes = 4;
constexpr std::size_t kMinEthernetBytes = 60;  ///< without the FCS
constexpr std::uint16_t kIpv4Type = 0x0800;
constexpr std::uint16_t kVlanType = 0x8100;
constexpr std::uint16_t kMacControlType = 0x8808;
constexpr std::uint16_t kPfcOpcode = 0x0101;
constexpr MacAddress kMacControlAddress = 0x01'80'C2'00'00'01;

constexpr std::size_t kIpBytes = 20;
constexpr std::size_t kIpClassAt = 1;
constexpr std::size_t kIpTimeToLiveAt = 8;
constexpr std::size_t kIpChecksumAt = 10;
constexpr std::uint8_t kIpVersionAndLength = 0x45;
constexpr std::uint16_t kDoNotFragment = 0x4000;
constexpr std::uint16_t kFragmentBits = 0x3FFF;  ///< "more fragments", and the offset
constexpr std::uint8_t kEcnBits = 0b11;
constexpr std::uint8_t kUdpProtocol = 17;

constexpr std::size_t kUdpBytes = 8;
constexpr std::size_t kUdpChecksumAt = 6;
constexpr std::uint16_t kRocePort = 4791;

constexpr std::size_t kLrhBytes = 8;
constexpr std::uint8_t kBthFollows = 0b10;
constexpr std::uint8_t kGrhFollows = 0b11;
constexpr std::uint8_t kLrhNextHeaderBits = 0b11;
constexpr std::uint16_t kLrhLengthBits = 0x7FF;
constexpr std::size_t kFlowControlBytes = 4;
constexpr std::uint16_t kCreditCountBits = 0xFFF;

constexpr std::size_t kGrhBytes = 40;
constexpr std::size_t kGrhHopLimitAt = 7;
constexpr std::uint32_t kGrhVersion = 6;
constexpr std::uint32_t kGrhFlowLabelBits = 0xFFFFF;
constexpr std::uint8_t kGrhBthFollows = 0x1B;

constexpr std::size_t kBthBytes = 12;
constexpr std::size_t kBthCongestionAt = 4;
constexpr std::uint8_t kFecnBit = 0x80;
constexpr std::uint8_t kBecnBit = 0x40;
constexpr std::uint8_t kAckRequestBit = 0x80;
constexpr std::size_t kRethBytes = 16;
constexpr std::size_t kAethBytes = 4;
constexpr std::size_t kDethBytes = 8;
constexpr std::size_t kAtomicEthBytes = 28;
constexpr std::size_t kAtomicAckEthBytes = 8;
constexpr std::size_t kImmediateBytes = 4;
constexpr std::size_t kCnpReservedBytes = 16;
constexpr std::size_t kWordBytes = 4;
constexpr std::size_t kIcrcBytes = 4;

}  // namespace weft::layout
