// The frame codec, against published examples, and by decoding what it has encoded.

#include <fmt/ranges.h>

#include <weft/base/random.hpp>
#include <weft/wire/frame_codec.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

Octets from_hex(const std::string& digits) {
  Octets octets;
  for (std::size_t at = 0; at < digits.size(); at += 2)
    octets.push_back(static_cast<std::uint8_t>(std::stoi(digits.substr(at, 2), nullptr, 16)));
  return octets;
}

Octets with_link_crc(Protocol protocol, const WireFrame& frame) {
  Octets octets = encode(frame);
  append_link_crc(protocol, octets);
  return octets;
}

std::string fields_of(const RoceHeaders& h) {
  return fmt::format("{:x} {:x} tag {} {} ip {} {} {} {} {:x} {:x} {}", h.destination_mac,
                     h.source_mac, h.vlan ? h.vlan->priority : -1, h.vlan ? h.vlan->id : -1, h.dscp,
                     h.ecn, h.identification, h.time_to_live, h.source_ip, h.destination_ip,
                     h.source_port);
}

std::string fields_of(const LocalRouteHeader& h) {
  return fmt::format("lrh {} {} {} {}", h.lane, h.service_level, h.destination_lid, h.source_lid);
}

std::string fields_of(const RdmaFrame& frame) {
  const TransportHeaders& h = frame.transport;
  std::string text = std::visit([](const auto& kind) { return fields_of(kind); }, frame.network);
  text += fmt::format(" bth {} {} {} {} {} {} {}", h.opcode, h.partition_key, h.fecn, h.becn,
                      h.queue_pair, h.wants_ack, h.sequence);
  if (h.reth) text += fmt::format(" reth {} {} {}", h.reth->address, h.reth->key, h.reth->length);
  if (h.aeth) text += fmt::format(" aeth {} {}", h.aeth->syndrome, h.aeth->message_number);
  if (h.deth) text += fmt::format(" deth {} {}", h.deth->key, h.deth->source_queue_pair);
  if (h.immediate) text += fmt::format(" immediate {}", *h.immediate);
  return text + fmt::format(" {} bad {}", frame.payload, frame.has_bad_icrc);
}

std::string fields_of(const MacControlFrame& frame) {
  return fmt::format("pfc {:x} {} {}", frame.source_mac, frame.pause.enabled, frame.pause.quanta);
}

std::string fields_of(const CreditUpdate& update) {
  return fmt::format("credit {} {} {}", update.lane, update.blocks_sent, update.credit_limit);
}

std::string all_fields_of(const WireFrame& frame) {
  return std::visit([](const auto& kind) { return fields_of(kind); }, frame);
}

/// A frame's decoded fields as text, or the reason why it is malformed.
std::string decoding_of(Protocol protocol, const Octets& octets) {
  const auto decoded = decode(protocol, octets);
  if (const auto* fault = std::get_if<Malformed>(&decoded)) return fault->reason;
  return all_fields_of(std::get<WireFrame>(decoded));
}

/// Draws frames with any values in their fields.
class FrameDrawer {
 public:
  explicit FrameDrawer(Protocol protocol) : is_roce_(protocol == Protocol::kRoce) {}

  WireFrame any() {
    if (random_.chance(0.9)) return packet();
    if (!is_roce_) return CreditUpdate{lane(), field<std::uint16_t>(12), field<std::uint16_t>(12)};
    MacControlFrame frame{field<MacAddress>(48), {field<LaneMask>(8)}};
    for (std::uint16_t& quanta : frame.pause.quanta) quanta = field<std::uint16_t>();
    return frame;
  }

  RdmaFrame packet() {
    RdmaFrame frame;
    if (is_roce_) {
      frame.network = roce();
    } else {
      frame.network = LocalRouteHeader{lane(), field<std::uint8_t>(4), field<std::uint16_t>(),
                                       field<std::uint16_t>()};
    }
    // Each opcode's extended headers, and whether it has a payload, by their initials.
    const std::vector<std::pair<int, std::string>> opcodes{
        {0x00, "p"},   {0x01, "p"},  {0x02, "p"},   {0x03, "ip"},
        {0x04, "p"},   {0x05, "ip"}, {0x06, "rp"},  {0x07, "p"},
        {0x08, "p"},   {0x09, "ip"}, {0x0A, "rp"},  {0x0B, "rip"},
        {0x0C, "r"},   {0x0D, "ap"}, {0x0E, "p"},   {0x0F, "ap"},
        {0x10, "ap"},  {0x11, "a"},  {0x20, "p"},   {0x26, "rp"},
        {0x2B, "rip"}, {0x64, "dp"}, {0x65, "dip"}, {is_roce_ ? 0x81 : 0x80, ""}};
    const auto& row = opcodes[random_.below(opcodes.size())];
    const auto has = [&](char part) { return row.second.find(part) != std::string::npos; };
    TransportHeaders& h = frame.transport;
    h = {static_cast<std::uint8_t>(row.first),
         field<std::uint16_t>(),
         flag(),
         flag(),
         word(24),
         flag(),
         word(24)};
    if (has('r')) h.reth = Reth{random_.bits(), word(32), word(32)};
    if (has('a')) h.aeth = Aeth{field<std::uint8_t>(), word(24)};
    if (has('d')) h.deth = Deth{word(32), word(24)};
    if (has('i')) h.immediate = word(32);
    if (has('p')) frame.payload.resize(random_.below(random_.chance(0.02) ? 4097 : 40));
    for (std::uint8_t& byte : frame.payload) byte = field<std::uint8_t>();
    frame.has_bad_icrc = random_.chance(0.1);
    return frame;
  }

 private:
  template <class Number>
  Number field(int bits = 8 * sizeof(Number)) {
    return static_cast<Number>(random_.bits() >> (64 - bits));
  }
  std::uint32_t word(int bits) { return field<std::uint32_t>(bits); }
  bool flag() { return random_.chance(0.5); }
  Lane lane() { return static_cast<Lane>(random_.below(kNoLane)); }

  RoceHeaders roce() {
    RoceHeaders h{field<MacAddress>(48),
                  field<MacAddress>(48),
                  std::nullopt,
                  field<std::uint8_t>(6),
                  field<std::uint8_t>(2),
                  field<std::uint16_t>(),
                  field<std::uint8_t>(),
                  word(32),
                  word(32),
                  field<std::uint16_t>()};
    if (flag()) h.vlan = VlanTag{field<std::uint8_t>(3), field<std::uint16_t>(12)};
    return h;
  }

  bool is_roce_;
  Random random_{1, "frames"};
};

RdmaFrame small_write(Protocol protocol) {
  RdmaFrame frame;
  if (protocol == Protocol::kInfiniband) frame.network = LocalRouteHeader{};
  frame.transport.opcode = 0x0A;
  frame.transport.reth = Reth{0x1000, 7, 5};
  frame.payload = {1, 2, 3, 4, 5};
  return frame;
}

}  // namespace

// The InfiniBand specification's examples of the CRCs (volume 1, section 7.8.4).
TEST(FrameCodec, GivesTheSpecificationsIcrcVcrcAndLpcrc) {
  RdmaFrame frame{LocalRouteHeader{7, 1, 0x375C, 0x17D2}};
  frame.transport = {0x0A, 0x2487, false, false, 0x87B1B3, false, 0x0DEC2A};
  frame.transport.reth = Reth{0x01710A1C015D4002, 0x38F27A05, 14};
  frame.payload = from_hex("BB884D85FD5CFBA4728BC0690ED4");
  EXPECT_EQ(with_link_crc(Protocol::kInfiniband, frame), from_hex("7012375C000E17D2"
                                                                  "0A2024870087B1B3000DEC2A"
                                                                  "01710A1C015D400238F27A050000000E"
                                                                  "BB884D85FD5CFBA4728BC0690ED40000"
                                                                  "9625B75A"
                                                                  "45FA"));
  EXPECT_EQ(with_link_crc(Protocol::kInfiniband, CreditUpdate{5, 0x10D, 0x21B}),
            from_hex("010D521BF9C9"));
}

TEST(FrameCodec, DecodesWhatItEncoded) {
  for (const Protocol protocol : {Protocol::kRoce, Protocol::kInfiniband}) {
    FrameDrawer drawer(protocol);
    for (int i = 0; i < 5000; ++i) {
      const WireFrame frame = drawer.any();
      Octets octets = with_link_crc(protocol, frame);
      ASSERT_GE(octets.size(), protocol == Protocol::kRoce ? 64 : 6);
      ASSERT_TRUE(strip_link_crc(protocol, octets));
      ASSERT_EQ(decoding_of(protocol, octets), all_fields_of(frame));
    }
  }
}

TEST(FrameCodec, TheLinkCrcSeesEveryBit) {
  for (const Protocol protocol : {Protocol::kRoce, Protocol::kInfiniband}) {
    const Octets good = with_link_crc(protocol, small_write(protocol));
    for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
      Octets octets = good;
      octets[bit / 8] ^= static_cast<std::uint8_t>(1 << bit % 8);
      EXPECT_FALSE(strip_link_crc(protocol, octets)) << bit;
    }
    Octets stub{0};
    EXPECT_FALSE(strip_link_crc(protocol, stub));
  }
}

TEST(FrameCodec, AChangeIsSeenUnlessTheFieldIsVariant) {
  const auto bytes_unseen = [](Protocol protocol) {
    const Octets good = encode(small_write(protocol));
    std::vector<std::size_t> unseen;
    for (std::size_t at = 0; at < good.size(); ++at) {
      Octets octets = good;
      octets[at] ^= 0x10;
      if (decoding_of(protocol, octets).find("bad false") != std::string::npos)
        unseen.push_back(at);
    }
    return unseen;
  };
  // The bytes that may change unnoticed are the virtual lane's, and the byte that has FECN.
  EXPECT_THAT(bytes_unseen(Protocol::kInfiniband), ElementsAre(0, 12));
  // On RoCE they are the MAC addresses, the UDP checksum and FECN's byte. The IP checksum covers
  // the traffic class and the TTL.
  EXPECT_THAT(bytes_unseen(Protocol::kRoce),
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 40, 41, 46));
}

TEST(FrameCodec, ForwardingChangesOnlyTheForwardableBitsAndNotTheIcrc) {
  for (const Framing& framing :
       {Framing{}, Framing{Protocol::kRoce, 4096, {}, {}, 9}, Framing{Protocol::kInfiniband}}) {
    RdmaFrame frame = small_write(framing.protocol);
    auto* roce = std::get_if<RoceHeaders>(&frame.network);
    if (framing.vlan) roce->vlan = VlanTag{3, 9};
    const Octets before = encode(frame);
    frame.transport.fecn = roce == nullptr;
    if (roce != nullptr) {
      roce->source_mac = roce->destination_mac = 0xFFFF'FFFF'FFFF;
      roce->ecn = RoceHeaders::kCongestionExperienced;
      --roce->time_to_live;
    }
    const Octets after = encode(frame);
    Octets mask = forwardable_bits(framing);
    EXPECT_EQ(mask.size(), identifying_bytes(framing));
    mask.resize(before.size());
    for (std::size_t at = 0; at < before.size(); ++at)
      EXPECT_EQ((before[at] ^ after[at]) & ~mask[at], 0) << at;
    EXPECT_FALSE(is_marked(framing, before));
    EXPECT_TRUE(is_marked(framing, after));
  }
}

TEST(FrameCodec, NoPartOfAFrameIsAFrame) {
  for (const Protocol protocol : {Protocol::kRoce, Protocol::kInfiniband}) {
    Octets octets = encode(small_write(protocol));
    while (!octets.empty()) {
      octets.pop_back();
      // A 4 B frame looks like InfiniBand's flow-control packet. Only the LPCRC would show
      // otherwise.
      if (protocol == Protocol::kInfiniband && octets.size() == 4) continue;
      EXPECT_TRUE(std::holds_alternative<Malformed>(decode(protocol, octets))) << octets.size();
    }
  }
}

TEST(FrameCodec, SaysWhatIsWrong) {
  const auto with_byte = [](Protocol protocol, std::size_t at, std::uint8_t value) {
    Octets octets = encode(small_write(protocol));
    octets[at] = value;
    return decoding_of(protocol, octets);
  };
  EXPECT_THAT(with_byte(Protocol::kRoce, 13, 0x06), HasSubstr("EtherType"));
  EXPECT_THAT(with_byte(Protocol::kRoce, 14, 0x46), HasSubstr("options"));
  EXPECT_THAT(with_byte(Protocol::kRoce, 22, 1), HasSubstr("IP checksum"));
  EXPECT_THAT(with_byte(Protocol::kRoce, 37, 0), HasSubstr("4791"));
  EXPECT_THAT(with_byte(Protocol::kRoce, 39, 0), HasSubstr("UDP length"));
  EXPECT_THAT(with_byte(Protocol::kRoce, 42, 0x15), HasSubstr("opcode is unknown"));
  EXPECT_THAT(with_byte(Protocol::kRoce, 42, 0x11), HasSubstr("takes none"));
  EXPECT_THAT(with_byte(Protocol::kInfiniband, 0, 0xF0), HasSubstr("management lane"));
  EXPECT_THAT(with_byte(Protocol::kInfiniband, 1, 0x01), HasSubstr("raw"));
  EXPECT_THAT(with_byte(Protocol::kInfiniband, 1, 0x03), HasSubstr("GRH's version"));
  EXPECT_THAT(with_byte(Protocol::kInfiniband, 5, 99), HasSubstr("LRH's length"));
}

}  // namespace weft
