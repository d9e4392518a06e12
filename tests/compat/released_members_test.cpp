// The members that release 0.1's classes had, used as a program for that release would.

#include <weft/harness/testbench.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// Reads the payload of each packet that passes.
struct Reader : LinkEndpoint {
  tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                     sc_core::sc_time& delay) override {
    if (phase == LinkPhase::kPacket && transfer.packet.has_cargo())
      bytes += (*cargo)[transfer.packet.attachment].bytes.size();
    return peer != nullptr ? peer->nb_transport_fw(transfer, phase, delay) : tlm::TLM_COMPLETED;
  }

  const CargoHold* cargo = nullptr;
  LinkInterface* peer = nullptr;
  std::size_t bytes = 0;
};

const char* const kTwoSenders = R"(
  fabric.hosts = 3
  traffic.t = { pattern = "incast", size = "40KB", start = "1us", verify = true })";

}  // namespace

TEST(Released, AFabricShowsItsDevicesAndTheirMemory) {
  Testbench bench("bench", Scenario::parse(kTwoSenders));
  Fabric& fabric = bench.fabric();
  sc_core::sc_start(1700, sc_core::SC_NS);
  const Switch& device = fabric.switch_at(3);
  EXPECT_GT(device.queue_bytes(0, 3), 0);
  EXPECT_GE(device.buffer_bytes(), device.queue_bytes(0, 3));
  EXPECT_THAT(device.outputs_holding(1), ElementsAre(0));
  EXPECT_FALSE(device.has_freed_all_cells());
  EXPECT_GT(fabric.packets_held(), 0);

  sc_core::sc_start();
  EXPECT_TRUE(device.has_freed_all_cells() && device.ingress_buffer()->is_empty());
  EXPECT_EQ(device.peak_buffer_bytes(), bench.result().metrics.at("buffer.peak_bytes"));
  EXPECT_EQ(device.steps_taken(),
            2 * 2 * 20);  // 20 packets and 20 acknowledgements, each admitted and then queued
  EXPECT_EQ(device.crossbar(), nullptr);
  EXPECT_EQ(device.engine(), nullptr);
  EXPECT_EQ(fabric.hosts().size(), 3);
  EXPECT_EQ(fabric.device(0).port(0).counters().packets_received, 20);
  EXPECT_EQ(fabric.verifier().checked_bytes(), 80'000);
  EXPECT_EQ(fabric.aggregator().trees_built(), 0);
  EXPECT_EQ(fabric.nvlink().bytes_carried(), 0);
  EXPECT_EQ(least_flight_ps(fabric.switches()), fabric.device(0).port(0).config().flight_out_ps());
  EXPECT_FALSE(fabric.plan().link.uses_credits());
}

TEST(Released, ATapReadsCargo) {
  Testbench bench("bench", Scenario::parse(kTwoSenders));
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  Reader tap;
  tap.cargo = &bench.fabric().cargo();
  tap.peer = &bench.host(1).port(0).divert_to(tap);
  sc_core::sc_start();
  EXPECT_EQ(tap.bytes, 40'000);
  EXPECT_THAT(bench.result().failures(), testing::IsEmpty());
}

TEST(Released, PortsAreDivertedAndTheirSwitchAccountsForThem) {
  Testbench bench("bench", Scenario::parse(kTwoSenders));
  Reader sink;
  sink.cargo = &bench.fabric().cargo();
  Switch& device = *bench.fabric().switches()[0];
  for (PortId id = 0; id < device.port_count(); ++id) device.port(id).divert(sink);
  sc_core::sc_start(10, sc_core::SC_US);
  EXPECT_EQ(sink.bytes, 80'000);
  device.account_for(20, 100);
  EXPECT_EQ(bench.fabric().packets_held(), 20);
  EXPECT_EQ(device.buffer_bytes(), 100 * 256);
}

}  // namespace weft
