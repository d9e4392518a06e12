// `weft size` and `weft headroom`.

#include <cmath>

#include <weft/sizing/pg_profile.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

const std::string kPort = " '" WEFT_SOURCE_DIR "/testbenches/scenarios/studies/buffer_port.toml' ";
constexpr double kWireBytesPerMetre = 2 * 100e9 / 1.98e8;  // there and back, at 800 Gb/s

/// What a command prints with --json, by paths such as "/cases/0/least".
struct Answer : test::Outcome {
  Answer(const Workspace& workspace, const std::string& command)
      : test::Outcome(workspace.shell(command + " --json")), fields(test::flatten_json(out)) {}

  double operator[](const std::string& path) const { return std::stod(fields.at(path)); }

  std::map<std::string, std::string> fields;
};

}  // namespace

TEST(Size, AnswersWithTheEdgeOfDropping) {
  const Workspace at;
  const Answer answer(at, "weft size" + kPort + "--find switch.pfc.headroom --out out");
  ASSERT_EQ(answer.exit_status, 0) << answer.err;
  EXPECT_EQ(answer.fields.at("/key"), "switch.pfc.headroom");
  EXPECT_EQ(answer["/step"], 192);
  const std::string run = "weft run" + kPort + "--set switch.pfc.headroom=";
  EXPECT_EQ(Answer(at, run + answer.fields.at("/least"))["/metrics/drops.total"], 0);
  EXPECT_GT(Answer(at, run + fmt::format("{}", answer["/least"] - 192))["/metrics/drops.total"], 0);
  EXPECT_EQ(at.results_in("out/passing")["drops.total"], 0);
  EXPECT_GT(at.results_in("out/failing")["drops.total"], 0);
  EXPECT_EQ(at.read("out/size.json"), answer.out);
  EXPECT_EQ(at.read_csv("out/trials.csv").size(), answer["/runs"]);
}

TEST(Size, GrowsByTheBytesInFlightTimesTheCellWaste) {
  const Answer answer(
      Workspace(),
      "weft size" + kPort +
          "--find switch.pfc.headroom --over link.mtu=132,4096 --over link.length=100m,300m");
  // A frame of 194 B takes two cells (384 B) for 214 B of wire. A frame of 4,158 B takes 22 cells
  // (4,224 B) for 4,178 B of wire.
  EXPECT_NEAR(answer["/cases/1/least"] - answer["/cases/0/least"],
              200 * kWireBytesPerMetre * 384 / 214, 384);
  EXPECT_NEAR(answer["/cases/3/least"] - answer["/cases/2/least"],
              200 * kWireBytesPerMetre * 4224 / 4178, 4224);
  EXPECT_EQ(answer["/least"], answer["/cases/1/least"]);
  EXPECT_EQ(answer.fields.at("/worst_case/link.mtu"), "132");
  EXPECT_EQ(answer.fields.at("/worst_case/link.length"), "300m");
}

TEST(Size, TakesAnyOrderedKey) {
  const Workspace at;
  at.write("s.toml", R"(
fabric.topology = "direct"
link = { delay = "0ns", mtu = 1000, overhead = 250 }
traffic.a = { pattern = "incast", transport = "uc", size = "1MB" }
expect."fct.max_ns" = { max = 100_000 })");
  // 10 Mbit in 100 us.
  EXPECT_EQ(Answer(at, "weft size s.toml --find link.rate")["/least"], 100e9);
  EXPECT_EQ(Answer(at, "weft size s.toml --find link.rate --step 30Gbps")["/least"], 120e9);
  // A lane of PCIe 3 carries under 8 Gb/s, and 80 Gb/s of payload are needed.
  EXPECT_EQ(
      Answer(at, "weft size s.toml --find hca.pcie.lanes --set hca.pcie.generation=3")["/least"],
      16);
}

TEST(Size, SaysWhenNothingPasses) {
  const Workspace at;
  const std::string command = "weft size" + kPort + "--find switch.pfc.headroom --out out";
  ASSERT_EQ(at.shell(command).exit_status, 0);
  const Answer answer(at, command + " --to 100KB");
  EXPECT_EQ(answer.exit_status, 1);
  EXPECT_EQ(answer.fields.at("/least"), "null");
  EXPECT_THAT(answer.out, HasSubstr("No value of switch.pfc.headroom passes"));
  EXPECT_THAT(at.list("out"), ElementsAre("report.html", "size.json", "trials.csv"));
  EXPECT_THAT(at.shell(command + " --set switch.buffer.size=512KiB").out,
              HasSubstr("is refused: "));
}

TEST(Size, SaysWhenPassingIsNotMonotonic) {
  const Workspace at;
  at.write(
      "s.toml",
      "fabric.hosts = 16\n[traffic.a]\nsize = 1\n[expect]\n'flows.total' = { min = 10, max = 20 }");
  const Answer answer(at, "weft size s.toml --find fabric.hosts");
  EXPECT_EQ(answer["/least"], 10);
  EXPECT_EQ(answer.fields.at("/monotonic"), "false");
  EXPECT_THAT(answer.out, HasSubstr("not monotonic"));

  // Each case passes at some value, but no value passes in both.
  const Answer apart(
      at,
      "weft size s.toml --find fabric.hosts --to 64 --over 'expect.flows.total={max=8},{min=10}'");
  EXPECT_EQ(apart.exit_status, 1);
  EXPECT_THAT(apart.out, HasSubstr("passes in every case"));
}

TEST(Size, RefusesWhatItCannotSearch) {
  const Workspace at;
  at.write("bare.toml", "[traffic.a]");
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {"size bare.toml --find link.rate", "no expectation"},
           {"size" + kPort + "--find switch.pfc.headrom", "did you mean switch.pfc.headroom?"},
           {"size" + kPort + "--find switch.forwarding", "no order"},
           {"size" + kPort + "--find switch.credits.lane_buffer", "no effect"},
           {"size" + kPort + "--find link.mtu --over link.mtu=9", "twice"},
           {"size" + kPort + "--find link.mtu --over link.rate=1us", "--over: link.rate"},
           {"size" + kPort + "--find link.mtu --step 1ns", "--step"},
           {"size" + kPort + "--find link.mtu --set fault.blocked.host=7",
            "no value of link.mtu helps"},
           {"headroom" + kPort + "--length 5", "--length"},
           {"headroom" + kPort + "--table absent.ini", "absent.ini"},
           {"headroom bare.toml --set switch.pfc.enabled=false", "no priority is lossless"},
           {"headroom bare.toml --set fabric.protocol=infiniband --length 1000km", "15 lanes"}}) {
    const auto outcome = at.shell("weft " + arguments);
    EXPECT_EQ(outcome.exit_status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << arguments;
  }
}

TEST(Headroom, ExplainsTheLeastTermByTerm) {
  const Workspace at;
  const Answer answer(at, "weft headroom" + kPort + "--out out");
  ASSERT_EQ(answer.exit_status, 0) << answer.err;
  const auto term = [&](const std::string& name) {
    return answer["/links/0/formula." + name + "_bytes"];
  };
  EXPECT_EQ(term("cable"), 101'010);
  EXPECT_EQ(term("peer_response"), 905 * 64);
  EXPECT_EQ(term("phy"), (2 * 100 + 120) * 100);
  EXPECT_EQ(term("cable") + term("phy") + term("pause_decision") + term("peer_response") +
                term("frames_in_progress") + term("cell_waste"),
            answer["/links/0/formula_bytes"]);
  EXPECT_EQ(answer["/links/0/worst_frame_bytes"], 66);
  EXPECT_EQ(at.results_in("out/passing")["headroom.peak_bytes"], answer["/links/0/least_bytes"]);
  EXPECT_EQ(at.shell("weft run out/passing/scenario.toml").exit_status, 0);
  EXPECT_THAT(at.shell("weft run out/failing/scenario.toml").out, HasSubstr("headroom was full"));
}

// The formula counts a full first packet as well as a window of small packets. Only a
// store-and-forward switch can see both at once, so a cut-through switch needs less by that
// packet's cells (`spared`). The formula also counts the lookup FIFO, at one cell for each 66 B of
// its 32 KiB (`queued`), which a single link cannot fill.
TEST(Headroom, TheWorstTimingComesWithinAFewCellsOfTheFormula) {
  const Workspace at;
  at.write("s.toml", "");
  for (const auto& [settings, cell, spared, queued] :
       std::vector<std::tuple<std::string, double, double, int>>{
           {"switch.preset=tomahawk5", 254, 16, 32'768 / 66},
           {"switch.buffer.cell=64 --set link.mtu=1024 --peer switch", 64, 17, 0},
           {"switch.forwarding=store_and_forward --set hca.preset=connectx7", 256, 0, 0}}) {
    const Answer answer(at,
                        "weft headroom s.toml --rate 25G,800G --length 2m,70m --set " + settings);
    for (const std::string link : {"/links/0/", "/links/1/", "/links/2/", "/links/3/"}) {
      const double cells = (answer[link + "formula_bytes"] - answer[link + "least_bytes"]) / cell;
      EXPECT_THAT(cells - queued, AllOf(testing::Ge(0), testing::Le(spared + 4)))
          << settings << link;
    }
  }
}

TEST(Headroom, JudgesATableAndWritesOneThatIsSafe) {
  const Workspace at;
  // The cable alone holds 303,030 B for 300 m at 800 Gb/s, and only 631 B for 5 m at 100 Gb/s.
  at.write("vendor.ini",
           "\xEF\xBB\xBF# speed cable size xon xoff threshold\r\n\r\n"
           "800000\t300m 320000 19456 300000 0\r\n 100000 5 m 2019456 19456 2000000 -2 3556");
  const Answer answer(at, "weft headroom" + kPort + "--table vendor.ini --peer sonic --out out");
  EXPECT_EQ(answer.exit_status, 1);
  EXPECT_EQ(answer.fields.at("/links/0/verdict"), "unsafe");
  EXPECT_EQ(answer.fields.at("/links/1/verdict"), "wasteful");
  EXPECT_EQ(answer["/links/1/formula.peer_response_bytes"], 394 * 64);

  const PgProfile row = read_pg_profiles(at.path() + "/out/pg_profile_lookup.ini").at(0);
  EXPECT_EQ(row.metres, 300);
  EXPECT_EQ(row.size_bytes, row.xon_bytes + row.xoff_bytes);
  EXPECT_EQ(row.threshold, -3);
  const std::string again =
      "weft headroom" + kPort + "--table out/pg_profile_lookup.ini --peer sonic";
  EXPECT_EQ(Answer(at, again).fields.at("/links/0/verdict"), "safe");
  EXPECT_THAT(at.shell(again + " --out out").err, HasSubstr("would replace"));
}

TEST(Headroom, RefusesABadTableAtItsLine) {
  const Workspace at;
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"# only a comment", "no rows"},
           {"\n400000 5m 1 2 3", "t.ini:2: the line has 5 fields"},
           {"400000 5 1 2 3 0", "t.ini:1: the cable"},
           {"400000 5m 1 2 3 0\n400000 5m 1 2 4 0", "t.ini:2: line 1 has the same"}}) {
    at.write("t.ini", text);
    EXPECT_THAT(error_of([&] { read_pg_profiles(at.path() + "/t.ini"); }), HasSubstr(cause));
  }
}

TEST(Headroom, AnInfinibandLaneHoldsTheRoundTripOutTo80Kilometres) {
  const Workspace at;
  at.write("s.toml", "fabric.protocol = 'infiniband'\nlink.rate = 'EDR'");
  const Answer answer(at, "weft headroom s.toml --length 100m,10km,80km --out out");
  ASSERT_EQ(answer.exit_status, 0) << answer.err;
  for (const auto& [link, metres] : {std::pair<std::string, double>{"/links/0/", 100},
                                     {"/links/1/", 10'000},
                                     {"/links/2/", 80'000}}) {
    const double block = answer[link + "block_bytes"];
    const double packets =
        answer[link + "lanes"] * answer[link + "least_bytes"] / (std::ceil(4122 / block) * block);
    // The switch's 250 ns, the packet itself and a packet in the other direction add under three
    // packets to the cable's.
    EXPECT_NEAR(packets, metres * kWireBytesPerMetre / 8 / 4122 + 3, 2) << link;
    EXPECT_LE(answer[link + "least_bytes"] / block, 2048);
  }
  EXPECT_EQ(answer["/links/0/block_bytes"], 64);
  EXPECT_EQ(answer["/links/2/lanes"], 2);  // 2,450 packets, and 2,048 credits per lane
  EXPECT_EQ(at.shell("weft run out/failing/scenario.toml").exit_status, 1);
}

TEST(Headroom, EthernetsCreditsKeepLineRateAtTheLeastAndNotBelowIt) {
  const Workspace at;
  at.write("s.toml", R"(
    fabric.hosts = 2
    link = { rate = "800Gbps", length = "300m", flow_control = "credits" }
    traffic.t = { pattern = "incast", transport = "uc", size = "64MiB" })");
  const Answer answer(at, "weft headroom s.toml --out out");
  ASSERT_EQ(answer.exit_status, 0) << answer.err;
  const auto term = [&](const std::string& name) {
    return answer["/links/0/formula." + name + "_bytes"];
  };
  EXPECT_EQ(answer.fields.at("/key"), "switch.credits.lane_buffer");
  EXPECT_NEAR(term("cable"), 300 * kWireBytesPerMetre, 1);
  EXPECT_EQ(term("update_spacing"), 6400);
  EXPECT_EQ(term("cable") + term("phy") + term("switch") + term("update_spacing") +
                term("frames_in_progress") + term("block_waste"),
            answer["/links/0/formula_bytes"]);
  constexpr double kPacketBytes = 33 * 128;
  const double least = answer["/links/0/least_bytes"];
  EXPECT_THAT((answer["/links/0/formula_bytes"] - least) / kPacketBytes,
              AllOf(testing::Ge(0), testing::Le(3)));
  const auto ns_with = [&](double bytes) {
    const auto result =
        at.run(at.read("s.toml"), {fmt::format("switch.credits.lane_buffer={}B", bytes)});
    EXPECT_EQ(result["drops.total"], 0);
    return result["traffic.t.fct.max_ns"];
  };
  const double line_ns = 16'384 * 41.78;
  EXPECT_NEAR(ns_with(least), line_ns, 12);
  EXPECT_GT(ns_with(least - kPacketBytes), line_ns + 100);
  EXPECT_NEAR(ns_with(least / 2), 2 * line_ns, 0.1 * line_ns);  // rounded to packets
}

TEST(Headroom, AReplayBufferHoldsTheRoundTripUnderEachFlowControl) {
  const Workspace at;
  at.write("s.toml", "link = { rate = '800Gbps', length = '100m', retry = true }");
  for (const std::string flow_control : {"none", "credits", "pfc"}) {
    const Answer answer(at,
                        "weft headroom s.toml --out out --set link.flow_control=" + flow_control);
    ASSERT_EQ(answer.exit_status, 0) << answer.err;
    const auto term = [&](const std::string& name) {
      return answer["/links/0/replay.formula." + name + "_bytes"];
    };
    EXPECT_EQ(term("cable"), 101'010);
    EXPECT_EQ(term("ack_spacing"), 2048);
    EXPECT_EQ(term("cable") + term("phy") + term("ack_spacing") + term("frames_in_progress") +
                  term("next_packet"),
              answer["/links/0/replay.formula_bytes"]);
    // With traffic in one direction, a packet is acknowledged after the round trip, its own 4,178 B
    // and an 8 B ordered set.
    EXPECT_EQ(answer["/links/0/replay.simulated.one_way_bytes"],
              std::ceil((term("cable") + term("phy") + 4178 + 8) / 4178) * 4174);
    EXPECT_LE(answer["/links/0/replay.least_bytes"], answer["/links/0/replay.formula_bytes"]);
    const std::string runs = flow_control == "none" ? "out/" : "out/replay_";
    EXPECT_EQ(at.results_in(runs + "passing")["link.replay_stall_ns"], 0);
    EXPECT_EQ(at.shell("weft run " + runs + "failing/scenario.toml").exit_status, 1);
    EXPECT_THAT(at.read("out/report.html"), HasSubstr("Acknowledgement spacing"));
  }
}

TEST(Headroom, ACorruptedPauseTakesAnotherRoundTrip) {
  const Workspace at;
  at.write("s.toml", "link = { rate = '800Gbps', length = '100m', retry = true }");
  const Answer answer(at, "weft headroom s.toml --out out");
  // The cable's round trip, the switch's 50 ns, the pause frame, its NACK and a full frame.
  const double wire_bytes = 101'010 + 5'000 + 84 + 8 + 4194;
  EXPECT_NEAR(answer["/links/0/formula.repeated_pause_bytes"], wire_bytes, 1);
  EXPECT_NEAR(answer["/links/0/least_bytes"] - answer["/links/0/simulated.worst_timing_bytes"],
              wire_bytes * 256 / 86, 2 * 256);
  EXPECT_LE(answer["/links/0/least_bytes"], answer["/links/0/formula_bytes"]);
  EXPECT_EQ(at.results_in("out/passing")["link.repeated_pauses"], 1);
}

TEST(Size, AlsoGivesTheValueFromWhichAllPass) {
  // There are 12 hosts on 3 leaves. A shift by n keeps (4 - n) / 4 of the flows inside their
  // leaves, or (n - 8) / 4 for n above 8. Those flows cross two links, and the others cross four.
  const Workspace at;
  at.write("s.toml", R"(
    fabric = { topology = "leaf_spine", leaves = 3 }
    traffic.t = { pattern = "shift", offset = 2, size = 1 }
    expect."packets.data_hops" = { max = 36 })");
  const Answer answer(at, "weft size s.toml --find traffic.t.offset --from 2 --to 11");
  EXPECT_EQ(answer["/least"], 2);
  EXPECT_EQ(answer["/least_safe"], 10);
  EXPECT_THAT(answer.out, HasSubstr("From 10 up, every value that was tried passes"));
}

}  // namespace weft
