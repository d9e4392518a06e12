// Encodes Ultra Ethernet's headers. Every packet has a header of the packet delivery sublayer
// (PDS), and most also have one of the semantic sublayer (SES). The layouts follow the consortium's
// reference provider.

#include "uet_frames.hpp"

#include <weft/wire/detail/big_endian.hpp>
#include <weft/wire/frame_codec.hpp>
#include <weft/wire/packet_frames.hpp>
#include <weft/wire/trim_fields.hpp>

#include "headers.hpp"

namespace weft::uet {
namespace {

constexpr std::uint16_t kUdpPort = 4793;

// Sizes in bytes.
constexpr int kRequestPds = 12;
constexpr int kCreditTargetField = 4;
constexpr int kIdempotentPds = 8;
constexpr int kDatagramPds = 4;
constexpr int kAckPds = 32;
constexpr int kNackOrControlPds = 16;
constexpr int kRequestSes = 44;
constexpr int kResponseSes = 12;
constexpr int kDataResponseSes = 20;
constexpr int kCrcField = 4;

enum PdsType : std::uint8_t {
  kRud = 2,
  kRod = 3,
  kRudi = 4,
  kRudiResponse = 5,
  kUud = 6,
  kAckWithState = 8,
  kNack = 10,
  kControl = 11,
  kRudWithCredit = 13,
  kRodWithCredit = 14,
};

enum NextHeader : std::uint8_t { kNothing = 0, kRequest = 3, kResponse = 4, kDataResponse = 5 };

HeaderSizes sizes_of(const WireOptions& options) {
  const auto by_opcode = [&](int pds, int ack) {
    HeaderSizes::ByOpcode sizes{};
    for (std::size_t code = 0; code < sizes.size(); ++code) {
      const auto opcode = static_cast<Opcode>(code);
      const int bytes = opcode == Opcode::kAck           ? ack
                        : !traits_of(opcode).is_for_host ? kNackOrControlPds
                        : opcode == Opcode::kDatagram    ? kDatagramPds + kRequestSes
                        : is_read_response(opcode)       ? pds + kDataResponseSes
                                                         : pds + kRequestSes;
      sizes[code] = static_cast<std::uint8_t>(bytes + (options.has_crc ? kCrcField : 0));
    }
    return sizes;
  };
  return {by_opcode(kRequestPds + (options.has_credit_target ? kCreditTargetField : 0), kAckPds),
          by_opcode(kIdempotentPds, kIdempotentPds + kResponseSes)};
}

/// Encodes one packet. A Packet does not record its sender's own context, so that field is zero.
class Encoder {
 public:
  Encoder(const Packet& packet, Bytes mtu_bytes) : packet_(packet), mtu_bytes_(mtu_bytes) {}

  Octets encode(const WireOptions& options) {
    if (traits_of(packet_.opcode).is_for_host) {
      put_request_pds(options.has_credit_target);
      put_data();
    } else if (packet_.opcode == Opcode::kAck) {
      has(packet_, kIdempotent) ? put_idempotent_answer() : put_ack();
    } else {
      packet_.opcode == Opcode::kCnp ? put_control() : put_nack();
    }
    if (options.has_crc) put(kCrcField, 0);
    return std::move(octets_);
  }

 private:
  Encoder& put(int bytes, std::uint64_t number) {
    append_big_endian(octets_, bytes, number);
    return *this;
  }
  Encoder& put_prologue(unsigned type, unsigned next, unsigned flags) {
    return put(2, type << 11 | next << 7 | flags);
  }
  Encoder& put_contexts() { return put(2, 0).put(2, packet_.queue_pair); }
  static unsigned flag(bool is_set, unsigned bit) { return is_set ? bit : 0; }

  void put_request_pds(bool has_credit_target) {
    const bool is_response = is_read_response(packet_.opcode);
    const NextHeader next = is_response ? kDataResponse : kRequest;
    const unsigned resent = flag(is_resent(packet_), 0x10);
    if (packet_.opcode == Opcode::kDatagram) {
      put_prologue(kUud, next, 0).put(2, 0);
    } else if (has(packet_, kIdempotent)) {
      put_prologue(is_response ? kRudiResponse : kRudi, next, resent).put(2, 0);
      put(4, packet_.sequence);
    } else {
      const bool is_ordered = has(packet_, kOrdered);
      put_prologue(has_credit_target ? (is_ordered ? kRodWithCredit : kRudWithCredit)
                                     : (is_ordered ? kRod : kRud),
                   next, resent | flag(packet_.wants_ack, 0x08) | flag(has(packet_, kSyn), 0x04));
      put(2, 0).put(4, packet_.sequence).put_contexts();
      if (has_credit_target)
        put(4, packet_.payload->get_transport_header<CreditTarget>().units & 0xFFFFFF);
    }
  }

  void put_data() {
    const MessageHeader& header = packet_.payload->header;
    const Bytes offset =
        packet_.opcode == Opcode::kDatagram ? Bytes{0} : Bytes{packet_.transport_word * mtu_bytes_};
    const Bytes bytes = packet_.is_trimmed
                            ? std::min<Bytes>(mtu_bytes_, header.message_bytes - offset)
                            : Bytes{packet_.payload_bytes};
    if (is_read_response(packet_.opcode)) {
      put(1, 2).put(1, 1).put(2, header.message_id).put(4, 0);
      put(2, header.message_id).put(2, bytes).put(4, header.message_bytes).put(4, offset);
    } else {
      put(1, ses_opcode()).put(1, flag(packet_.ends_message, 2) | flag(packet_.starts_message, 1));
      put(2, header.message_id).put(8, 0).put(8, header.address).put(4, packet_.source);
      put(8, remote_key_of(packet_.destination));
      put(4, packet_.starts_message ? Bytes{0} : bytes).put(4, offset).put(4, header.message_bytes);
    }
    const std::size_t end = octets_.size() + static_cast<std::size_t>(bytes);
    octets_.insert(octets_.end(), packet_.payload->bytes.begin(), packet_.payload->bytes.end());
    octets_.resize(end);
  }

  unsigned ses_opcode() const {
    if (packet_.opcode == Opcode::kReadRequest) return 2;
    if (packet_.opcode == Opcode::kSend) return 5;
    return packet_.opcode == Opcode::kDatagram ? 7 : 1;
  }

  void put_ack() {
    constexpr Picoseconds kServiceUnitNs = 128;
    const auto state = packet_.payload->get_transport_header<AckState>();
    const std::uint32_t cumulative = state.expected - 1;
    put_prologue(kAckWithState, kNothing,
                 flag(packet_.echoes_mark, 0x20) | flag(has(packet_, kOfResent), 0x10) |
                     flag(has(packet_, kOfProbe), 0x08));
    put(2, packet_.sequence - cumulative).put(4, cumulative).put_contexts();
    put(1, 0).put(1, kMaxPsnRange / 128).put(2, state.sack_base - cumulative).put(8, state.sack);
    put(2, std::min<std::int64_t>(packet_.transport_word / kServiceUnitNs, 0xFFFF));
    put(1, state.penalty).put(3, state.received_units).put(2, state.out_of_order);
  }

  void put_idempotent_answer() {
    put_prologue(kRudiResponse, kResponse, flag(packet_.echoes_mark, 0x20));
    put(2, 0).put(4, packet_.sequence).put(1, 0).put(1, 1).put(2, 0).put(8, 0);
  }

  void put_nack() {
    const unsigned code = packet_.opcode == Opcode::kRnrNak ? 0x0A
                          : packet_.is_access_error         ? 0x19
                          : has(packet_, kOutOfOrder)       ? 0x0D
                          : has(packet_, kLastHop)          ? 0x02
                                                            : 0x01;
    put_prologue(kNack, kNothing,
                 flag(packet_.echoes_mark, 0x20) | flag(copy_of(packet_) != 0, 0x10) |
                     flag(has(packet_, kIdempotent), 0x08));
    put(1, code).put(1, 0).put(4, packet_.sequence).put_contexts().put(4, packet_.transport_word);
  }

  void put_control() {
    put_prologue(kControl, packet_.transport_bits, 0);
    put(2, 0).put(4, packet_.sequence).put_contexts().put(4, packet_.transport_word);
  }

  const Packet& packet_;
  Bytes mtu_bytes_;
  Octets octets_;
};

}  // namespace

TransportWire wire_of(const Framing& framing, const WireOptions& options) {
  return {sizes_of(options), kUdpPort,
          [mtu_bytes = framing.mtu_bytes, options](const Packet& packet) {
            return Encoder(packet, mtu_bytes).encode(options);
          }};
}

}  // namespace weft::uet
