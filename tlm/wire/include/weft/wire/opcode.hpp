#pragma once

#include <array>
#include <cstdint>

#include <weft/base/units.hpp>

namespace weft {

/// The kinds of packet that differ in size or handling. A user's own transport uses the nearest of
/// these, and puts any finer distinction in its own header.
enum class Opcode : std::uint8_t {
  kWriteFirst,  ///< the first packet of a write, which carries the remote address
  kWrite,
  kSend,
  kDatagram,
  kReadResponse,
  kReadResponseEdge,  ///< the first or last response, which also carries an acknowledgement
  kReadRequest,       ///< or an atomic request, whose reply is a kReadResponseEdge
  kAck,
  kNak,
  kRnrNak,  ///< receiver not ready: a send found no receive buffer
  kCnp,     ///< a congestion notification: RoCEv2's CNP, or InfiniBand's BECN

  // The names that release 0.1 used.
  kNotReady = kRnrNak,
  kCongestionNotice = kCnp,
};

/// The properties of one kind of packet.
struct OpcodeTraits {
  /// the size of the RETH, DETH or AETH after the base transport header
  std::uint8_t extension_bytes;
  bool carries_data;
  bool is_for_host;  ///< waits in an adapter's receive buffer; other kinds are handled at once
  bool is_read_response;
};

/// The traits of each Opcode, in the enum's order.
inline constexpr std::array<OpcodeTraits, 11> kOpcodeTraits{{
    {16, true, true, false},    // kWriteFirst
    {0, true, true, false},     // kWrite
    {0, true, true, false},     // kSend
    {8, true, true, false},     // kDatagram
    {0, true, true, true},      // kReadResponse
    {4, true, true, true},      // kReadResponseEdge
    {16, false, true, false},   // kReadRequest
    {4, false, false, false},   // kAck
    {4, false, false, false},   // kNak
    {4, false, false, false},   // kRnrNak
    {16, false, false, false},  // kCnp, whose 16 bytes are reserved
}};

/// Looks up an opcode's traits.
constexpr const OpcodeTraits& traits_of(Opcode opcode) {
  return kOpcodeTraits[static_cast<std::size_t>(opcode)];
}
/// True if packets of this kind have a payload.
constexpr bool carries_data(Opcode opcode) { return traits_of(opcode).carries_data; }
/// True for any packet of the response to a read.
constexpr bool is_read_response(Opcode opcode) { return traits_of(opcode).is_read_response; }

}  // namespace weft
