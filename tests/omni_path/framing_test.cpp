// What an Omni-Path link carries, and the keys that it refuses.

#include <weft/wire/framing.hpp>

#include "fabrics.hpp"

namespace weft::omni {
namespace {

/// The data rate of a link with four lanes. A transfer packet carries 128 B of data in sixteen
/// 65-bit flits, which are followed by `bits_after_flits` more bits.
double data_gbps(int bits_after_flits) {
  return 4 * 25.78125 * 1024 / (16 * 65 + bits_after_flits);
}

std::string refusal_of(const std::string& protocol, const std::string& keys,
                       const std::string& command = "check") {
  const Workspace workspace;
  workspace.write("s.toml", fmt::format("fabric = {{ protocol = '{}', hosts = 4 }}\n{}\n{}",
                                        protocol, keys, Write{"t", 0, 1, 100}.toml()));
  const test::Outcome outcome = workspace.shell("weft " + command + " s.toml");
  EXPECT_EQ(outcome.exit_status, 2) << keys;
  return outcome.err;
}

}  // namespace

TEST(OmniPathFraming, PadsHeadersAndATailByteToWholeFlits) {
  const Framing framing = Framing::from(settings_of({{"fabric.protocol", "omni_path"}}));
  EXPECT_EQ(framing.mtu_bytes, 10'240);
  EXPECT_EQ(framing.frame_bytes(Opcode::kAck), 32);      // 8 + 12 + 4 + 4 + 1
  EXPECT_EQ(framing.frame_bytes(Opcode::kSend, 4), 32);  // 8 + 12 + 4 + 4 + 1
  EXPECT_EQ(framing.frame_bytes(Opcode::kSend, 5), 40);  // the payload is padded to 8
  EXPECT_EQ(framing.largest_wire_bytes(), kLargeBytes);
}

TEST(OmniPathFraming, GivesTheLineRateAtEachMtuAndCrc) {
  constexpr int kPackets = 20;
  for (const auto& [crc_bits, bits_after_flits] : {std::pair(14, 16), {16, 16}, {48, 48}}) {
    for (const int mtu : {256, 512, 1024, 2048, 4096, 8192, 10'240}) {
      const auto fct_of = [&, crc = crc_bits](int packets) {
        return fct_ns(run(kStar + Write{"t", 0, 1, packets * mtu}.toml(),
                          {fmt::format("link.mtu={}", mtu), fmt::format("link.crc_bits={}", crc)}),
                      "t");
      };
      const int credit_bytes = crc_bits == 14 ? 0 : 8;  // for each packet's acknowledgement
      // Waiting for the switch's clock delays a packet, and its acknowledgement, by up to 1 ns
      // each.
      EXPECT_NEAR(fct_of(2 * kPackets) - fct_of(kPackets),
                  kPackets * (mtu + 32 + credit_bytes) * 8 / data_gbps(bits_after_flits), 2)
          << mtu << " " << crc_bits;
    }
  }
}

TEST(OmniPathFraming, CreditsTakeAFlitOnlyWithoutSpareBits) {
  const std::string toml = "fabric = { protocol = 'omni_path', topology = 'direct' }\n" +
                           Write{"t", 0, 1, 50 * 10'240, 0, 0, 1, "uc"}.toml();
  EXPECT_EQ(run(toml).port("host1", 0, "busy_ns"), 0);
  EXPECT_NEAR(run(toml, {"link.crc_bits=16"}).port("host1", 0, "busy_ns"), 50 * kFlitNs, 0.01);
}

TEST(OmniPathFraming, TheFlowLevelHasTheSameRate) {
  constexpr int kPackets = 10'000;
  const Workspace workspace;
  workspace.write("s.toml", "fidelity = 'flow'\nlink.crc_bits = 48\n" + kStar +
                                Write{"t", 0, 1, kPackets * 10'240, 0, 0, 1, "uc"}.toml());
  ASSERT_EQ(workspace.shell("weft run s.toml --out out").exit_status, 0);
  const auto result = workspace.results_in("out");
  const double expected_ns = kPackets * (10'240 + 32) * 8 / data_gbps(48);
  EXPECT_NEAR(fct_ns(result, "t"), expected_ns, 1'000);
}

TEST(OmniPathPreset, ASwitchTakes105Nanoseconds) {
  const auto latency_ns = [](const std::string& fabric) {
    return run(fabric + Write{"t", 0, 2, 1'000}.toml(), {"link.delay=0ns"})["latency.mean_ns"];
  };
  EXPECT_NEAR((latency_ns(kTwoLeaves) - latency_ns(kStar)) / 2, 105.5, 0.5);
}

TEST(OmniPathKeys, ThoseThatMakeNoSenseAreRefusedWithTheReason) {
  for (const auto& [keys, reason] : std::vector<std::pair<std::string, std::string>>{
           {"link.mtu = 9000", "Omni-Path has no MTU of 9000"},
           {"link.mtu = '16KiB'", "8192B or 10240B"},
           {"link.rate = 'EDR'", "a speed of InfiniBand"},
           {"link.vlan = 5", "only Ethernet has VLAN tags"},
           {"link.overhead = '10B'", "whole flits"},
           {"link.retry = false", "always replay"},
           {"link.retry_scheme = 'llr'", "always replay"},
           {"hca.congestion = 'hpcc'", "HPCC is RoCEv2's"},
           {"link.replay.frames = 4", "always replay"},
           {"link.qos.strict = [1]", "by the tables"},
           {"hca.dcqcn.g = 0.5", "DCQCN is RoCEv2's"},
           {"link.flow_control = 'pfc'", "Omni-Path links use credits"},
           {"switch.pfc.enabled = true", "Omni-Path links use credits, not PFC"},
           {"switch.pfc.quanta = 100", "use credits, not PFC"},
           {"switch.buffer.alpha = 2", "its own buffer and credits"},
           {"switch.pipeline.width = '64B'", "at the rate of their links"},
           {"switch.architecture = 'input_voq'", "flit by flit"},
           {"switch.preset = 'quantum2'", "does not speak omni_path"},
           {"hca.preset = 'connectx5'", "does not speak omni_path"},
           {"hca.congestion = 'dcqcn'", "DCQCN is RoCEv2's"},
           {"link.preemption.ranks = [1, 1, 1, 1, 1, 1, 1, 1, 1]", "at most 8"}})
    EXPECT_THAT(refusal_of("omni_path", keys), AllOf(HasSubstr("s.toml:2"), HasSubstr(reason)));
  EXPECT_THAT(refusal_of("omni_path", "", "run --out out --capture host0"), HasSubstr("flits"));
  EXPECT_THAT(refusal_of("omni_path", "", "characterize"), HasSubstr("flits"));
}

TEST(OmniPathKeys, AreRefusedOnOtherProtocols) {
  for (const char* protocol : {"infiniband", "roce"}) {
    EXPECT_THAT(refusal_of(protocol, "link.crc_bits = 16"), HasSubstr("only Omni-Path has"));
    EXPECT_THAT(refusal_of(protocol, "link.preemption.limit = 0"),
                HasSubstr("only Omni-Path's links interrupt a packet"));
    EXPECT_THAT(refusal_of(protocol, "hca.preset = 'opa100'"), HasSubstr("does not speak"));
  }
  EXPECT_THAT(refusal_of("roce", "link.qos.lanes = 2"), HasSubstr("no virtual lanes"));
  EXPECT_THAT(refusal_of("infiniband", "hca.congestion = 'hpcc'"), HasSubstr("HPCC is RoCEv2's"));
}

}  // namespace weft::omni
