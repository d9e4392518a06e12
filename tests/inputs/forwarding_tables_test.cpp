// Routes that come from a subnet manager's forwarding tables. scripts/test-opensm compares them
// with ibtracert's.

#include <weft/base/detail/text_file.hpp>

#include "fuzz/targets.hpp"
#include "inputs/refusal.hpp"

namespace weft::test {
namespace {

const std::string kFollowsTables =
    "fabric = { protocol = 'infiniband', topology = 'file', file = 'net', routing_engine = 'file', "
    "routes = 'lfts' }\n";

/// Switch n has host n on port 1, the next switch on port 2 and the one before on port 3.
std::string ring_of_four() {
  std::string net;
  for (int n = 0; n < 4; ++n) {
    net += fmt::format("Switch 4 \"s{0}\"\n[1] \"h{0}\"[1]\n[2] \"s{1}\"[3]\nHca 2 \"h{0}\"\n", n,
                       (n + 1) % 4);
  }
  return net;
}

/// Makes a dump of tables. Each string is one switch's output ports for LIDs 1 onwards, with "-"
/// for no route. A table takes five lines of the dump.
std::string tables_of(const std::vector<std::string>& ports) {
  std::string text;
  for (std::size_t n = 0; n < ports.size(); ++n) {
    text += fmt::format("Unicast lids [0-4] of switch Lid 9 guid 0x2{0} ('s{0}'):\n", n);
    for (std::size_t lid = 0; lid < ports[n].size(); ++lid)
      text += fmt::format("0x{} {}\n", lid + 1, ports[n][lid] == '-' ? 255 : ports[n][lid] - '0');
  }
  return text;
}

const std::vector<std::string> kOneWayRound{"1222", "2122", "2212", "2221"};
const std::vector<std::string> kAlongALine{"1222", "3122", "3312", "3331"};

struct ManagedRing : Workspace {
  explicit ManagedRing(const std::string& tables, const std::string& net = ring_of_four()) {
    write("net", net);
    write("lfts", tables);
    write("s.toml", kFollowsTables);
  }

  std::string refusal(const std::string& options = "") const {
    const Outcome outcome = shell("weft check s.toml " + options);
    EXPECT_EQ(outcome.exit_status, 2);
    return outcome.err;
  }
};

const std::string kFlowBack = "traffic.a = { pattern = 'flows', flows = [{ src = 3, dst = 0 }] }\n";

}  // namespace

TEST(ForwardingTables, GiveTheSameRoutesInEachFormat) {
  for (const char* seed : {"lfts.dump", "dump_fts.txt", "fdbs.txt"}) {
    const std::string routes = fuzz_targets().at("routes")(
        read_text_file(std::string(WEFT_SOURCE_DIR "/tests/fuzz/seeds/routes/") + seed));
    EXPECT_THAT(routes, testing::ContainsRegex("\\[4\\] -> switch3 [^\n]*\\[1\\].*To host3.*"
                                               "\\[4\\] -> switch3 [^\n]*\\[2\\].*To host0"));
  }
}

TEST(ForwardingTables, AreFollowedTheLongWayAtEitherLevel) {
  const ManagedRing ring(tables_of(kAlongALine));
  const auto packets = ring.run(kFollowsTables + kFlowBack);
  // 1 MiB at 400 Gb/s.
  for (const char* device : {"switch3", "switch2", "switch1"})
    EXPECT_GT(packets.port(device, 3, "busy_ns"), 20'971);
  EXPECT_EQ(packets.port("switch3", 2, "busy_ns"), 0);
  EXPECT_NEAR(packets["slowdown.min"], 1.005, 0.005);
  EXPECT_EQ(packets["fabric.unused_ports"], 2);
  EXPECT_EQ(packets.findings_of("loop"), "");

  ring.write("s.toml", "fidelity = 'flow'\n" + kFollowsTables + kFlowBack);
  ASSERT_EQ(ring.shell("weft run s.toml --out flow").exit_status, 0);
  EXPECT_NEAR(ring.results_in("flow")["fct.max_ns"] / packets["fct.max_ns"], 1, 0.01);
}

TEST(ForwardingTables, WithACreditLoopAreNamedAndDeadlock) {
  const ManagedRing ring(tables_of(kOneWayRound));
  const auto result =
      ring.run(kFollowsTables + "traffic.a = { pattern = 'shift', offset = 3, size = '8MiB' }\n",
               {}, Ending::kStalls);
  EXPECT_THAT(result.findings_of("loop"),
              HasSubstr("switch0 port 2 -> switch1 port 2 -> switch2 port 2 -> switch3 port 2"));
}

TEST(ForwardingTables, GiveWayToWeftsOwnWhileALinkIsDown) {
  const auto result = ManagedRing(tables_of(kAlongALine))
                          .run(kFollowsTables + kFlowBack +
                               "fault.cut = { kind = 'link_down', link = ['switch1', 'switch2'], "
                               "start = '5us' }\n");
  EXPECT_EQ(result["flows.completed"], 1);
  EXPECT_GT(result.port("switch3", 2, "busy_ns"), 10'000);
  EXPECT_THAT(result.findings_of("warning"), HasSubstr("Weft's own static routes take the place"));
}

TEST(ForwardingTables, LeaveNoFlowFasterThanItsBestTimeAfterAFailure) {
  const ManagedRing ring(tables_of(kAlongALine));
  const auto after_failure_of = [&](const std::string& link) {
    return ring.run(kFollowsTables +
                    "link.delay = '1us'\n"
                    "traffic.a = { pattern = 'flows', start = '20us', flows = [{ src = 3, dst = 0, "
                    "size = '1B' }] }\n"
                    "fault.cut = { kind = 'link_down', reroute_delay = '1us', " +
                    link + " }\n");
  };
  // The packet and its acknowledgement cross 6 links in all the short way, and 10 the long way.
  const auto rerouted = after_failure_of("link = ['switch1', 'switch2']");
  EXPECT_NEAR(rerouted["fct.max_ns"], 7'000, 1'000);
  EXPECT_NEAR(rerouted["slowdown.min"], 1.025, 0.025);
  const auto unchanged = after_failure_of("host = 1");
  EXPECT_NEAR(unchanged["fct.max_ns"], 11'500, 1'500);
  EXPECT_NEAR(unchanged["slowdown.min"], 1.025, 0.025);
}

TEST(ForwardingTables, AddressAHostAtItsFirstPort) {
  const ManagedRing ring(tables_of({"12222", "31222", "33122", "33314"}),
                         ring_of_four() + "[2] \"s0\"[4]\n");
  EXPECT_THAT(ring.shell("weft route s.toml 0 3").out, HasSubstr("-> switch2"));
  EXPECT_THAT(ring.shell("weft check s.toml").err, HasSubstr("1 host has several ports"));
}

TEST(ForwardingTables, ThatLoseAPacketAreRefusedWithTheSwitchAndTheLid) {
  const std::map<std::vector<std::string>, std::string> error_for{
      {{"1222", "312-", "3312", "3331"},
       R"(lfts:6: switch1 "s1" sends LID 0x0004, of host3 "h3", by no port)"},
      {{"1222", "3121", "3312", "3331"},
       "lfts:6: switch1 \"s1\" sends LID 0x0004, of host3 \"h3\", by port 1, which leads to no "
       "switch"},
      {{"1222", "3122", "3313", "3331"},
       R"(lfts:6: switch1 "s1" sends LID 0x0004, of host3 "h3", round a circle)"},
      {{"1222", "3-22", "3312", "3331"}, "lfts:6: switch1 \"s1\" sends no LID to host1"},
      {{"1222", "3122", "3312"}, "the file has no table for switch3"}};
  for (const auto& [ports, error] : error_for)
    EXPECT_THAT(ManagedRing(tables_of(ports)).refusal(), HasSubstr(error));
}

TEST(ForwardingTables, FromBeforeTwoHostsChangedPlacesAreRefused) {
  const auto said = [](const std::string& first, const std::string& second,
                       const std::string& names = "ab") {
    return ManagedRing(fmt::format("Unicast lids [0-2] of switch Lid 9 guid 0x1 ('s'):\n"
                                   "0x1 1 # Channel Adapter portguid {}\n"
                                   "0x2 2 : (Channel Adapter portguid {})\n",
                                   first, second),
                       fmt::format(R"(Switch 2 "s"
                                      [1] "H-00000000000000a0"[1]
                                      [2] "H-00000000000000b0"[1]
                                      Ca 1 "H-00000000000000a0" # "{}"
                                      Ca 1 "H-00000000000000b0" # "{}")",
                                   names[0], names[1]))
        .shell("weft check s.toml");
  };
  // These are accepted: the same hosts, renamed hosts, and new hardware under the old names.
  EXPECT_EQ(said("0xa1: 'a'", "0xb0: 'b'").err, "");
  EXPECT_EQ(said("0xa1: 'x'", "0xb1: 'y'").err, "");
  EXPECT_EQ(said("0x11: 'a'", "0x21: 'b'").err, "");
  for (const Outcome& swapped : {said("0xb1: 'b'", "0xa1: 'a'"), said("0x11: 'b'", "0x21: 'a'"),
                                 said("0xb1: 'a'", "0xa1: 'a'", "aa")}) {
    EXPECT_EQ(swapped.exit_status, 2);
    EXPECT_THAT(swapped.err,
                testing::ContainsRegex("lfts:2: .* of host1 .* by port 1, which leads to host0"));
  }
  const Outcome stranger = said("0xa1: 'a'", "0x21: 'y'");
  EXPECT_EQ(stranger.exit_status, 0);
  EXPECT_THAT(stranger.err, testing::ContainsRegex("lfts:3: .* of \"y\", by port 2"));
}

TEST(ForwardingTables, MayHaveIbdiagnetsHeadings) {
  const ManagedRing ring("osm_ucast_mgr_dump_ucast_routes: Switch 0x1\n0x1 : 001\n0x2 : 002\n",
                         "Switch 2 \"S-0000000000000001\"\n[1] \"a\"[1]\n[2] \"b\"[1]\n"
                         "Ca 1 \"a\"\nCa 1 \"b\"\n");
  EXPECT_THAT(ring.shell("weft route s.toml 0 1").out, HasSubstr("[2] -> host1"));
}

TEST(ForwardingTables, ThatAreDamagedOrOfAnotherFabricAreRefused) {
  const std::string good = tables_of(kAlongALine);
  const std::map<std::string, std::string> error_for{
      {"", "the file has no forwarding table"},
      {ring_of_four(), "lfts:1: \"Switch\" begins no line of a forwarding table"},
      {"0x1 1\n", "lfts:1: an entry comes before any switch's heading"},
      {"Multicast mlids [0xc000-0xc3ff] of switch Lid 1 guid 0x1 (a):\n", "without -M"},
      {good + "0x5\n", "lfts:21: the entry has no port"},
      {good + "0xc000 1\n", "lfts:21: the entry is out of range"},
      {good + "0x4 1\n", "lfts:21: LID 4 is listed twice"},
      {good + good, "lfts:21: line 1 begins a table for the same switch"},
      {"dump_ucast_routes: Switch 0x77\n", "lfts:1: no table is for a switch of the topology"}};
  for (const auto& [text, error] : error_for)
    EXPECT_THAT(ManagedRing(text).refusal(), HasSubstr(error));
  EXPECT_THAT(ManagedRing(good).refusal("--set switch.routing.policy=adaptive"),
              HasSubstr("leaves adaptive no choice"));
  EXPECT_THAT(ManagedRing(good + "dump_ucast_routes: Switch 0x77\n").shell("weft check s.toml").err,
              HasSubstr("lfts:21: this table is left out"));
}

}  // namespace weft::test
