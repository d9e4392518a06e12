#include "chip/chip.hpp"

namespace weft {
namespace {

// Ports are sorted by number, so Ethernet16 is port 2. Port 3 appears only in CABLE_LENGTH.
const std::string kSonicBuffers = R"({
  "CABLE_LENGTH": { "site": { "Ethernet0": "5m", "Ethernet8": "5m", "Ethernet16": "40m", "Ethernet104": "5m" } },
  "BUFFER_POOL": {
    "in_lossless": { "type": "ingress", "mode": "dynamic", "size": "2560000" },
    "in_lossy": { "type": "ingress", "mode": "dynamic", "size": "1280000" },
    "out_lossy": { "type": "egress", "mode": "dynamic", "size": "768000" } },
  "BUFFER_PROFILE": {
    "near": { "pool": "in_lossless", "size": "53760", "xoff": "51200", "dynamic_th": "0" },
    "far": { "pool": "in_lossless", "size": "107520", "xoff": "102400", "static_th": "256000" },
    "lossy": { "pool": "in_lossy", "size": "0", "dynamic_th": "3" },
    "queue": { "pool": "out_lossy", "size": "8704", "dynamic_th": "1" } },
  "BUFFER_PG": { "Ethernet0,Ethernet8|3": { "profile": "near" }, "Ethernet16|3": { "profile": "far" },
                 "Ethernet0|0": { "profile": "lossy" } },
  "BUFFER_QUEUE": { "Ethernet0|0-2": { "profile": "queue" } } })";

const std::string kSonicQos = R"({
  "DSCP_TO_TC_MAP": { "m": { "26": "3", "10": "1" } },
  "TC_TO_PRIORITY_GROUP_MAP": { "m": { "1": "0", "2": "0" } },
  "TC_TO_QUEUE_MAP": { "m": { "1": "2", "2": "1" } },
  "PORT_QOS_MAP": { "Ethernet0,Ethernet8,Ethernet16": { "pfc_enable": "3", "dscp_to_tc_map": "m", "tc_to_pg_map": "m", "tc_to_queue_map": "m" } },
  "SCHEDULER": { "slow": { "type": "DWRR", "weight": "4", "pir": "1250000000" },
                 "slower": { "meter_type": "packets", "pir": "100000" } },
  "WRED_PROFILE": { "early": { "wred_green_enable": "true", "ecn": "ecn_none", "green_min_threshold": "100000",
                               "green_max_threshold": "100000", "green_drop_probability": "10" } },
  "QUEUE": { "Ethernet0,Ethernet8|2": { "scheduler": "slow" }, "Ethernet16|2": { "scheduler": "slower", "wred_profile": "early" } } })";

struct SonicFiles : Workspace {
  SonicFiles() {
    write("buffers.json", kSonicBuffers);
    write("qos.json", kSonicQos);
  }

  test::Run with(const Keys& keys) const {
    return run(R"(stop = "2ms"
                  fabric.hosts = 6
                  link.rate = "100Gbps"
                  hca.congestion = "none"
                  switch.sonic = { buffers = "buffers.json", qos = "qos.json" })",
               keys);
  }

  /// The bytes that an input holds in the pool and in its reserve when it is paused.
  double held_by(int ingress, const Keys& keys = {}) const {
    const auto result = with(and_keys(keys, {stopped("0"), streams("t", {{ingress, 0}})}));
    return result["buffer.peak_bytes"] - result["headroom.peak_bytes"];
  }
};

}  // namespace

TEST(SonicFiles, GivePoolsAndReserves) {
  // Five ports have 10 cells of reserve and 200 of headroom, and the sixth has twice as much.
  EXPECT_THAT(
      SonicFiles().with({streams("t", {{1, 0}})}).findings_of("ledger"),
      AllOf(
          HasSubstr("682 reserved = 70 for inputs + 612 for output queues"),
          HasSubstr("+ 1,400 headroom + 15,000 shared"),
          HasSubstr(
              R"(10,000 in "in_lossless" (priorities 3, 4, 5, 6 and 7) + 5,000 in "in_lossy" (priorities 0, 1 and 2))"),
          HasSubstr(R"(at most 3,000 in "out_lossy")")));
}

TEST(SonicFiles, PortsMapInNumericOrderAndOneThatIsOmittedHasTheCommonestProfile) {
  const SonicFiles files;
  for (const int port : {1, 3, 5})
    EXPECT_NEAR(files.held_by(port), 2'560 + 2'560'000 / 2.0, kPacketMemoryBytes) << port;
  EXPECT_NEAR(files.held_by(2), 5'120 + 256'000, kPacketMemoryBytes);
}

TEST(SonicFiles, AScenariosKeyWinsAtEveryPort) {
  const SonicFiles files;
  for (const std::string table : {"buffer", "class.3"})
    EXPECT_NEAR(files.held_by(2, {"switch." + table + ".ingress_limit=128000"}), 5'120 + 128'000,
                kPacketMemoryBytes)
        << table;
}

TEST(SonicFiles, ACodePointLeadsThroughTheMapsToItsQueuesShaperAndWred) {
  const auto result = SonicFiles().with(
      {streams("t", {{3, 1}, {4, 2}}, "dscp = 10"), streams("other", {{5, 0}}, "priority = 2")});
  EXPECT_NEAR(gbps_sent(result, 1), 10, 0.1);
  EXPECT_NEAR(result.port("switch0", 2, "PortXmitPkts"), 200, 4);
  EXPECT_NEAR(peak_queue(result, 2), 100'000, kPacketMemoryBytes);
  EXPECT_GT(result.port("switch0", 2, "drops_wred"), 0);
  EXPECT_GT(gbps_sent(result, 0), 99);
}

TEST(SonicFiles, AResultsScenarioRepeatsIt) {
  const SonicFiles files;
  const auto first = files.with({"switch.buffer.alpha=0.5", streams("t", {{2, 0}, {3, 0}}),
                                 streams("u", {{4, 2}}, "dscp = 10")});
  EXPECT_EQ(files.run(files.read("results/scenario.toml")).ports, first.ports);
}

TEST(SonicFiles, ALookupTableGivesTheLosslessProfilesThatTheFileLacks) {
  const SonicFiles files;
  std::string buffers = kSonicBuffers;
  for (const std::string name : {R"("profile": "near")", R"("profile": "far")"})
    buffers.replace(buffers.find(name), name.size(), R"("profile": "NULL")");
  for (std::size_t at; (at = buffers.find("in_lossless")) != std::string::npos;)
    buffers.replace(at, 2, "ingress").insert(at + 16, "_pool");
  files.write("buffers.json", buffers);
  files.write("pg.ini", "100000 5m 53760 2560 51200 0\n100000 40m 107520 5120 102400 -2\n");
  EXPECT_NEAR(files.held_by(1, {"switch.sonic.pg_profiles=pg.ini"}), 2'560 + 2'560'000 / 2.0,
              kPacketMemoryBytes);
  EXPECT_NEAR(files.held_by(2, {"switch.sonic.pg_profiles=pg.ini"}), 5'120 + 2'560'000 / 5.0,
              kPacketMemoryBytes);
  EXPECT_THAT(files
                  .shell("weft check scenario.toml --set switch.sonic.pg_profiles=pg.ini --set "
                         "link.rate=25Gbps")
                  .err,
              HasSubstr(R"(no row for "ethernet0" at 25 Gb/s and 5 m)"));
}

}  // namespace weft
