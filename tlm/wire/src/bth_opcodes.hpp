#pragma once

// The opcodes of the base transport header (BTH) that Weft supports, and the kind of packet that
// each means.

#include <array>
#include <cstdint>
#include <optional>

#include <weft/wire/framing.hpp>

namespace weft {

struct BthOperation {
  Opcode opcode;  ///< kAck also covers the NAKs
  bool starts_message;
  bool ends_message;
  bool has_immediate = false;
  bool is_atomic = false;  ///< an atomic request, or the reply to one

  bool has_reth() const {
    return opcode == Opcode::kWriteFirst || (opcode == Opcode::kReadRequest && !is_atomic);
  }
  bool has_atomic_eth() const { return is_atomic && opcode == Opcode::kReadRequest; }
  bool has_original_word() const { return is_atomic && opcode == Opcode::kReadResponseEdge; }
  bool has_aeth() const { return opcode == Opcode::kReadResponseEdge || opcode == Opcode::kAck; }
  bool has_deth() const { return opcode == Opcode::kDatagram; }
};

/// The operations of RC, indexed by BTH opcode. UC has only the sends and writes.
inline constexpr std::array<BthOperation, 21> kRcOperations{{
    {Opcode::kSend, true, false},
    {Opcode::kSend, false, false},
    {Opcode::kSend, false, true},
    {Opcode::kSend, false, true, true},
    {Opcode::kSend, true, true},
    {Opcode::kSend, true, true, true},
    {Opcode::kWriteFirst, true, false},
    {Opcode::kWrite, false, false},
    {Opcode::kWrite, false, true},
    {Opcode::kWrite, false, true, true},
    {Opcode::kWriteFirst, true, true},
    {Opcode::kWriteFirst, true, true, true},
    {Opcode::kReadRequest, true, true},
    {Opcode::kReadResponseEdge, true, false},
    {Opcode::kReadResponse, false, false},
    {Opcode::kReadResponseEdge, false, true},
    {Opcode::kReadResponseEdge, true, true},
    {Opcode::kAck, false, false},
    {Opcode::kReadResponseEdge, true, true, false, true},
    {Opcode::kReadRequest, true, true, false, true},
    {Opcode::kReadRequest, true, true, false, true},
}};

namespace bth {

constexpr std::uint8_t kSendFirst = 0x00;
constexpr std::uint8_t kSendMiddle = 0x01;
constexpr std::uint8_t kSendLast = 0x02;
constexpr std::uint8_t kSendOnly = 0x04;
constexpr std::uint8_t kWriteFirst = 0x06;
constexpr std::uint8_t kWriteMiddle = 0x07;
constexpr std::uint8_t kWriteLast = 0x08;
constexpr std::uint8_t kWriteOnly = 0x0A;
constexpr std::uint8_t kReadRequest = 0x0C;
constexpr std::uint8_t kReadResponseFirst = 0x0D;
constexpr std::uint8_t kReadResponseMiddle = 0x0E;
constexpr std::uint8_t kReadResponseLast = 0x0F;
constexpr std::uint8_t kReadResponseOnly = 0x10;
constexpr std::uint8_t kAcknowledge = 0x11;
constexpr std::uint8_t kAtomicAcknowledge = 0x12;
constexpr std::uint8_t kCompareSwap = 0x13;
constexpr std::uint8_t kFetchAdd = 0x14;
constexpr std::uint8_t kUc = 0x20;  ///< added to RC's opcode
constexpr std::uint8_t kDatagram = 0x64;
constexpr std::uint8_t kDatagramWithImmediate = 0x65;

constexpr std::uint8_t cnp(Protocol protocol) { return protocol == Protocol::kRoce ? 0x81 : 0x80; }
constexpr bool is_uc(std::uint8_t opcode) { return opcode >= kUc && opcode < kUc + kReadRequest; }

}  // namespace bth

inline std::optional<BthOperation> operation_of(std::uint8_t opcode, Protocol protocol) {
  if (opcode < kRcOperations.size()) return kRcOperations[opcode];
  if (bth::is_uc(opcode)) return kRcOperations[opcode - bth::kUc];
  if (opcode == bth::kDatagram || opcode == bth::kDatagramWithImmediate)
    return BthOperation{Opcode::kDatagram, true, true, opcode == bth::kDatagramWithImmediate};
  if (opcode == bth::cnp(protocol)) return BthOperation{Opcode::kCnp, false, false};
  return std::nullopt;
}

}  // namespace weft
