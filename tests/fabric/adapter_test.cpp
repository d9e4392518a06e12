// Whole fabrics against formulas: the adapter's host path and its transports.

#include "support/testing.hpp"

namespace weft {
namespace {

const std::string kBandwidth = R"(
fabric = { protocol = "infiniband", topology = "direct" }
link = { rate = "NDR", length = "0m" }
traffic.t = { pattern = "bandwidth", size = "64KiB", iterations = 2000 }
)";

/// Sending on the link or on PCIe takes almost no time, so only the latencies named here count.
const std::string kLatency = R"(
fabric.topology = "direct"
link = { rate = "6.4Tbps", delay = "10ns" }
hca = { post_interval = "100ns", send_latency = "30ns", receive_latency = "50ns", pcie.read_latency = "400ns" }
traffic.t = { pattern = "latency", size = 8, iterations = 11 }
)";

const std::string kLossyLink = R"(
fabric = { protocol = "infiniband", hosts = 3 }
link = { loss = 0.01, mtu = 1024 }
hca = { preset = "connectx7", ack_timeout = "100us", retries = 20, first_sequence = 16777000 }
traffic.t = { pattern = "incast", size = 3000001, verify = true, segments = 7 }
)";

void expect_limit(const std::vector<std::string>& keys, double gbps, const std::string& resource) {
  const auto result = run(kBandwidth, keys);
  EXPECT_NEAR(result["goodput_gbps"], gbps, gbps * 0.01) << keys.front();
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr(resource));
}

}  // namespace

TEST(AdapterLimits, EachResourceSetsTheRateAndIsNamed) {
  expect_limit({"hca.preset=connectx7"}, 400.0 * 4096 / 4128, "the link");
  expect_limit({"hca.pcie.generation=4", "hca.pcie.lanes=8"}, 105.8, "PCIe to the host");
  expect_limit({"hca.pcie.tags=16", "hca.pcie.max_read_request=1KiB", "hca.pcie.read_latency=2us"},
               16 * 1024 * 8 / 2000.0 * 64 / 65, "tags");  // one read in 65 fetches a descriptor
  expect_limit({"hca.message_rate=10", "traffic.t.size=256"}, 10 * 256 * 8e-3, "message rate");
  expect_limit({"hca.post_interval=500ns", "traffic.t.size=256"}, 256 * 8 / 500.0,
               "the CPU that posts");
  expect_limit({"hca.post_interval=500ns", "hca.doorbell.batch=8", "traffic.t.size=256"},
               8 * 256 * 8 / (500.0 + 7 * 250), "the CPU that posts");
  expect_limit({"hca.cache.queue_pairs=8", "traffic.t.queue_pairs=9", "traffic.t.iterations=50"},
               4096 * 8 / 400.0, "context cache");
  expect_limit({"hca.cache.queue_pairs=9", "traffic.t.queue_pairs=9", "traffic.t.iterations=200"},
               396.9, "the link");
  expect_limit({"hca.send_buffer=16KiB", "hca.pcie.read_latency=4us"}, 4 * 4096 * 8 / 4000.0,
               "send buffer");
  expect_limit({"hca.memory=gpu_direct", "hca.gpu.rate=150Gbps"}, 150, "GPU");
  expect_limit({"hca.memory=gpu_staged", "hca.gpu.copy_rate=120Gbps"}, 120, "staging");
  expect_limit({"hca.receive_buffer=17KiB", "link.length=198m"}, 4 * 4096 * 8 / 2082.6, "credits");
}

TEST(AdapterLimits, ReadsAreBoundedByThoseOutstanding) {
  const auto result = run(kBandwidth, {"traffic.t.op=read", "traffic.t.size=1KiB",
                                       "hca.outstanding_reads=4", "link.delay=5us"});
  EXPECT_NEAR(result["goodput_gbps"], 4 * 1024 * 8 / 10'022.0, 0.01);
  EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("outstanding_reads"));
  EXPECT_EQ(result.port("host0", 0, "PortXmitData"), 2000.0 * (1024 + 28) / 4);
}

TEST(AdapterLimits, AnOutboundBacklogLeavesArrivalsAlone) {
  const auto result =
      run(kBandwidth +
              "traffic.in = { pattern = 'flows', flows = [{ src = 0, dst = 1, size = '16MiB' }] }",
          {"hca.preset=connectx7", "hca.message_rate=1", "traffic.t.size=64",
           "traffic.t.outstanding=1000"});
  EXPECT_GT(result["traffic.in.goodput_gbps"], 390);
}

TEST(AdapterLimits, AStagedGpuTakesNoMoreThanItsCopiesCarry) {
  const auto result =
      run("traffic.t = { pattern = 'incast', size = '4MiB' }",
          {"hca.memory=gpu_staged", "hca.gpu.copy_rate=50Gbps", "hca.congestion=none"});
  // Eight copies of 4 MiB at 50 Gb/s: one out of a sender's GPU, and seven into the receiver's.
  EXPECT_NEAR(result["fct.max_ns"], 8 * 4194304.0 * 8 / 50, 10e3);
}

TEST(AdapterLimits, EachSegmentTakesAReadOfItsOwn) {
  const auto result = run(kBandwidth, {"hca.pcie.tags=8", "hca.pcie.read_latency=1us",
                                       "traffic.t.size=400", "traffic.t.segments=2"});
  // Each message takes three of the 8 tags for 1 us: two for its segments and one for its
  // descriptor.
  EXPECT_NEAR(result["goodput_gbps"], 8 / 3.0 * 400 * 8 / 1000, 0.1);
}

TEST(AdapterLatency, IsTheSumOfItsNamedTerms) {
  const auto latency = [](const std::vector<std::string>& keys) {
    return run(kLatency, keys)["traffic.t.perftest_latency_ns"];
  };
  const double wire = 30 + 10 + 50;
  const double inline_write = 100 + 200 + wire + 200;
  EXPECT_NEAR(latency({}), inline_write, 0.5);
  EXPECT_NEAR(latency({"traffic.t.inline=0"}), inline_write + 400, 0.5);
  EXPECT_NEAR(latency({"hca.doorbell.descriptor=0"}), inline_write + 400, 0.5);
  EXPECT_NEAR(latency({"traffic.t.op=send", "traffic.t.transport=ud"}), inline_write, 0.5);
  EXPECT_NEAR(latency({"traffic.t.op=read"}), inline_write + 400 + wire, 0.5);
  EXPECT_NEAR(latency({"traffic.t.inline=0", "hca.memory=gpu_direct"}),
              100 + 200 + 1000 + wire + 500, 0.5);
  EXPECT_NEAR(latency({"hca.memory=gpu_staged"}), inline_write + 2 * 5000, 1.5);
}

TEST(AdapterLatency, TheStagesAddUpToTheCompletionTime) {
  const auto result = run(kLatency, {"traffic.t.inline=0", "hca.doorbell.descriptor=0"});
  double sum = 0;
  for (const auto& [stage, time_ns] : std::map<std::string, double>{{"post", 100},
                                                                    {"doorbell", 200},
                                                                    {"descriptor", 400},
                                                                    {"schedule", 0},
                                                                    {"dma_read", 400},
                                                                    {"send", 0},
                                                                    {"network", 180},
                                                                    {"completion", 200}}) {
    EXPECT_NEAR(result["stage." + stage + "_ns"], time_ns, 0.5) << stage;
    sum += result["stage." + stage + "_ns"];
  }
  EXPECT_NEAR(sum, result["fct.mean_ns"], 1e-6);
}

TEST(Perftest, HasARowForEachSize) {
  const auto result = run(kBandwidth, {"traffic.t.size=[64B, 4KiB]", "hca.post_interval=200ns",
                                       "traffic.t.bidirectional=true"});
  const auto& rows = result.tables.at("t");
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].at("iterations"), 4000);
  EXPECT_NEAR(rows[0].at("message_rate_mpps"), 10, 0.01);
  EXPECT_NEAR(rows[1].at("bandwidth_mib_per_s"), 10e6 * 4096 / (1 << 20), 40);
  EXPECT_THAT(result.out, HasSubstr("BW average[Gb/sec]"));
}

TEST(SlowHost, PushesBackWithoutLossAndIsNoStall) {
  for (const std::string protocol : {"roce", "infiniband"}) {
    const std::string scenario = R"(
      fabric.hosts = 3
      hca.congestion = "none"
      traffic.t = { pattern = "incast", size = "10MB" }
      fault.f = { kind = "slow_host", host = 0, start = "10us", duration = "20ms" })";
    const auto stalled = run(scenario, {"fabric.protocol=" + protocol});
    EXPECT_EQ(stalled.status, "completed");
    EXPECT_EQ(stalled["drops.total"], 0);
    EXPECT_NEAR(stalled["fct.max_ns"], 20.4e6, 0.02e6);
    EXPECT_GT(stalled.port("switch0", 0, "wait_ns"), 19.9e6);
    EXPECT_THAT(stalled.findings_of("bottleneck"), HasSubstr("host0: the slow host"));
    EXPECT_NEAR(run(scenario, {"fabric.protocol=" + protocol, "fault.f.rate=10Gbps"})["fct.max_ns"],
                10e3 + 19.5e6 * 0.8, 0.05e6);
  }
}

TEST(SlowHost, DropsOnALossyPriority) {
  const auto result = run(R"(
    fabric.topology = "direct"
    switch.pfc.enabled = false
    traffic.t = { pattern = "bandwidth", transport = "ud", size = 4096, iterations = 100 }
    fault.f = { kind = "slow_host", host = 0 })");
  EXPECT_EQ(result["drops.receive_buffer"], 100 - 128 * 1024 / 4166);
}

TEST(Transport, EveryByteArrivesOnceDespiteLoss) {
  for (const std::string operation : {"write", "send", "read"}) {
    std::map<std::string, double> repeats;
    for (const std::string recovery : {"go_back_n", "selective"}) {
      const auto result =
          run(kLossyLink, {"traffic.t.op=" + operation, "hca.recovery=" + recovery});
      EXPECT_EQ(result["data.checked_bytes"], 6'000'002) << operation << recovery;
      EXPECT_EQ(result["data.wrong_bytes"], 0);
      EXPECT_EQ(result.exit_status, 0);
      repeats[recovery] = result["retransmits.packets"];
      // To recover one lost read response, both a request and a response are repeated.
      if (recovery == "selective") {
        EXPECT_LE(repeats[recovery], (operation == "read" ? 2.1 : 1) * result["drops.total"])
            << operation;
      }
    }
    EXPECT_GT(repeats["go_back_n"], 5 * repeats["selective"]);
  }
}

TEST(Transport, GoBackNEndsEvenIfEachBurstLosesThePacketsThatAskForAnAnswer) {
  const auto result = run(R"(
    fabric.hosts = 2
    link = { rate = "800Gbps", length = "0m", mtu = 1000 }
    switch = { pfc.enabled = false, buffer = { size = "64KiB", alpha = 1, egress_alpha = 0.25 } }
    hca = { congestion = "none", ack_every = 16, ack_timeout = "2ms" }
    traffic.a = { pattern = "incast", size = 35000 })");
  EXPECT_GT(result["drops.total"], 0);
  EXPECT_EQ(result["flows.completed"], 1);
}

TEST(Transport, AnUnreliableMessageArrivesWholeOrNotAtAll) {
  const auto result =
      run(kBandwidth, {"link.loss=0.02", "traffic.t.transport=uc", "traffic.t.verify=true"});
  EXPECT_NEAR(result["data.checked_bytes"] / (2000 * 65'536), std::pow(0.98, 16), 0.04);
  EXPECT_EQ(result["data.wrong_bytes"], 0);
  EXPECT_EQ(result.port("host0", 0, "PortXmitPkts"), 0);
}

TEST(Transport, ASendWaitsForAReceiveOrFails) {
  for (const std::string recovery : {"go_back_n", "selective"}) {
    std::vector<std::string> keys{"traffic.t.op=send",      "traffic.t.iterations=40",
                                  "traffic.t.verify=true",  "hca.receive_queue=4",
                                  "hca.repost_delay=100us", "hca.recovery=" + recovery};
    const auto result = run(kBandwidth, keys);
    EXPECT_EQ(result["data.checked_bytes"], 40 * 65'536);
    // The 40 messages need 9 reposts of four receives, each after a little over 100 us.
    EXPECT_NEAR(result["fct.max_ns"], 9 * 107e3, 9 * 8e3);
    EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("posted receives"));
    keys.emplace_back("hca.rnr_retries=2");
    EXPECT_EQ(run_failing(kBandwidth, keys)["flows.failed"], 36);
  }
}

TEST(Congestion, TimelyKeepsTheQueueNearItsBounds) {
  const std::string incast = R"(
    warmup = "5ms"
    stop = "20ms"
    link.rate = "100Gbps"
    traffic.t = { pattern = "incast", size = "1GB" })";
  EXPECT_GT(run(incast, {"hca.congestion=none"})["latency.p50_ns"], 2e6);
  const auto result = run(incast, {"hca.congestion=timely"});
  EXPECT_LT(result["latency.p99_ns"], 500e3);
  EXPECT_GT(result["goodput_gbps"], 60);
}

TEST(Congestion, FecnFreesAVictimOfAnIncast) {
  const std::string scenario = R"(
    warmup = "1ms"
    stop = "3ms"
    fabric = { protocol = "infiniband", topology = "leaf_spine", leaves = 2, spines = 1, uplink_rate = "NDR" }
    link.rate = "EDR"
    traffic.hot = { pattern = "flows", flows = [
      { src = 1, dst = 0, size = "1GB" }, { src = 4, dst = 0, size = "1GB" }, { src = 5, dst = 0, size = "1GB" }] }
    traffic.victim = { pattern = "flows", flows = [{ src = 6, dst = 3, size = "1GB" }] })";
  // Hosts 4 and 5 share half of host 0's link. The victim queues behind them, and gets their rate.
  EXPECT_NEAR(run(scenario)["traffic.victim.goodput_gbps"], 99.2 / 4, 1);
  const auto result = run(scenario, {"hca.congestion=infiniband"});
  EXPECT_GT(result["traffic.victim.goodput_gbps"], 90);
  EXPECT_GT(result["traffic.hot.goodput_gbps"], 80);
}

}  // namespace weft
