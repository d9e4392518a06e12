// Whole fabrics against formulas: latency and rate.

#include "support/testing.hpp"

namespace weft {
namespace {

/// One datagram of 1,090 B on the wire, which take 87.2 ns, over two cables of 100 ns.
const std::string kOnePacket = R"(
fabric.hosts = 2
link = { rate = "100Gbps", delay = "100ns" }
traffic.one = { pattern = "flows", transport = "ud", flows = [{ src = 1, dst = 0, size = 1000 }] }
)";

const std::string kStream = R"(
warmup = "20us"
stop = "120us"
fabric.hosts = 2
hca.congestion = "none"
traffic.stream = { pattern = "incast", size = "1GB" }
)";

}  // namespace

TEST(IdleLatency, CutThroughToTheCycle) {
  // The first 64 B have arrived at 105.12 ns, so the switch accepts the packet at the clock edge at
  // 106 ns. The pipeline's 250 cycles, the second cable and the packet's own time follow.
  for (const std::string architecture : {"shared_buffer", "input_voq", "input_fifo"}) {
    EXPECT_DOUBLE_EQ(run(kOnePacket, {"switch.architecture=" + architecture})["latency.p50_ns"],
                     106 + 250 + 100 + 87.2);
  }
  EXPECT_DOUBLE_EQ(run(kOnePacket, {"switch.clock=800MHz"})["latency.p50_ns"],
                   106.25 + 250 * 1.25 + 100 + 87.2);
}

TEST(IdleLatency, StoreAndForwardToTheCycle) {
  EXPECT_DOUBLE_EQ(run(kOnePacket, {"switch.forwarding=store_and_forward"})["latency.p50_ns"],
                   188 + 250 + 100 + 87.2);
  EXPECT_DOUBLE_EQ(run(kOnePacket, {"switch.preset=ideal"})["latency.p50_ns"], 2 * (100 + 87.2));
}

TEST(IdleLatency, EachStageAndThePhyAddTheirOwn) {
  const double base_ns = 543.2;
  for (const auto& [stage, cycles] : std::map<std::string, int>{
           {"parse", 60}, {"admit", 20}, {"route", 80}, {"arbitrate", 40}, {"egress", 50}}) {
    const std::string longer = fmt::format("switch.pipeline.{}_cycles={}", stage, cycles + 7);
    EXPECT_DOUBLE_EQ(run(kOnePacket, {longer})["latency.p50_ns"], base_ns + 7) << stage;
  }
  EXPECT_DOUBLE_EQ(run(kOnePacket, {"link.phy_latency=30ns"})["latency.p50_ns"], base_ns + 60);
}

TEST(LineRate, IsWhatTheHeadersLeaveAtEveryRate) {
  for (const int gbps : {10, 25, 400, 1600}) {
    const auto result = run(kStream, {fmt::format("link.rate={}Gbps", gbps), "stop=5ms"});
    EXPECT_NEAR(result["goodput_gbps"], gbps * 4096.0 / 4178, gbps * 0.001);
    EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("the link"));
  }
  // For each acknowledgement, a 6 B credit update travels in the same direction as the data.
  for (const auto& [name, gbps] :
       std::map<std::string, double>{{"SDR", 8}, {"FDR", 600.0 / 11}, {"XDR", 800}}) {
    const auto result =
        run(kStream, {"fabric.protocol=infiniband", "link.rate=" + name, "stop=10ms"});
    EXPECT_NEAR(result["goodput_gbps"], gbps * 4096 / (4122 + 6), gbps * 0.001) << name;
  }
}

TEST(SwitchLimits, ADatapathTakesWholeCycles) {
  const auto result =
      run(kStream, {"switch.pipeline.width=32B", "switch.buffer.size=1MiB", "stop=2ms"});
  EXPECT_NEAR(result["goodput_gbps"], 4096 * 8.0 / 130, 0.1);  // 4,158 B in 130 cycles of 1 ns
  EXPECT_EQ(result["drops.total"], 0);
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("datapath"));
}

TEST(SwitchLimits, DataAndAcknowledgementsShareThePacketRate) {
  const auto result = run(kStream, {"link.mtu=256B", "switch.pipeline.packets_per_cycle=0.25",
                                    "switch.clock=500MHz", "switch.buffer.size=1MiB", "stop=2ms"});
  EXPECT_NEAR(result["goodput_gbps"], 0.125 / 2 * 256 * 8, 0.5);
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("packet rate"));
}

TEST(SwitchLimits, ASlowCrossbarSetsTheRate) {
  const auto result =
      run(kStream, {"fabric.protocol=infiniband", "switch.crossbar.speedup=0.5", "stop=2ms"});
  EXPECT_NEAR(result["goodput_gbps"], 200.0 * 4096 / 4122, 0.1);
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("speed of the crossbar"));
}

TEST(SwitchLimits, FifoInputsMeetKarolsLimit) {
  const auto result = run(R"(
    warmup = "50us"
    stop = "500us"
    fabric = { protocol = "infiniband", hosts = 32 }
    link = { rate = "EDR", mtu = 2048 }
    switch = { preset = "ideal", architecture = "input_fifo" }
    traffic.all = { pattern = "uniform", transport = "ud", size = 2048, load = 1 })");
  EXPECT_NEAR(result["goodput_gbps"] / (32 * 100.0 * 2048 / 2082), 0.594, 0.015);
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("head-of-line"));
}

TEST(Slowdown, ALoneFlowTakesExactlyItsBestTimeAcrossMixedRates) {
  for (const std::string uplink : {"25Gbps", "400Gbps"}) {
    for (const int bytes : {1, 4096, 5000, 1'000'003}) {
      const auto result = run(fmt::format(R"(
        fabric = {{ topology = "fat_tree", radix = 4, uplink_rate = "{}" }}
        link.rate = "100Gbps"
        hca = {{ congestion = "none", ack_every = 1000 }}
        switch.preset = "ideal"
        traffic.a = {{ pattern = "flows", flows = [{{ src = 0, dst = 15, size = {} }}] }})",
                                          uplink, bytes));
      EXPECT_EQ(result["slowdown.min"], 1) << uplink << " " << bytes;
    }
  }
}

TEST(Queueing, PoissonArrivalsWaitAsInAnMD1Queue) {
  const auto result = run(R"(
    stop = "20ms"
    fabric.topology = "direct"
    link = { rate = "100Gbps", mtu = 1200, overhead = 50 }
    traffic.all = { pattern = "uniform", transport = "ud", size = 1200, load = 0.6 })");
  EXPECT_NEAR(result["fct.mean_ns"], 100 * (1 + 0.6 / (2 * 0.4)), 2);
  EXPECT_NEAR(result["goodput_gbps"], 2 * 60 * 1200.0 / 1250, 1);
}

}  // namespace weft
