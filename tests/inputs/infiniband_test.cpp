// What real InfiniBand dumps and ibsim files hold besides hosts, switches and links.

#include <algorithm>

#include <weft/formats/detail/topology_files.hpp>

#include "inputs/refusal.hpp"

namespace weft::test {
namespace {

/// A link whose file gives no speed has four lanes of 100 Gb/s.
Topology infiniband_fabric(const std::string& text) {
  RowReader rows("f", text);
  return read_infiniband_topology(rows, [](std::optional<BitsPerSecond> rate, auto /*delay_ps*/) {
    return Cable{rate.value_or(400 * kGbps)};
  });
}

std::string infiniband_error(const std::string& text) {
  return error_of([&] { infiniband_fabric(text); });
}

/// A dump of five lines. A test may append more of the switch's ports.
std::string two_host_dump(const std::string& speed = "4xEDR") {
  return fmt::format(
      "Ca\t1 \"a\"\nCa\t2 \"b\"\nSwitch\t8 \"s\"\t\t# \"top\" lid 1\n"
      "[1]\t\"a\"[1](a1)\t\t# \"one\" lid 2 {0}\n[2]\t\"b\"[1](b1)\t\t# \"two\" lid 3 {0}\n",
      speed);
}

/// Checks that the file gives two hosts on one switch, and returns its warnings.
std::string warnings_of_two_hosts(const std::string& text) {
  const Topology topology = infiniband_fabric(text);
  EXPECT_EQ(std::tuple(topology.host_count(), topology.switch_count(), topology.link_count()),
            std::tuple(2, 1, 2));
  std::string warnings;
  for (const std::string& warning : topology.warnings) warnings += warning + "\n";
  return warnings;
}

/// Two adapters on one cable, with ibsim's options at each end.
std::string ibsim_pair(const std::string& near, const std::string& far) {
  return fmt::format("Hca 1 \"a\"\n[1] \"b\"[1] {}\nHca 1 \"b\"\n[1] \"a\"[1] {}\n", near, far);
}

BitsPerSecond first_rate_of(const std::string& text) {
  return infiniband_fabric(text).link({0, 0}).cable.rate;
}

}  // namespace

TEST(InfinibandDump, ARouterIsLeftOutWithItsLinks) {
  EXPECT_EQ(warnings_of_two_hosts(two_host_dump()), "");
  EXPECT_THAT(warnings_of_two_hosts(two_host_dump() +
                                    "[8] \"r\"[2] # \"rt\" lid 4 4x???\nrtguid=0x9\nRt 2 \"r\"\n"),
              HasSubstr("f:8: this router is left out"));
  EXPECT_THAT(warnings_of_two_hosts("CA 1 1 0xa 4x HDR - SW 3 1 0xc ( 'a' - 's' )\n"
                                    "CA 2 1 0xb 4x HDR - SW 3 2 0xc ( 'b \"2\"' - 's' )\n"
                                    "SW 3 3 0xc 4x HDR - RT 4 1 0xd ( 's' - 'r' )\n"
                                    "RT 5 1 0xe 4x HDR - SW 3 4 0xc ( 'q' - 's' )\n"),
              AllOf(HasSubstr("f:3: this router"), HasSubstr("2 routers in all")));
}

TEST(InfinibandDump, ALoopbackCableIsLeftOut) {
  // Three loopbacks: a cable listed at both ends, a cable listed at one end, and a loopback plug.
  EXPECT_THAT(warnings_of_two_hosts(two_host_dump() +
                                    "[3] \"s\"[4]\n[4] \"s\"[3]\n[6] \"s\"[5]\n[7] \"s\"[7]\n"),
              AllOf(HasSubstr("f:6: this loopback cable"), HasSubstr("3 cables in all")));
}

TEST(InfinibandDump, ACopyFromATerminalLoads) {
  std::string without_tabs = two_host_dump();
  without_tabs.erase(std::remove(without_tabs.begin(), without_tabs.end(), '\t'),
                     without_tabs.end());
  EXPECT_EQ(warnings_of_two_hosts(without_tabs), "");
  EXPECT_EQ(first_rate_of(without_tabs), 100 * kGbps);
  for (const std::string line :
       {"[root@n1 ~]# ibnetdiscover", "me@n1:~$ sudo ibnetdiscover | tee f", "$", "switch1 > ",
        "switch [standalone: master] (config) # ", "ca1:~ # exit", "n1% ", "~ ibnetdiscover",
        "ibwarn: [77] mad_rpc: _do_madrpc failed",
        "src/query_smp.c:197; umad (DR path slid 0; dlid 0; 0,1 Attr 0x11:0) bad status 110"}) {
    EXPECT_THAT(warnings_of_two_hosts(fmt::format("{0}\n{1}{0}", line, without_tabs)),
                AllOf(HasSubstr("f:1: this line is left out"), HasSubstr("2 lines in all")))
        << line;
  }
}

TEST(InfinibandDump, ADamagedHeaderIsNoPrompt) {
  EXPECT_THAT(infiniband_error(two_host_dump() + "Swich 8 \"t\" # \"next\"\n"),
              HasSubstr("f:6: \"Swich\" begins no line"));
  EXPECT_THAT(infiniband_error(two_host_dump() + "Switch 8 # next\n[3] \"b\"[2]\n"),
              HasSubstr("f:7: a port comes before any node"));
}

TEST(InfinibandDump, AnUnknownSpeedNeedsTheScenariosRate) {
  const std::string scenario = kTopologyFile + "[traffic.a]\npattern = 'shift'\n";
  for (const std::string& file :
       {two_host_dump("4x???"), two_host_dump("??QDR"), two_host_dump("4xZDR"),
        std::string("CA 1 1 0xa ?? EDR - CA 2 1 0xb ( 'a' - 'b' )")}) {
    EXPECT_THAT(refusal_of(scenario, file), HasSubstr("set link.rate"));
    // A resolved scenario states the default, 'file', explicitly. It must get the same error.
    EXPECT_THAT(refusal_of("link.rate = 'file'\n" + scenario, file), HasSubstr("set link.rate"));
  }

  const Workspace space;
  space.write("f", two_host_dump("4xQDR"));
  const double known_ns = space.run(scenario)["fct.max_ns"];
  space.write("f", two_host_dump("4x???"));
  const auto unknown = space.run("link.rate = 'QDR'\n" + scenario);
  EXPECT_EQ(unknown["fct.max_ns"], known_ns);
  EXPECT_THAT(unknown.findings_of("warning"), HasSubstr("f:4: this link's speed is unknown"));
}

TEST(InfinibandDump, OneEndThatKnowsTheSpeedIsEnough) {
  EXPECT_EQ(first_rate_of(ibsim_pair("# lid 1 4x???", "# lid 2 2xHDR")), 100 * kGbps);
}

TEST(InfinibandDump, APortBeyondItsDevicesCountIsRefused) {
  EXPECT_EQ(infiniband_fabric(two_host_dump() + "[8] \"b\"[2]").link_count(), 3);
  EXPECT_THAT(infiniband_error(two_host_dump() + "[9] \"b\"[2]"),
              HasSubstr("f:6: \"s\" has no port 9: line 3 gives it 8 ports"));
  EXPECT_THAT(infiniband_error(two_host_dump() + "[8] \"b\"[3]"),
              HasSubstr("f:6: \"b\" has no port 3: line 2 gives it 2 ports"));
}

TEST(Ibsim, ALinkRunsAtItsLanesTimesTheirSpeed) {
  // A lane carries 2 Gb/s at SDR, 4 at DDR, 8 at QDR, 25 at EDR, 50 at HDR and 100 at NDR.
  const std::map<std::string, int> gbps_of{
      {"w=2 s=4", 4 * 8},    {"w=1 s=1", 1 * 2},   {"w=4 s=2", 4 * 4},  {"w=12 s=7", 12 * 8},
      {"w=8 s=3", 12 * 4},   {"w=3 s=0", 4 * 8},   {"w=6 s=1", 8 * 2},  {"s=2", 4 * 4},
      {"w=16 e=8", 2 * 100}, {"w=19 e=7", 4 * 50}, {"s=4 e=2", 4 * 25}, {"s=4 e=0", 4 * 8},
      {"W = 0x10 v=4", 200}, {"w=2", 4 * 100},     {"# w=1 s=1", 400},  {"s=1 # 4xDDR", 4 * 4}};
  for (const auto& [options, gbps] : gbps_of) {
    EXPECT_EQ(first_rate_of(ibsim_pair(options, options)), gbps * kGbps) << options;
    EXPECT_EQ(first_rate_of(ibsim_pair("", options)), gbps * kGbps) << options;
  }
  EXPECT_EQ(first_rate_of(ibsim_pair("e=1", "")), parse_rate("FDR"));
}

TEST(Ibsim, ALinkTakesTheBestThatBothEndsAllow) {
  EXPECT_EQ(first_rate_of(ibsim_pair("w=11 s=7", "w=3 s=3")), 4 * 4 * kGbps);
  EXPECT_EQ(first_rate_of(ibsim_pair("s=7 e=6", "s=7")), 4 * 8 * kGbps);
  EXPECT_THAT(infiniband_error(ibsim_pair("s=1", "s=4")), HasSubstr("f:2: the link's two ends"));
  EXPECT_THAT(infiniband_error(ibsim_pair("w=1", "w=12")), HasSubstr("no width in common"));
  for (const std::string option : {"w=0", "w=32", "s=8", "e=16", "s=QDR", "s="})
    EXPECT_THAT(infiniband_error(ibsim_pair("", option)), HasSubstr("f:4: ")) << option;
}

TEST(Ibsim, DefaultsHoldForThePortsThatFollow) {
  EXPECT_EQ(first_rate_of("width=1\nspeed=3\n" + ibsim_pair("", "")), 4 * kGbps);
  EXPECT_EQ(first_rate_of("width=1\nextspeed=2\n" + ibsim_pair("w=2", "w=2")), 100 * kGbps);
}

TEST(TopologyFile, OfSlurmIsNamedWithTheCommandToRun) {
  for (const char* file :
       {"# racks\nSwitchName=top Switches=r[1-2]\n", "BlockName=b1 Nodes=n[1-18]\n"}) {
    EXPECT_THAT(refusal_of(kTopologyFile, file),
                AllOf(HasSubstr("Slurm's topology.conf"), HasSubstr("run ibnetdiscover")));
  }
}

}  // namespace weft::test
