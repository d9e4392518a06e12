// What hosts and reduction engines do with packets that something in a link has changed, as RTL
// may.

#include <weft/base/random.hpp>
#include <weft/fabric/element_model.hpp>
#include <weft/link/link_element.hpp>
#include <weft/wire/frame_codec.hpp>
#include <weft/wire/packet_frames.hpp>
#include <weft/wire/rdma_fields.hpp>

#include "seams/run_here.hpp"

namespace weft {
namespace {

/// Called with each packet that travels towards the first device in the element's `link` key.
std::function<void(Packet&, const Framing&)> tamper;
Framing tampered_framing;

class Tamperer final : public LinkElement {
 public:
  explicit Tamperer(const sc_core::sc_module_name& name) : LinkElement(name) {}
  LinkSide sockets(int side) override { return ways_[side].sockets; }

 private:
  struct Way : LinkEndpoint {
    Way(Tamperer& element, int index)
        : owner(element), side(index), sockets("side" + std::to_string(index), *this) {}

    tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                       sc_core::sc_time& delay) override {
      if (phase == LinkPhase::kPacket && side == 1) tamper(transfer.packet, tampered_framing);
      return owner.ways_[1 - side].sockets.tx->nb_transport_fw(transfer, phase, delay);
    }

    Tamperer& owner;
    int side;
    LinkSockets sockets;
  };

  std::array<Way, 2> ways_{{{*this, 0}, {*this, 1}}};
};

const ElementModels::Entry kTamperer("tamperer", [](const Settings& settings, const Names&) {
  tampered_framing = Framing::from(settings);
  return ElementModel{
      [](const ElementContext& context) { return std::make_unique<Tamperer>(context.name); }};
});

/// Flips a bit in every 50th packet's frame, and counts the flips.
void flip_bits(int& flips) {
  tamper = [&flips, seen = 0](Packet& packet, const Framing& framing) mutable {
    if (++seen % 50 != 0) return;
    Octets octets = encode(frame_of(packet, framing, 0));
    octets[octets.size() - 8] ^= 1;
    const auto frame = std::get<RdmaFrame>(std::get<WireFrame>(decode(framing.protocol, octets)));
    packet.has_bad_icrc = frame.has_bad_icrc;
    if (packet.moves_bytes()) packet.payload.edit().bytes = frame.payload;
    ++flips;
  };
}

/// Host 0 receives writes, sends and reads, and the responses to its own. There is no other
/// traffic.
const std::string kBothWays = R"(
  fabric.hosts = 2
  link.mtu = 256
  hca = { congestion = "none", ack_timeout = "20us", retries = 100 }
  [traffic]
  write_in = { pattern = "flows", verify = true, flows = [{ src = 1, dst = 0, size = 200_000 }] }
  write_out = { pattern = "flows", verify = true, flows = [{ src = 0, dst = 1, size = 200_000 }] }
  send_in = { pattern = "flows", op = "send", verify = true, flows = [{ src = 1, dst = 0, size = 200_000 }] }
  read_in = { pattern = "flows", op = "read", verify = true, flows = [{ src = 1, dst = 0, size = 200_000 }] }
  read_out = { pattern = "flows", op = "read", verify = true, flows = [{ src = 0, dst = 1, size = 200_000 }] }
  [element.e]
  model = "tamperer"
)";
const std::string kAtHost0 = "link = ['host0', 'switch0']";
const std::string kAtHost1sSwitchPort = "link = ['switch0', 'host1']";

/// Runs a scenario without link checkers, which would report a changed size as a violation.
Result run_unchecked(const std::string& toml, const std::vector<std::string>& assignments) {
  Scenario scenario = Scenario::parse(toml);
  scenario.override_with(assignments);
  Testbench bench("bench", scenario);
  bench.mute_reports();
  return run_alone(bench);
}

void expect_repair_of_flipped_bits(const std::string& toml, const std::vector<std::string>& keys,
                                   double checked_bytes) {
  int flips = 0;
  flip_bits(flips);
  const Metrics metrics = run_here(toml, keys).metrics;
  EXPECT_GT(flips, 10);
  EXPECT_EQ(metrics.at("drops.icrc"), flips);
  EXPECT_EQ(metrics.at("drops.total"), flips);
  EXPECT_GT(metrics.at("retransmits.packets"), 0);
  EXPECT_EQ(metrics.at("data.checked_bytes"), checked_bytes);
  EXPECT_EQ(metrics.at("data.wrong_bytes"), 0);
}

struct Change {
  Opcode victim;
  void (*make)(Packet&);
};

/// Each change makes a packet that no correct peer would send.
const std::vector<Change> kChanges{
    {Opcode::kWriteFirst, [](Packet& p) { p.ends_message = true; }},  // short of its DMA length
    {Opcode::kWriteFirst, [](Packet& p) { p.queue_pair = 0x123456; }},
    {Opcode::kWriteFirst, [](Packet& p) { p.opcode = Opcode::kWrite, p.starts_message = false; }},
    {Opcode::kWriteFirst, [](Packet& p) { p.destination = 1; }},
    {Opcode::kWrite, [](Packet& p) { p.source = 0; }},
    {Opcode::kWrite, [](Packet& p) { set_unreliable(p); }},
    {Opcode::kWrite, [](Packet& p) { p.payload = {}, p.payload_bytes = 100; }},
    {Opcode::kWrite, [](Packet& p) { p.payload.edit().bytes.resize(3); }},
    {Opcode::kWrite, [](Packet& p) { p.opcode = Opcode::kReadResponse; }},
    {Opcode::kSend, [](Packet& p) { p.payload = {}; }},
    {Opcode::kSend, [](Packet& p) { p.opcode = Opcode::kDatagram; }},
    {Opcode::kReadRequest, [](Packet& p) { p.payload = {}; }},
    {Opcode::kReadRequest, [](Packet& p) { p.payload.edit().header.read_packets = 0; }},
    {Opcode::kReadRequest, [](Packet& p) { p.payload.edit().header.read_packets += 1; }},
    {Opcode::kReadResponse, [](Packet& p) { p.sequence += 5000; }},
    {Opcode::kReadResponse, [](Packet& p) { p.payload = {}, p.payload_bytes = 4; }},
    {Opcode::kAck, [](Packet& p) { p.opcode = Opcode::kCnp; }},
    {Opcode::kAck, [](Packet& p) { p.sequence += 5000; }},
    {Opcode::kAck, [](Packet& p) { p.sequence = 0xFF0000; }},
    {Opcode::kAck, [](Packet& p) { p.opcode = Opcode::kNak, p.sequence += 5000; }},
    {Opcode::kAck, [](Packet& p) { p.opcode = Opcode::kRnrNak, p.sequence += 5000; }},
    {Opcode::kAck, [](Packet& p) { p.opcode = Opcode::kReadResponse, p.payload_bytes = 256; }},
    {Opcode::kAck, [](Packet& p) { p.queue_pair = 0x123456; }},
    {Opcode::kAck, [](Packet& p) { p.source = 0; }},
};

/// Changes one field of a few packets to any value.
void change_at_random(Packet& p, Random& random) {
  if (!random.chance(0.05)) return;
  const auto near = [&](auto value, int range) {
    return static_cast<decltype(value)>(value + random.below(2 * range + 1) - range);
  };
  const std::uint64_t choice = random.below(9);
  if (choice == 0) p.opcode = static_cast<Opcode>(random.below(kOpcodeTraits.size()));
  if (choice == 1) p.sequence = near(p.sequence, random.chance(0.9) ? 9 : 1 << 23) & 0xFFFFFF;
  if (choice == 2) p.queue_pair = near(p.queue_pair, 2);
  if (choice == 3) p.payload_bytes = static_cast<std::uint16_t>(random.below(257));
  if (choice == 4) p.starts_message = !p.starts_message;
  if (choice == 5) p.ends_message = !p.ends_message;
  if (choice == 6) p.transport_word = near(p.transport_word, 9);
  if (choice == 7) p.payload = {};
  if (choice == 8 && p.payload) {
    MessageHeader& header = p.payload.edit().header;
    header.address = random.chance(0.5) ? near(header.address, 5000) : random.bits();
    header.offset = near(count_of(header.offset), 300);
    header.sends_before = near(header.sends_before, 1);
  }
}

/// A changed packet may look valid but be false, so this checks only the accounting, not the data.
void expect_to_outlast_random_changes(const std::vector<std::string>& keys) {
  tamper = [random = Random(1, "changes")](Packet& packet, const Framing&) mutable {
    change_at_random(packet, random);
  };
  const Result result = run_unchecked(R"(
    stop = "1ms"
    fabric.hosts = 3
    link.mtu = 256
    hca = { ack_timeout = "10us", retries = 3 }
    element.e = { model = "tamperer", link = ["host0", "switch0"] }
    [traffic]
    write = { pattern = "uniform", load = 0.01, size = 900, verify = true }
    send = { pattern = "uniform", load = 0.01, size = 900, verify = true, op = "send" }
    read = { pattern = "uniform", load = 0.01, size = 900, verify = true, op = "read" }
    uc = { pattern = "uniform", load = 0.01, size = 900, transport = "uc" }
    ud = { pattern = "uniform", load = 0.01, size = 200, transport = "ud" }
  )",
                                      keys);
  EXPECT_GT(result.metrics.at("drops.malformed"), 50);
  for (const Finding& finding : result.findings)
    EXPECT_TRUE(finding.kind != "violation" ||
                finding.message.find("arrived wrong") != std::string::npos)
        << finding.message;
}

}  // namespace

TEST(BadIcrc, PassesASwitchAndIsDroppedAndRepairedAtAHost) {
  expect_repair_of_flipped_bits(kBothWays + kAtHost1sSwitchPort, {}, 1'000'000);
}

TEST(BadIcrc, GivesItsCreditsBack) {
  expect_repair_of_flipped_bits(
      kBothWays + kAtHost0,
      {"fabric.protocol=infiniband", "hca.recovery=selective", "hca.receive_buffer=2KiB"},
      1'000'000);
}

TEST(BadIcrc, IsDroppedAndRepairedAtAReductionEngine) {
  expect_repair_of_flipped_bits(R"(
    fabric = { protocol = "infiniband", hosts = 2 }
    link.mtu = 256
    traffic.a = { pattern = "all_reduce", algorithm = "sharp", size = 200_000, verify = true }
    element.e = { model = "tamperer", link = ["switch0", "host1"] }
  )",
                                {}, 400'000);
}

TEST(MalformedPackets, AreEachOneDropAndDoNoHarm) {
  std::vector<bool> is_made(kChanges.size());
  tamper = [&](Packet& packet, const Framing&) {
    for (std::size_t i = 0; i < kChanges.size(); ++i) {
      if (is_made[i] || kChanges[i].victim != packet.opcode) continue;
      is_made[i] = true;
      return kChanges[i].make(packet);
    }
  };
  const Result result = run_unchecked(kBothWays + kAtHost0, {});
  EXPECT_THAT(result.failures(), testing::IsEmpty());
  EXPECT_THAT(is_made, testing::Each(true));
  EXPECT_EQ(result.metrics.at("drops.malformed"), kChanges.size());
  EXPECT_EQ(result.metrics.at("data.checked_bytes"), 1'000'000);
  EXPECT_EQ(result.metrics.at("data.wrong_bytes"), 0);
}

TEST(MalformedPackets, NeverUpsetGoBackN) { expect_to_outlast_random_changes({}); }

TEST(MalformedPackets, NeverUpsetSelectiveRecoveryOrTheDmaEngine) {
  expect_to_outlast_random_changes({"hca.recovery=selective", "hca.preset=connectx7"});
}

}  // namespace weft
