// The four delivery modes: their headers, their acknowledgements, and how they find losses.

#include "fabrics.hpp"

namespace weft {
namespace {

double bytes_sent_by(const test::Run& result, const std::string& host) {
  return 4 * result.port(host, 0, "PortXmitData");
}

double packets_sent_by(const test::Run& result, const std::string& host) {
  return result.port(host, 0, "PortXmitPkts");
}

const std::string kHundredPackets = kSlowPair + one_flow(0, 1, "400KiB");

}  // namespace

TEST(UltraEthernetHeaders, AWriteHasTheSpecificationsSizes) {
  const auto header_bytes = [](const Keys& keys) {
    return bytes_sent_by(run(kHundredPackets, keys), "host0") / 100 - 4096;
  };
  EXPECT_EQ(header_bytes({}), 106);
  EXPECT_EQ(header_bytes({"hca.uet.crc=false"}), 102);
  EXPECT_EQ(header_bytes({"traffic.t.transport=rod"}), 106);
  EXPECT_EQ(header_bytes({"hca.congestion=rccc"}), 110);
  EXPECT_EQ(header_bytes({"link.vlan=5"}), 110);
  EXPECT_EQ(header_bytes({"link.overhead=64"}), 64);
}

TEST(UltraEthernetHeaders, ADatagramHasFourBytesOfDeliveryHeaderAndNoAnswer) {
  const auto result = run(kSlowPair + one_flow(0, 1, "1002B"), {"traffic.t.transport=uud"});
  EXPECT_EQ(bytes_sent_by(result, "host0"), 1002 + 106 - 12 + 4);
  EXPECT_EQ(packets_sent_by(result, "host1"), 0);
}

TEST(UltraEthernetDelivery, TheFirstPacketCarriesData) {
  const auto result = run(kSlowPair + one_flow(0, 1, "4KiB"));
  const double ack_ns = (82 + kGapBytes) * 8 / 33.776;
  EXPECT_NEAR(result["fct.max_ns"], 1000 + 1000 + ack_ns + 1000, 0.01);
  EXPECT_NEAR(result["fabric.round_trip_ns"], result["fct.max_ns"], 0.01);
  EXPECT_EQ(packets_sent_by(result, "host0"), 1);
}

TEST(UltraEthernetDelivery, AStreamFillsTheLinkInEveryMode) {
  for (const std::string mode : {"rud", "rod", "rudi"}) {
    for (const std::string operation : {"write", "read"}) {
      const auto result =
          run(kFourSpines + one_flow(0, 5, "32MiB"),
              {"traffic.t.transport=" + mode, "traffic.t.op=" + operation, "hca.preset=connectx7"});
      EXPECT_NEAR(result["goodput_gbps"], 100 * kPayloadShare, 1) << mode << " " << operation;
      EXPECT_EQ(result["retransmits.packets"], 0) << mode << " " << operation;
    }
  }
}

TEST(UltraEthernetDelivery, AcknowledgementsAreCoalesced) {
  const std::string toml = kFourSpines + one_flow(0, 5, "4MiB");
  // One ACK for every four packets. The first and the last packet may each add one.
  EXPECT_NEAR(packets_sent_by(run(toml), "host5"), 1024.0 / 4, 2);
  EXPECT_EQ(packets_sent_by(run(toml, {"hca.ack_every=1"}), "host5"), 1024);
  EXPECT_EQ(packets_sent_by(run(toml, {"traffic.t.transport=rudi"}), "host5"), 1024);
}

TEST(UltraEthernetDelivery, OrderedDeliveryKeepsToOnePath) {
  const auto uplinks_used = [](const std::string& mode) {
    const auto result = run(kFourSpines + one_flow(0, 5, "1MiB"), {"traffic.t.transport=" + mode});
    int used = 0;
    for (int port = 4; port < 8; ++port) used += result.port("leaf0", port, "PortXmitPkts") > 0;
    return used;
  };
  EXPECT_EQ(uplinks_used("rod"), 1);
  EXPECT_EQ(uplinks_used("rud"), 4);
}

TEST(UltraEthernetLoss, UnorderedDeliveryRepeatsOnlyWhatWasLostAndOrderedAllThatFollowed) {
  const auto repeats_a_loss = [](const std::string& mode) {
    const auto result = run(
        kFourSpines + one_flow(0, 1, "64MiB"),
        {"traffic.t.transport=" + mode, "link.loss=0.001", "link.delay=2us", "hca.ack_every=8"});
    return result["retransmits.packets"] / result["drops.link_loss"];
  };
  EXPECT_NEAR(repeats_a_loss("rud"), 8.0 / 9, 0.2);  // one loss in nine is of an ACK
  EXPECT_GT(repeats_a_loss("rod"), 15);              // the round trip holds 25 packets
}

TEST(UltraEthernetLoss, WithoutTrimmingItIsInferredBeforeAnyTimeout) {
  const auto result = run(kFourSpines + one_flow(0, 5, "16MiB"),
                          {"switch.trim.enabled=false", "link.loss=0.001", "hca.ack_timeout=1s"});
  EXPECT_GT(result["retransmits.inferred"], 0);
  EXPECT_EQ(result["retransmits.timeouts"], 0);
  EXPECT_LT(result["fct.max_ns"], 1.2 * kSixteenToOneNs);
}

TEST(UltraEthernetLoss, AProbeFindsALostTail) {
  const auto result =
      run(kSlowPair + one_flow(0, 1, "40KiB"),
          {"hca.uet.infer_losses=true", "hca.ack_timeout=1s",
           "fault.cut={ kind = 'link_down', host = 0, start = '8500ns', duration = '3us' }"});
  EXPECT_GT(result["retransmits.probes"], 0);
  EXPECT_LT(result["fct.max_ns"], 50e3);
}

/// The first probe comes after 3 round trips, and the later ones after 5, 10, 20 and so on.
TEST(UltraEthernetLoss, ProbesThatBringNothingGrowRarer) {
  const auto result = run(
      kSlowPair + one_flow(0, 1, "64B"),
      {"fault.dead={ kind = 'link_down', host = 0, reroute_delay = '1s' }",
       "hca.uet.infer_losses=true", "hca.ack_timeout=1s", "fabric.round_trip=10us", "stop=4ms"});
  EXPECT_EQ(result["retransmits.probes"], 7);
}

TEST(UltraEthernetLoss, TheTimeoutAllowsForQueuesThatNothingLimits) {
  for (const std::string lossless :
       {"switch.pfc.enabled=true", "link.flow_control=credits", "switch.trim.threshold=none"}) {
    const auto result = run(kSixteenToOne, {"fabric.hosts=100", "traffic.t.size=256KiB",
                                            "traffic.t.transport=rudi", lossless});
    EXPECT_EQ(result["retransmits.packets"], 0) << lossless;
  }
}

TEST(UltraEthernetDelivery, CheckingTheDataCostsNoPacket) {
  for (const std::string mode : {"rud", "rod", "rudi"}) {
    const std::string toml = kFourSpines + "traffic.t = { pattern = 'bandwidth', size = '8KiB' }";
    const auto checked = run(toml, {"traffic.t.transport=" + mode, "traffic.t.verify=true"});
    EXPECT_EQ(checked["data.checked_bytes"], checked["flows.total"] * 8192) << mode;
    EXPECT_EQ(packets_sent_by(checked, "host1"), checked["flows.total"] * 2) << mode;
  }
}

TEST(UltraEthernetLoss, TheTimeoutDoublesUntilTheRetriesRunOut) {
  const auto result =
      run_failing(kSlowPair + one_flow(0, 1, "64B"),
                  {"fault.dead={ kind = 'link_down', host = 0, reroute_delay = '1s' }",
                   "hca.uet.infer_losses=false", "hca.ack_timeout=100us", "hca.retries=3"});
  EXPECT_EQ(result["flows.failed"], 1);
  EXPECT_EQ(result["drops.total"], 4);
  EXPECT_NEAR(result["time.end_ns"], (1 + 2 + 4 + 8) * 100e3, 2e3);
}

TEST(UltraEthernetDelivery, ServesEveryCollectiveWithTheRightData) {
  for (const std::string pattern :
       {"all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast"}) {
    const auto result =
        run(kFourSpines + "traffic.t = { size = '256KiB', verify = true }",
            {"traffic.t.pattern=" + pattern, "link.loss=0.002", "hca.preset=connectx7"});
    EXPECT_GT(result["data.checked_bytes"], 0) << pattern;
    EXPECT_EQ(result["data.wrong_bytes"], 0) << pattern;
    EXPECT_EQ(result["flows.completed"], result["flows.total"]) << pattern;
  }
}

TEST(UltraEthernetDelivery, RefusesWhatTheProtocolLacks) {
  const auto refusal = [](const Keys& keys) { return refusal_of_chip(kHundredPackets, keys); };
  EXPECT_THAT(refusal({"traffic.t.transport=uc"}), HasSubstr("no unreliable connections"));
  EXPECT_THAT(refusal({"traffic.t.transport=rudi", "traffic.t.op=send"}), HasSubstr("twice"));
  EXPECT_THAT(refusal({"hca.congestion=hpcc"}), HasSubstr("RoCEv2's"));
  EXPECT_THAT(refusal({"fabric.protocol=roce", "hca.congestion=nscc"}),
              HasSubstr("ultra_ethernet"));
  EXPECT_THAT(refusal({"fabric.protocol=roce", "traffic.t.transport=rod"}),
              HasSubstr("ultra_ethernet"));
}

}  // namespace weft
