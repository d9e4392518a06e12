// From the model's packets to frames, and back.

#include <weft/base/random.hpp>
#include <weft/wire/frame_codec.hpp>
#include <weft/wire/packet_frames.hpp>
#include <weft/wire/rdma_fields.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

constexpr HostId kAddressedHosts = 1000;

/// Any packet that an RDMA endpoint makes.
Packet draw_packet(Random& random, const Framing& framing) {
  const auto bits = [&](int count) {
    return static_cast<std::uint32_t>(random.below(1U << count));
  };
  const auto host = [&] {
    return random.chance(0.1) ? kReductionEngine
                              : static_cast<HostId>(random.below(kAddressedHosts));
  };
  const auto service = random.chance(0.5) ? ServiceType::kReliable : ServiceType::kUnreliable;
  const auto bytes = static_cast<Bytes>(1 + random.below(4 * count_of(framing.mtu_bytes)));
  const auto index = static_cast<std::int64_t>(random.below(framing.packets_in(bytes)));
  const std::uint32_t sequence = bits(24);
  Packet packet;
  switch (random.below(7)) {
    case 0:
      packet = framing.packet_of(Operation::kWrite, service, bytes, index);
      break;
    case 1:
      packet = framing.packet_of(Operation::kSend, service, bytes, index);
      break;
    case 2:
      packet = framing.packet_of(Operation::kSend, ServiceType::kDatagram, 1 + bytes / 8, 0);
      packet.transport_word = bits(23);
      break;
    case 3:
      packet = framing.packet_of(Operation::kRead, ServiceType::kReliable, bytes, index);
      if (packet.opcode == Opcode::kReadResponseEdge) packet.transport_word = bits(24);
      break;
    case 4:
      packet = framing.bare_packet(Opcode::kReadRequest);
      packet.starts_message = packet.ends_message = true;
      set_dma_length(packet, bytes);
      break;
    case 5:
      packet =
          framing.bare_packet(std::array{Opcode::kAck, Opcode::kNak, Opcode::kRnrNak}[bits(8) % 3]);
      set_answer(packet, sequence, bits(24));
      packet.echoes_mark = random.chance(0.5);
      packet.is_access_error = packet.opcode == Opcode::kNak && random.chance(0.5);
      if (packet.opcode == Opcode::kRnrNak) set_rnr_timer(packet, bits(16) * kMicrosecond);
      break;
    default:
      packet = framing.bare_packet(Opcode::kCnp);
  }
  packet.source = host();
  packet.destination = host();
  packet.queue_pair = bits(23);
  packet.sequence = sequence;
  packet.priority = static_cast<Priority>(bits(framing.is_infiniband() ? 4 : 3));
  packet.entropy = framing.is_infiniband() ? 0 : entropy_from(random.bits());
  packet.wants_ack = random.chance(0.5);
  packet.congestion_marked = random.chance(0.5);
  packet.has_bad_icrc = random.chance(0.1);
  return packet;
}

std::vector<std::int64_t> numbers_in(const PacketHeaders& p) {
  return {p.source,
          p.destination,
          p.queue_pair,
          p.sequence,
          p.transport_word,
          p.payload_bytes,
          p.frame_bytes,
          p.entropy,
          p.group,
          p.priority,
          p.starts_message,
          p.ends_message,
          p.wants_ack,
          p.echoes_mark,
          p.congestion_marked,
          p.is_access_error,
          p.has_bad_icrc,
          p.transport_bits,
          static_cast<int>(p.opcode)};
}

}  // namespace

TEST(PacketFrames, HaveThePacketsSizeAndGiveItsHeadersBack) {
  static_assert(sizeof(Packet) == 48);
  for (const Framing& framing : {Framing{Protocol::kRoce, 256}, Framing{Protocol::kInfiniband, 256},
                                 Framing{Protocol::kRoce, 256, {}, {}, 100}}) {
    Random random(1, "packets");
    for (int i = 0; i < 3000; ++i) {
      const Packet packet = draw_packet(random, framing);
      const Octets octets = encode(frame_of(packet, framing, 0));
      ASSERT_EQ(octets.size() + link_crc_bytes(framing.protocol), packet.frame_bytes);
      const auto frame = std::get<RdmaFrame>(std::get<WireFrame>(decode(framing.protocol, octets)));
      const auto headers = headers_of(frame, framing, kAddressedHosts);
      ASSERT_EQ(numbers_in(headers.value_or(PacketHeaders{})), numbers_in(packet));
    }
  }
}

TEST(PacketFrames, AreNoPacketIfNoHostCouldTakeThem) {
  const Framing framing;
  Packet packet = framing.bare_packet(Opcode::kAck);
  packet.destination = 4;
  const auto is_packet = [&](const std::function<void(RdmaFrame&)>& change, HostId hosts = 5) {
    RdmaFrame frame = frame_of(packet, framing, 0);
    change(frame);
    return headers_of(frame, framing, hosts).has_value();
  };
  EXPECT_TRUE(is_packet([](RdmaFrame&) {}));
  EXPECT_FALSE(is_packet([](RdmaFrame&) {}, 4));
  EXPECT_FALSE(is_packet([](RdmaFrame& f) { std::get<RoceHeaders>(f.network).source_ip = 1; }));
  EXPECT_FALSE(is_packet([](RdmaFrame& f) { f.transport.queue_pair = 1; }));
  EXPECT_FALSE(is_packet([](RdmaFrame& f) { f.transport.aeth = Aeth{0x40}; }));
  EXPECT_FALSE(is_packet([](RdmaFrame& f) { f.payload.resize(4097); }));
}

// InfiniBand's table of RNR timers: 1 is 10 us, 5 is 60 us, 14 is 1.28 ms and 31 is 491.52 ms.
TEST(PacketFrames, AnRnrNakHasTheFirstTimerThatIsLongEnough) {
  const auto syndrome_for = [](Picoseconds delay_ps) {
    Packet packet = Framing{}.bare_packet(Opcode::kRnrNak);
    set_rnr_timer(packet, delay_ps);
    return frame_of(packet, {}, 0).transport.aeth.value_or(Aeth{}).syndrome;
  };
  EXPECT_EQ(syndrome_for(kMicrosecond), 0x20 + 1);
  EXPECT_EQ(syndrome_for(41 * kMicrosecond), 0x20 + 5);
  EXPECT_EQ(syndrome_for(1280 * kMicrosecond), 0x20 + 14);
  EXPECT_EQ(syndrome_for(491'520 * kMicrosecond), 0x20 + 31);
  EXPECT_EQ(syndrome_for(kSecond), 0x20);
}

}  // namespace weft
