// Atomics among a user's own blocks.

#include <weft/link/link_element.hpp>
#include <weft/wire/frame_codec.hpp>
#include <weft/wire/packet_frames.hpp>
#include <weft/wire/rdma_fields.hpp>

#include "seams/run_here.hpp"

namespace weft {
namespace {

const std::string kTenAtomics = R"(
  fabric.topology = "direct"
  traffic.t = { pattern = "incast", op = "fetch_add", atomics = 10 }
)";

/// Called with each packet that passes the element, in either direction.
std::function<void(Packet&)> meddle;

class Meddler final : public LinkElement {
 public:
  explicit Meddler(const sc_core::sc_module_name& name) : LinkElement(name) {}
  LinkSide sockets(int side) override { return (side == 0 ? near_ : far_).sockets; }

 private:
  struct Way : LinkEndpoint {
    Way(const char* name, Way* far) : other(far), sockets(name, *this) {}

    tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                       sc_core::sc_time& delay) override {
      if (phase == LinkPhase::kPacket) meddle(transfer.packet);
      return other->sockets.tx->nb_transport_fw(transfer, phase, delay);
    }

    Way* other;
    LinkSockets sockets;
  };

  Way near_{"near", &far_};
  Way far_{"far", &near_};
};

const ElementModels::Entry kMeddler("meddler", [](const Settings&, const Names&) {
  return ElementModel{
      [](const ElementContext& context) { return std::make_unique<Meddler>(context.name); }};
});

Result run_meddled(const std::string& keys = "") {
  Testbench bench("bench",
                  Scenario::parse(kTenAtomics + keys +
                                  "element.e = { model = 'meddler', link = ['host0', 'host1'] }"));
  bench.mute_reports();
  return run_alone(bench);
}

void expect_caught(const Result& result) {
  EXPECT_EQ(result.metrics.at("flows.completed"), 10);
  EXPECT_EQ(result.metrics.at("atomics.wrong_values"), 1);
  EXPECT_THAT(result.failures(), ElementsAre(HasSubstr("wrong")));
}

TEST(AtomicCheck, CatchesAValueThatIsReturnedTwice) {
  meddle = [](Packet& packet) {
    if (is_atomic_reply(packet) && packet.sequence == 4)
      packet.payload.edit().bytes = bytes_of_word(3);
  };
  expect_caught(run_meddled());
}

TEST(AtomicCheck, CatchesAValueThatTheCounterNeverHad) {
  meddle = [](Packet& packet) {
    if (is_atomic_reply(packet) && packet.sequence == 4)
      packet.payload.edit().bytes = bytes_of_word(~std::uint64_t{0});
  };
  expect_caught(run_meddled());
}

TEST(AtomicCheck, CatchesALastAtomicThatAddsTwice) {
  meddle = [](Packet& packet) {
    if (packet.opcode == Opcode::kReadRequest && packet.sequence == 9)
      packet.payload.edit().header.atomic.operand = 2;
  };
  expect_caught(run_meddled());
}

TEST(AtomicFrames, ThatAreMisalignedAreDroppedAndSentAgain) {
  meddle = [is_first = true](Packet& packet) mutable {
    if (std::exchange(is_first, false)) packet.payload.edit().header.address += 4;
  };
  const Result result = run_meddled();
  EXPECT_EQ(result.metrics.at("drops.malformed"), 1);
  EXPECT_EQ(result.metrics.at("atomics.counter_sum"), 10);
  EXPECT_THAT(result.failures(), testing::IsEmpty());
}

void expect_round_trip(const Packet& packet, const Framing& framing) {
  const Octets octets = encode(frame_of(packet, framing, 0));
  EXPECT_EQ(octets.size() + link_crc_bytes(framing.protocol), packet.frame_bytes);
  const auto frame = std::get<RdmaFrame>(std::get<WireFrame>(decode(framing.protocol, octets)));
  const PacketHeaders read = headers_of(frame, framing, 2).value();
  const auto fields = [](const PacketHeaders& of) {
    return std::tuple(of.opcode, atomic_kind(of), is_atomic_reply(of), of.frame_bytes,
                      of.payload_bytes, of.transport_word, of.sequence);
  };
  EXPECT_EQ(fields(read), fields(packet));
  EXPECT_EQ(data_of(frame), packet.payload->bytes);
  if (is_atomic_reply(packet)) return;
  const MessageHeader& header = packet.payload->header;
  const AtomicEth eth = frame.transport.atomic_eth.value();
  EXPECT_EQ(std::tie(eth.address, eth.swap_or_add, eth.compare),
            std::tie(header.address, header.atomic.operand, header.atomic.compare));
}

TEST(AtomicFrames, DecodeToWhatWasEncoded) {
  int frames = 0;
  meddle = [&](Packet& packet) {
    expect_round_trip(packet, Framing{Protocol::kInfiniband});
    ++frames;
  };
  run_meddled(R"(
    fabric.protocol = "infiniband"
    traffic.u = { pattern = "incast", op = "compare_swap", atomics = 10 }
  )");
  EXPECT_EQ(frames, 40);
}

const Transports::Entry kOlderTransport("older", [](const Settings&) { return TransportScheme{}; });
const HostModels::Entry kOlderHost("older", [](const Settings&) { return DeviceModel{}; });
const Networks::Entry kOlderLevel("older", [](const NetworkContext&) { return nullptr; });

TEST(AtomicsAndOlderBlocks, AreRefusedAndNotTakenForReads) {
  EXPECT_THAT(refusal_of_plan(kTenAtomics + "hca.transport = 'older'"),
              HasSubstr("hca.transport has no atomics"));
  EXPECT_THAT(
      refusal_of_plan(kTenAtomics + "override.h = { match = 'host0', hca.model = 'older' }"),
      HasSubstr("host 0 is not Weft's own adapter"));
  EXPECT_THAT(refusal_of_plan(kTenAtomics + "fidelity = 'older'"), HasSubstr("atomics need"));
}

TEST(AtomicsAndOlderBlocks, AreRefusedAsTheyStartIfAHostHasBeenReplaced) {
  const PlanAmendments::Entry replacing("replacing", [](const Settings&, FabricPlan& plan) {
    plan.replace_device(2, plan.model_of(2).make);
  });
  // Before the run, this pattern checks only the first two hosts, so the error comes later.
  EXPECT_THAT(error_of([] {
                run_here(
                    "fabric.hosts = 3\nstop = '10us'\n"
                    "traffic.t = { pattern = 'uniform', op = 'fetch_add' }");
              }),
              HasSubstr("host 2 is not Weft's own adapter"));
}

}  // namespace
}  // namespace weft
