// Input files that leave something unstated, or that could be read in more than one way.

#include "inputs/refusal.hpp"

namespace weft::test {
namespace {

const std::string kTwoTiers =
    "Nodes 4\nTiers 2\nPodsize 4\nTier 1\nDownlink_speed_Gbps 100\nRadix_Down 2\n"
    "Downlink_Latency_ns 9\nTier 0\nDownlink_speed_Gbps 100\nRadix_Down 2\nRadix_Up 1\n"
    "Downlink_Latency_ns 9\n";

/// Pods of two leaves and two spines. A spine's ports 2 and 3 lead to cores.
const std::string kFatTree = "fabric = { topology = 'fat_tree', radix = 4 }\n";

std::string matrix_with(const std::vector<std::string>& failures) {
  std::string text = fmt::format("Nodes 16\nConnections 1\nFailures {}\n", failures.size());
  for (const std::string& failure : failures) text += "failure switch_type " + failure + "\n";
  return text + "0->15 start 0 size 400000\n";
}

}  // namespace

TEST(Ambiguity, IsNamedWithWhatSettlesIt) {
  EXPECT_THAT(refusal_of("link.delay = '1,5us'"),
              AllOf(HasSubstr("link.delay"), HasSubstr("a comma could mark decimals")));
  EXPECT_THAT(refusal_of("traffic.a = { pattern = 'poisson', cdf = 'f' }", "0 0\n9 0,5\n20 1"),
              AllOf(HasSubstr("f:2"), HasSubstr("a comma could mark decimals")));
  EXPECT_THAT(refusal_of("switch.buffer.size = '32Mb'"),
              AllOf(HasSubstr("switch.buffer.size"), HasSubstr("bits or bytes")));
  EXPECT_THAT(refusal_of(kTopologyFile, "2 0 1\n0 1 50 GB/s 1us 0"),
              AllOf(HasSubstr("f:2: rate"), HasSubstr("bits or bytes")));
  EXPECT_THAT(refusal_of(kTrafficFile, "1\n1 0 3 100 5000 9"),
              AllOf(HasSubstr("f:2: six columns"), HasSubstr("set format")));
  EXPECT_THAT(refusal_of(kTrafficFile, "Nodes 2\nConnections 1\n1->0 start 5 size 9"),
              AllOf(HasSubstr("f:3"), HasSubstr("different units"), HasSubstr("set start_unit")));
}

TEST(Scenario, AKeyMayNotBeGivenTwiceInTwoSpellings) {
  for (const std::string other : {"'link.rate'", "LINK.Rate"})
    EXPECT_THAT(refusal_of("link.rate = '1G'\n" + other + " = '2G'"), HasSubstr("given twice"));
}

TEST(Scenario, ANameKeepsItsLetterCase) {
  const auto result =
      run("[Traffic.Big]\nSize = 9\n[EXPECT]\nTRAFFIC.Big.Flows.Total = { MIN = 8 }");
  EXPECT_EQ(result.exit_status, 0);
  EXPECT_EQ(result["traffic.Big.flows.total"], 8);
}

TEST(Ns3Flows, RowsBeyondTheCountAreNamed) {
  const Workspace space;
  space.write("f", "1\n1 0 3 9 0\n2 0 3 9 0\n");
  const auto result = space.run(kTrafficFile);
  EXPECT_EQ(result["flows.total"], 1);
  EXPECT_THAT(result.findings_of("warning"), HasSubstr("rows from line 3 on are not read"));
  space.write("f", "1\n1 0 3 9 0\nsrc dst priority size start\n");
  EXPECT_EQ(space.run(kTrafficFile).findings_of("warning"), "");
}

TEST(Goal, MayComeThroughAPipe) {
  const Workspace space;
  space.write("s.toml", kTrafficFile);
  EXPECT_THAT(space
                  .shell("mkfifo f; echo 'num_ranks 1 rank 0 { calc 5 }' >f & "
                         "timeout 60 weft check s.toml")
                  .out,
              HasSubstr("a schedule of 1 operation"));
}

TEST(Goal, ACommentThatNeverEndsIsRefusedWhereItBegins) {
  EXPECT_THAT(refusal_of(kTrafficFile, "num_ranks 1\nrank 0 { calc 5 }\n/* a\n\nb"),
              HasSubstr("f:3: a comment never ends"));
}

TEST(InfinibandTopology, ALinkThatIsCutShortOrHasNoKnownRateIsRefused) {
  for (const std::string rest : {"", "- SW 3", "\u2013 SW 3 1 0xc ( 'a' - 's' )"}) {
    EXPECT_THAT(refusal_of(kTopologyFile, "CA 1 1 0xa 4x EDR " + rest),
                HasSubstr("f:1: the port has neither a whole peer"));
  }
  const std::string link = "Ca 1 \"a\"\nCa 1 \"b\"\n[1] \"a\"[1] ";
  EXPECT_THAT(refusal_of(kTopologyFile, link + "# 4xZDR"), HasSubstr("f:3: \"zdr\" is not a rate"));
  EXPECT_THAT(refusal_of(kTopologyFile, link + "# 99xNDR"), HasSubstr("not a width"));
}

TEST(HtsimTopology, QueueSizesGiveWayOnlyToTheScenariosOwn) {
  const std::string file = kTwoTiers + "Queue_Down 30000\n";
  EXPECT_THAT(refusal_of(kTopologyFile, file),
              AllOf(HasSubstr("f:13"), HasSubstr("set switch.buffer.size")));
  const Workspace space;
  space.write("f", file);
  EXPECT_EQ(space.run(kTopologyFile + "switch.buffer.size = '9MB'\n[traffic.a]")["fabric.hosts"],
            4);
}

TEST(HtsimTopology, WhatContradictsTheTreeIsRefused) {
  EXPECT_THAT(refusal_of(kTopologyFile, kTwoTiers + "Oversubscribed 4"),
              AllOf(HasSubstr("f:13"), HasSubstr("200 Gb/s down over 100 up")));
  EXPECT_THAT(refusal_of(kTopologyFile, kTwoTiers + "Tier 2"), HasSubstr("f:13: the tier 2"));
}

TEST(HtsimFailures, TakeTheirLinksDownFromTheStart) {
  const Workspace space;
  space.write("f", matrix_with({"AGG switch_id 0 link_id 0", "AGG switch_id 0 link_id 1",
                                "AGG link_id 0 switch_id 1"}));
  const auto result = space.run(kFatTree + "switch.routing.policy = 'spray'\n" + kTrafficFile);
  EXPECT_EQ(result["flows.completed"], 1);
  EXPECT_EQ(result["drops.total"], 0);
  EXPECT_EQ(result.port("spine0", 2, "PortXmitPkts") + result.port("spine0", 3, "PortXmitPkts") +
                result.port("spine1", 2, "PortXmitPkts"),
            0);
  EXPECT_GE(result.port("spine1", 3, "PortXmitPkts"), 400'000 / 4096);
}

TEST(HtsimFailures, ThatCutAPodOffAreWarnedOf) {
  const Workspace space;
  space.write("s.toml", kFatTree + kTrafficFile);
  space.write("f", matrix_with({"AGG switch_id 6 link_id 0", "AGG switch_id 6 link_id 1",
                                "AGG switch_id 7 link_id 0", "AGG switch_id 7 link_id 1"}));
  EXPECT_THAT(space.shell("weft check s.toml").err, HasSubstr("host12 is unreachable"));
}

TEST(HtsimFailures, ThatNameNoOneLinkAreRefused) {
  const auto refusal = [](const std::string& fabric, const std::string& failure) {
    std::string message = refusal_of(fabric + kTrafficFile, matrix_with({failure}));
    EXPECT_THAT(message, AllOf(HasSubstr("f:4"), HasSubstr("[fault] table")));
    return message;
  };
  EXPECT_THAT(refusal(kFatTree, "TOR switch_id 0 link_id 0"), HasSubstr("only the uplinks of AGG"));
  EXPECT_THAT(refusal(kFatTree, "AGG switch_id 8 link_id 0"), HasSubstr("no spine8"));
  EXPECT_THAT(refusal(kFatTree, "AGG switch_id 0 link_id 2"), HasSubstr("from 0 to 1"));
  EXPECT_THAT(refusal("fabric.topology = 'leaf_spine'\n", "AGG switch_id 0 link_id 0"),
              HasSubstr("no such tree"));
}

TEST(TopologyFile, ALinkBeyondTheCountIsPointedOut) {
  const Workspace space;
  space.write("s.toml", kTopologyFile);
  const std::string counted = "3 1 2\n2\n0 2 100Gbps 1us 0\n1 2 100Gbps 1us 0\n";
  space.write("f", counted + "1 2 100Gbps 1us 0\n");
  EXPECT_THAT(space.shell("weft check s.toml").err, HasSubstr("f:5: this link is not used"));
  space.write("f", counted + "7 2 100Gbps 1us 0\n");
  EXPECT_EQ(space.shell("weft check s.toml").err, "");
}

TEST(PgProfile, ATableWithStaticThresholdsIsJudgedLikeAnyOther) {
  const Workspace space;
  space.write("s.toml", "");
  const auto judged = [&](const std::string& threshold) {
    space.write("f", "25000 5m 1500 0 900000 " + threshold + " 13000\n");
    return space.shell("weft headroom s.toml --table f");
  };
  const Outcome in_bytes = judged("9000000");
  EXPECT_EQ(in_bytes.exit_status, 0) << in_bytes.err;
  EXPECT_EQ(in_bytes.out, judged("1").out);
  EXPECT_THAT(judged("-9").err, HasSubstr("f:1: threshold -9 is out of range"));
}

TEST(TopologyFile, ADamagedSpeedIsRefused) {
  for (const std::string speed : {"4x", "EDR"}) {
    EXPECT_THAT(refusal_of(kTopologyFile, "Switch 2 \"S\"\n[1] \"A\"[1] # \"a\" lid 1 " + speed),
                HasSubstr("is not a width and speed"));
  }
}

}  // namespace weft::test
