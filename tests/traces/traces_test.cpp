// The traces, as tshark and GTKWave's own reader see them.

#include <algorithm>
#include <cmath>
#include <set>

#include <weft/base/detail/text.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

const std::string kEveryOperation = R"(
fabric.hosts = 4
link.mtu = 1024
hca = { receive_queue = 1, ack_timeout = "50us" }
traffic.write = { pattern = "incast", size = 200_001, verify = true }
traffic.read = { pattern = "flows", op = "read", flows = [{ src = 1, dst = 0, size = 3000 }, { src = 1, dst = 0, size = 9 }] }
traffic.send = { pattern = "bandwidth", op = "send", size = [17, 3000], iterations = 3 }
traffic.uc = { pattern = "incast", transport = "uc", size = 100 }
traffic.ud = { pattern = "incast", transport = "ud", size = 64 }
)";

const std::string kBlocked = R"(
fabric.hosts = 2
link = { rate = "100Gbps", delay = "1us", mtu = 1000, overhead = 250 }
switch = { preset = "ideal", buffer = { reserved = 0, ingress_limit = 12_500 } }
hca.congestion = "none"
traffic.a = { pattern = "incast", transport = "uc", size = 100_000, start = "10us" }
fault.blocked = { kind = "pause_storm", host = 0, duration = "30us" }
)";

class TraceTest : public testing::Test, protected Workspace {
 protected:
  test::Run traced(const std::string& toml, const std::string& options) const {
    write("s.toml", toml);
    const auto outcome = shell("weft run s.toml --out out " + options);
    EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
    return results_in("out");
  }

  /// A field of each frame that passes a display filter.
  std::vector<std::string> decoded(const std::string& filter,
                                   const std::string& field = "frame.number") const {
    return tshark(filter, "-e " + field);
  }

  void expect_every_packet_decoded(const test::Run& result) const {
    EXPECT_THAT(decoded("_ws.malformed || _ws.expert.severity >= warning"), testing::IsEmpty());
    const std::vector<std::string> opcodes = decoded("infiniband.bth", "infiniband.bth.opcode");
    EXPECT_EQ(opcodes.size(),
              result.port("host1", 0, "PortXmitPkts") + result.port("switch0", 1, "PortXmitPkts"));
    // RC's sends, writes, read request, read responses and acknowledgement; a UC write; a datagram.
    EXPECT_THAT(std::set(opcodes.begin(), opcodes.end()),
                testing::IsSupersetOf({"0", "1", "2", "4", "6", "7", "8", "12", "13", "14", "15",
                                       "16", "17", "42", "100"}));
    EXPECT_THAT(decoded("infiniband.bth.opcode == 6", "infiniband.reth.dmalen"),
                testing::Each("200001"));
  }

  /// tshark checks the FCS and the IP checksum, and Scapy the IP checksum and the ICRC.
  void expect_right_checksums() const {
    const std::size_t packets = decoded("infiniband.bth").size();
    EXPECT_EQ(decoded("eth.fcs.status == 1").size(), decoded("frame").size());
    EXPECT_EQ(decoded("ip.checksum.status == 1").size(), packets);
    const auto scapy =
        shell(WEFT_PYTHON " " WEFT_SOURCE_DIR "/tests/traces/scapy_check.py out/capture.pcap");
    EXPECT_EQ(scapy.out, fmt::format("{} 0 0\n", packets)) << scapy.err;
  }

  /// A signal's changes, after a round trip through GTKWave's format.
  std::map<std::int64_t, std::int64_t> changes_of(const std::string& name) const {
    const auto outcome = shell("vcd2fst out/trace.vcd trace.fst && fst2vcd trace.fst");
    EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
    std::map<std::int64_t, std::int64_t> changes;
    std::string code;
    std::int64_t time = 0;
    for (const std::string& line : split(outcome.out, '\n')) {
      const std::vector<std::string> words = split_words(line);
      if (starts_with(line, "$var") && words[4] == name) code = words[3];
      if (starts_with(line, "#")) time = parse_integer(line.substr(1));
      if (starts_with(line, "b") && words[1] == code)
        changes[time] = std::stoll(line.substr(1), nullptr, 2);
      if (line == "0" + code || line == "1" + code) changes[time] = line[0] - '0';
    }
    return changes;
  }
};

}  // namespace

TEST_F(TraceTest, TsharkDecodesRoceAndPfc) {
  const auto result =
      traced(kEveryOperation +
                 "switch = { buffer.ingress_limit = 20_000, ecn = { kmin = 0, kmax = 9000 } }",
             "--capture switch0:host1");
  expect_every_packet_decoded(result);
  EXPECT_GT(result.port("switch0", 1, "pauses_sent"), 0);
  EXPECT_EQ(decoded("macc.cbfc.pause_time.c3 == 65535").size(),
            result.port("switch0", 1, "pauses_sent"));
  EXPECT_THAT(decoded("infiniband.bth.opcode == 0x81"), testing::Not(testing::IsEmpty()));
  expect_right_checksums();
  double bytes = 0;
  for (const std::string& length : decoded("ip.src == 10.0.0.2", "frame.len"))
    bytes += std::stod(length);
  EXPECT_EQ(std::floor(bytes / 4), result.port("host1", 0, "PortXmitData"));
}

TEST_F(TraceTest, ATagIsOnEveryPacketAndTakesItsTime) {
  const auto result = traced(R"(
    fabric.hosts = 2
    link = { vlan = 100, mtu = 1024, rate = "100Gbps" }
    traffic.a = { pattern = "incast", size = "64KiB", verify = true }
  )",
                             "--capture host1");
  EXPECT_EQ(decoded("vlan.id == 100 && vlan.priority == 3 && infiniband.bth").size(), 2 * 64);
  expect_right_checksums();
  // Each of 64 packets has 82 B of headers and gap and a 4 B VLAN tag, and the first has a 16 B
  // RETH. The link sends 12.5 B per nanosecond.
  EXPECT_DOUBLE_EQ(result.port("host1", 0, "busy_ns"), (64 * (1024 + 82 + 4) + 16) / 12.5);
}

TEST_F(TraceTest, FramesHaveKeysAddressesLengthsAndMessageNumbers) {
  traced(R"(
    fabric.hosts = 2
    link.mtu = 1024
    traffic.write = { pattern = "bandwidth", size = 2000, iterations = 3 }
    traffic.read = { pattern = "flows", op = "read", flows = [{ src = 1, dst = 0, size = 2500, start = "1ms" }] }
  )",
         "--capture host1");
  const std::string write = "infiniband.bth.opcode == 6";
  const std::string read = "infiniband.bth.opcode == 12";
  EXPECT_THAT(decoded(write, "infiniband.reth.dmalen"), ElementsAre("2000", "2000", "2000"));
  EXPECT_THAT(decoded(read, "infiniband.reth.dmalen"), ElementsAre("2500"));
  EXPECT_THAT(decoded(read, "infiniband.reth.r_key"), ElementsAre("0x00000100"));
  const std::uint64_t region =
      std::stoull(decoded(write, "infiniband.bth.destqp").at(0), nullptr, 0) << 40;
  std::vector<std::uint64_t> offsets;
  for (const std::string& address : decoded(write, "infiniband.reth.va"))
    offsets.push_back(std::stoull(address, nullptr, 0) - region);
  EXPECT_THAT(offsets, ElementsAre(0, 2048, 4096));
  // Each packet of the writes is acknowledged, and then the read has its first and last responses.
  EXPECT_THAT(decoded("infiniband.aeth", "infiniband.aeth.msn"),
              ElementsAre("0", "1", "1", "2", "2", "3", "1", "1"));
}

TEST_F(TraceTest, TsharkDecodesInfinibandAndItsCredits) {
  const auto result = traced("fabric.protocol = 'infiniband'" + kEveryOperation, "--capture host1");
  expect_every_packet_decoded(result);
  EXPECT_EQ(decoded("infiniband_link.fccl").size(),
            result.port("host1", 0, "credit_updates_sent") +
                result.port("switch0", 1, "credit_updates_sent"));
}

TEST_F(TraceTest, TsharkDecodesTheTrafficOfAReductionEngine) {
  traced(
      "traffic.a = { pattern = 'all_reduce', algorithm = 'sharp', size = [64, '64KiB'], verify = "
      "true }",
      "--capture host1");
  EXPECT_THAT(decoded("_ws.malformed"), testing::IsEmpty());
  EXPECT_GE(decoded("ip.dst == 10.255.255.254 && frame.len > 4096").size(), 16);
}

// A packet takes 100 ns, so the first is stored at 11.1 us. The eleventh is stored at 12.1 us, and
// passes the threshold. The pause takes 6.72 ns to send and 1 us to arrive. By then the sender has
// started 32 packets.
TEST_F(TraceTest, TheWaveformHasEachChangeAtItsTime) {
  traced(kBlocked, "--trace switch0:1");
  const auto ingress = changes_of("ingress_bytes");
  EXPECT_EQ(ingress.at(0), 0);
  EXPECT_EQ(ingress.at(11'100'000), 1250);
  EXPECT_EQ(ingress.at(14'200'000), 32 * 1250);
  EXPECT_EQ(ingress.rbegin()->second, 0);
  EXPECT_EQ(changes_of("pausing").at(12'100'000), 1);
  traced(kBlocked, "--trace host1 --capture host1");
  EXPECT_EQ(changes_of("paused").at(13'106'720), 1);
  EXPECT_EQ(decoded("macc", "frame.time_epoch").at(0), "0.000012100");
}

TEST_F(TraceTest, TheWaveformHasCredits) {
  traced(
      "fabric.protocol = 'infiniband'\ntraffic.a = { pattern = 'incast', senders = 1, size = 4096, "
      "start = '1us' }",
      "--trace host1");
  const auto credits = changes_of("credits");
  EXPECT_THAT(credits, ElementsAre(testing::Pair(0, 2048), testing::Pair(1'000'000, 2048 - 65),
                                   testing::Pair(testing::_, 2048)));
}

TEST_F(TraceTest, TheSeriesHasARowEachIntervalInWhichAnythingHappens) {
  traced(kBlocked, "--sample 500ns --trace switch0");
  std::map<std::string, test::CsvRow> at;
  for (const test::CsvRow& row : read_csv("out/series.csv")) at[row.at("time_ns")] = row;
  EXPECT_EQ(at.count("5000.000"), 0);
  EXPECT_EQ(at.at("12000.000").at("buffer_bytes"), "11250");
  EXPECT_EQ(at.at("12000.000").at("switch0.port0.lane3.queue_bytes"), "11250");
  EXPECT_EQ(at.at("14500.000").at("ingress_limit_bytes"), "12500");
  EXPECT_EQ(at.at("14500.000").at("headroom_bytes"), "27500");
  EXPECT_EQ(read_csv("out/series.csv").back().at("delivered_bytes"), "100000");
}

TEST_F(TraceTest, WatchingChangesNoResultAndLeavesNoStaleTrace) {
  const auto watched = traced(kEveryOperation + "switch.buffer.ingress_limit = 20_000",
                              "--sample 7ns --trace switch0 --capture host0 --set link.check=true");
  const auto alone = test::flatten_json(shell("weft run s.toml --json").out);
  for (const auto& [name, value] : watched.metrics)
    EXPECT_EQ(std::stod(alone.at("/metrics/" + name)), value) << name;
  EXPECT_EQ(list("out").size(), 8);
  traced(kEveryOperation, "");
  EXPECT_EQ(list("out").size(), 5);
}

TEST_F(TraceTest, RefusesWhatItCannotTrace) {
  write("s.toml", "[traffic.a]");
  for (const auto& [options, cause] :
       std::map<std::string, std::string>{{"--trace switch0", "--out"},
                                          {"--out out --trace leaf0", "no device named"},
                                          {"--out out --trace switch0:99", "no port"},
                                          {"--out out --trace switch0 --lanes 3,8", "no lane 8"},
                                          {"--out out --capture switch0", "switch0 has 8 links"},
                                          {"--out out --sample 0ns", "--sample"}}) {
    const auto outcome = shell("weft run s.toml " + options);
    EXPECT_EQ(outcome.exit_status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << options;
  }
}

}  // namespace weft
