// Whole fabrics against formulas: how memory, links and losses are shared.

#include "support/testing.hpp"

namespace weft {
namespace {

/// Hosts 1 and 2 each stream to host 0, in priorities 1 and 2.
const std::string kTwoClasses = R"(
warmup = "200us"
stop = "1200us"
fabric.hosts = 3
link = { rate = "100Gbps", mtu = 1000, overhead = 24 }
hca.congestion = "none"
traffic.a = { pattern = "flows", priority = 1, flows = [{ src = 1, dst = 0, size = "1GB" }] }
traffic.b = { pattern = "flows", priority = 2, flows = [{ src = 2, dst = 0, size = "1GB" }] }
)";

double b_over_a(const test::Run& result) {
  return result["traffic.b.goodput_gbps"] / result["traffic.a.goodput_gbps"];
}

/// Hosts 1 to `senders` each send 2,000 datagrams to host 0. Each has its own traffic table.
std::string datagram_incast(int senders) {
  std::string toml = fmt::format("fabric.hosts = {}\nswitch.pfc.enabled = false\n", senders + 1);
  for (int host = 1; host <= senders; ++host) {
    toml += fmt::format(R"(traffic.h{} = {{ pattern = "flows", transport = "ud", flows = [)", host);
    for (int i = 0; i < 2000; ++i)
      toml += fmt::format("{{ src = {}, dst = 0, size = 4096 }},", host);
    toml += "] }\n";
  }
  return toml;
}

}  // namespace

TEST(DynamicThresholds, LosslessIngressesSettleAtTheirShare) {
  for (const auto& [senders, alpha] : {std::pair{2, 0.125}, {4, 1.0}, {7, 0.5}}) {
    const auto result = run(fmt::format(R"(
      hca.congestion = "none"
      link.length = "0m"
      switch = {{ preset = "ideal", buffer = {{ size = "8MB", alpha = {}, reserved = 0 }} }}
      traffic.in = {{ pattern = "incast", senders = {}, size = "10MB" }})",
                                        alpha, senders));
    const double share = senders * alpha / (1 + senders * alpha);
    EXPECT_NEAR(result["buffer.peak_bytes"] / 8e6, share, 0.02);
    EXPECT_EQ(result["drops.total"], 0);
  }
}

TEST(DynamicThresholds, ALossyQueueSettlesAtItsShare) {
  for (const double alpha : {0.25, 2.0}) {
    const auto result =
        run(datagram_incast(2), {"switch.buffer.size=4MB", "switch.buffer.alpha=none",
                                 fmt::format("switch.buffer.egress_alpha={}", alpha)});
    EXPECT_NEAR(result["buffer.peak_bytes"] / 4e6, alpha / (1 + alpha), 0.002);
    EXPECT_EQ(result["drops.egress"], result["drops.total"]);
    EXPECT_EQ(result.port("switch0", 0, "PortXmitDiscards"), result["drops.total"]);
  }
}

TEST(LaneWeights, HoldInEveryOrganisation) {
  for (const auto& organisation :
       std::vector<std::vector<std::string>>{{"switch.architecture=shared_buffer"},
                                             {},
                                             {"switch.crossbar.speedup=1"},
                                             {"switch.architecture=input_fifo"}}) {
    std::vector<std::string> keys{"fabric.protocol=infiniband", "link.qos.low=1:64,2:192"};
    keys.insert(keys.end(), organisation.begin(), organisation.end());
    EXPECT_NEAR(b_over_a(run(kTwoClasses, keys)), 3, 0.03);
  }
}

TEST(LaneWeights, LevelsMappedToOneLaneShareItEqually) {
  EXPECT_NEAR(b_over_a(run(kTwoClasses, {"fabric.protocol=infiniband", "link.qos.low=1:64,2:192",
                                         "link.qos.sl_to_vl=[0,2,2]"})),
              1, 0.01);
}

TEST(LaneWeights, EthernetServesByDeficitOrStrictly) {
  const std::string lossless = "switch.pfc.priorities=[1,2]";
  EXPECT_NEAR(b_over_a(run(kTwoClasses, {lossless, "link.qos.weights=[1,2,5,1,1,1,1,1]"})), 2.5,
              0.02);
  EXPECT_EQ(b_over_a(run(kTwoClasses, {lossless, "link.qos.strict=[1]"})), 0);
}

TEST(Priorities, ALossyOneDropsBesideALosslessOne) {
  const auto result = run(kTwoClasses, {"switch.pfc.priorities=[1]", "switch.buffer.size=1MiB"});
  EXPECT_GT(result.port("switch0", 1, "pauses_sent"), 0);
  EXPECT_EQ(result.port("switch0", 2, "pauses_sent"), 0);
  EXPECT_GT(result["drops.total"], 0);
  EXPECT_EQ(result.port("switch0", 2, "drops_ingress"), result["drops.total"]);
}

TEST(EqualSenders, FinishTogether) {
  for (const std::string protocol : {"roce", "infiniband"}) {
    for (const std::string architecture : {"shared_buffer", "input_voq", "input_fifo"}) {
      const auto result =
          run(R"(
        hca.congestion = "none"
        traffic.in = { pattern = "incast", size = "16MB" })",
              {"fabric.protocol=" + protocol, "switch.architecture=" + architecture});
      EXPECT_GT(result["fct.min_ns"] / result["fct.max_ns"], 0.99) << protocol << architecture;
    }
  }
}

TEST(EqualSenders, ShareALaneWhileAnotherLaneIsBusy) {
  const auto result = run(R"(
    fabric.protocol = "infiniband"
    traffic.a = { pattern = "flows", priority = 1, flows = [{ src = 1, dst = 0 }, { src = 3, dst = 0 }] }
    traffic.b = { pattern = "flows", priority = 2, flows = [{ src = 2, dst = 0, size = "9MB" }] })");
  EXPECT_GT(result["traffic.a.fct.min_ns"] / result["traffic.a.fct.max_ns"], 0.99);
}

TEST(EqualSenders, AreNotHeldBackByTheirOwnAcknowledgements) {
  const auto result = run(R"(
    fabric.protocol = "infiniband"
    traffic.in = { pattern = "incast", senders = 3, size = "10MB" }
    traffic.back = { pattern = "flows", flows = [{ src = 0, dst = 1, size = "30MB" }] })");
  EXPECT_GT(result["traffic.in.fct.min_ns"] / result["traffic.in.fct.max_ns"], 0.97);
}

TEST(EqualSenders, LoseEquallyAtAFullQueue) {
  for (const int senders : {2, 3}) {
    for (const std::string preset : {"ideal", "generic"}) {
      const auto result = run(datagram_incast(senders),
                              {"switch.preset=" + preset, "switch.buffer.egress_limit=100KB"});
      // In each packet time, every sender's packet arrives and only one leaves. The rest are
      // dropped, except for the 24 or fewer that the queue holds.
      EXPECT_NEAR(result["drops.total"], 2000 * (senders - 1), 24);
      for (int host = 1; host <= senders; ++host) {
        EXPECT_NEAR(result[fmt::format("traffic.h{}.goodput_gbps", host)] * senders /
                        result["goodput_gbps"],
                    1, 0.005)
            << preset;
      }
    }
  }
}

TEST(QueuePairs, OfOneHostTakeTurns) {
  const auto result = run(R"(
    traffic.out = { pattern = "flows", flows = [
      { src = 0, dst = 1, size = "4MiB" }, { src = 0, dst = 2, size = "4MiB" }, { src = 0, dst = 3, size = "4MiB" }] })");
  EXPECT_NEAR(result["fct.max_ns"] - result["fct.min_ns"], 2 * 83.56, 2);
}

TEST(Dcqcn, ASlowerFeedbackLoopLetsTheQueueGrow) {
  const std::string incast = R"(traffic.in = { pattern = "incast", senders = 2, size = "20MB" })";
  const double prompt_bytes = run(incast)["buffer.peak_bytes"];
  // The queue grows at 400 Gb/s while the feedback is delayed, which adds 1 MB in 20 us.
  for (const std::string delay : {"cnp_delay", "reaction_delay"}) {
    EXPECT_NEAR(run(incast, {"hca.dcqcn." + delay + "=20us"})["buffer.peak_bytes"] - prompt_bytes,
                1e6, 1e5);
  }
  const auto spaced = run(incast, {"hca.dcqcn.cnp_interval=1s"});
  EXPECT_EQ(spaced["ecn.notifications"], 2);
}

}  // namespace weft
