// `weft explain` for one flow, against arithmetic.

#include <weft/base/message.hpp>
#include <weft/regression/random_scenario.hpp>

#include "explain/explaining.hpp"

namespace weft {
namespace {

const std::string kOneFlow = kPlainFabric + R"(
  traffic.lone = { pattern = "flows", flows = [{ src = 1, dst = 0, size = "1MB" }] }
)";

Explained collapse(const std::string& name, const std::string& options = "") {
  return explain_in(Workspace(), fmt::format("{}/testbenches/scenarios/collapse/{}.toml {}",
                                             WEFT_SOURCE_DIR, name, options));
}

std::string refusal_to_explain(const std::string& toml, const std::string& options) {
  const Workspace workspace;
  workspace.write("s.toml", toml);
  const test::Outcome outcome = workspace.shell("weft explain s.toml " + options);
  EXPECT_EQ(outcome.exit_status, 2);
  return outcome.err;
}

}  // namespace

TEST(Explain, LaysEachCollapseAtItsOwnDoor) {
  struct Case {
    const char *name, *options, *cause, *where;
  };
  for (const auto& [name, options, cause, where] :
       {Case{"1_microburst", "", "repeats", "switch0 port 0 (to host0)"},
        {"2_head_of_line", "--traffic victim", "credits", "leaf0 port 0 (to host0)"},
        {"3_pause_storm", "--traffic victim", "pause", "leaf1 port 0 (to host2)"},
        {"4_retransmission", "--flow 0", "repeats", "host4 port 0 (to leaf1)"}}) {
    SCOPED_TRACE(name);
    const Explained sick = collapse(name, options);
    EXPECT_GT(sick.ns(cause, where), 0.75 * sick.lost_ns());
    EXPECT_LT(collapse(name + std::string("_cured"), options).ns(cause, where),
              0.2 * sick.ns(cause, where));
  }
}

TEST(Explain, FindsNothingLostByALoneFlow) {
  const Explained lone = explained(kOneFlow);
  EXPECT_EQ(lone.lost_ns(), 0);
  EXPECT_EQ(lone.json["overlap_ns"], 0);
  EXPECT_EQ(lone.json["paths"], nlohmann::json::parse(R"json([{"packets": 1000,
      "ports": ["host1 port 0 (to switch0)", "switch0 port 0 (to host0)"]}])json"));
}

TEST(Explain, FindsNothingLostBehindASlowLinkOfItsOwn) {
  const Explained slow = explained(kOneFlow + R"(
    switch.buffer.size = "4MiB"
    override.slow = { match = "host0", link.rate = "25Gbps" })");
  EXPECT_LT(slow.lost_ns(), 1);
  EXPECT_LT(slow.json["overlap_ns"], 1);
}

/// The slow link alone pauses the sender for three quarters of the time. Only a pause that leaves
/// the slow link idle counts as lost time.
TEST(Explain, KeepsThePausesThatSetItsPaceApartFromAStorm) {
  const Explained slow = explained(kPlainFabric + R"(
    traffic.lone = { pattern = "flows", flows = [{ src = 1, dst = 0, size = "10MB" }] }
    switch.buffer.size = "256KiB"
    switch.pfc.watchdog = "none"
    override.slow = { match = "host0", link.rate = "25Gbps" }
    fault.storm = { kind = "pause_storm", host = 0, start = "1ms", duration = "2ms" })");
  EXPECT_EQ(slow.json["causes"][0]["why"], "the host at its far end paused it");
  EXPECT_NEAR(slow.json["causes"][0]["ns"], 2e6, 0.02e6);
}

TEST(Explain, NamesTheFlowsThatItQueuedBehind) {
  const Explained shared = explained(kPlainFabric + R"(
    traffic.big = { pattern = "flows", flows = [{ src = 1, dst = 0, size = "1MB" }] }
    traffic.small = { pattern = "flows", flows = [
      { src = 2, dst = 0, size = "300KB" }, { src = 3, dst = 0, size = "100KB" }] })",
                                     "--flow 0");
  const auto& first = shared.json["causes"][0];
  EXPECT_EQ(first["where"], "switch0 port 0 (to host0)");
  ASSERT_EQ(first["behind"].size(), 2);
  EXPECT_EQ(first["behind"][0]["src"], 2);
  EXPECT_NEAR(first["behind"][0]["ns"], 300 * kPacketNs, kPacketNs);
  EXPECT_EQ(first["behind"][1]["traffic"], "small");
  EXPECT_NEAR(first["behind"][1]["ns"], 100 * kPacketNs, kPacketNs);
}

TEST(Explain, NamesAnEarlierMessageOfTheSameQueuePair) {
  const Explained second = explained(kPlainFabric + R"(
    traffic.test = { pattern = "bandwidth", size = "100KB", iterations = 2 })",
                                     "--flow 1");
  EXPECT_NEAR(second.ns("queueing", "host1 port 0"), 100 * kPacketNs, kPacketNs);
  EXPECT_EQ(second.json["causes"][0]["behind"][0]["flow"], 0);
}

TEST(Explain, TellsTwoPausesApartByTheirOrigins) {
  const Explained victim = explained(kPlainFabric + R"(
    fabric = { topology = "leaf_spine", leaves = 2, spines = 1, hosts_per_leaf = 3 }
    switch.buffer.size = "1MiB"
    switch.pfc.watchdog = "none"
    traffic.first = { pattern = "flows", flows = [{ src = 0, dst = 3, size = "1MB" }] }
    traffic.second = { pattern = "flows", start = "4ms", flows = [{ src = 1, dst = 4, size = "1MB" }] }
    traffic.victim = { pattern = "flows", flows = [{ src = 2, dst = 5, size = "30MB" }] }
    fault.first = { kind = "pause_storm", host = 3, duration = "3ms" }
    fault.second = { kind = "pause_storm", host = 4, start = "4ms", duration = "1ms" })",
                                     "--traffic victim");
  // Each storm takes under 0.1 ms to fill the buffers behind it.
  EXPECT_NEAR(victim.ns("pause", "leaf1 port 0 (to host3)"), 2'950'000, 50'000);
  EXPECT_NEAR(victim.ns("pause", "leaf1 port 1 (to host4)"), 950'000, 50'000);
}

TEST(Explain, FindsADeadlock) {
  const Workspace workspace;
  std::string links = "10 5 10\n5 6 7 8 9\n";
  std::string flows;
  for (int host = 0; host < 5; ++host) {
    links += fmt::format("{} {} 100Gbps 1us 0\n{} {} 100Gbps 1us 0\n", host, host + 5, host + 5,
                         (host + 1) % 5 + 5);
    flows += fmt::format("{{ src = {}, dst = {}, size = '100MB' }},", host, (host + 2) % 5);
  }
  workspace.write("ring.txt", links);
  workspace.write("s.toml", R"(
    fabric = { protocol = "infiniband", topology = "file", file = "ring.txt" }
    hca.congestion = "none"
    switch = { credits.lane_buffer = "16KiB", routing.policy = "ecmp" }
    traffic.ring = { pattern = "flows", flows = [)" +
                                flows + "] }");
  ASSERT_EQ(workspace.shell("weft run s.toml").exit_status, 3);
  EXPECT_THAT(explain_in(workspace, "s.toml").json["causes"][0]["why"], HasSubstr("cycle"));
}

TEST(Explain, BlamesALinkWithTooFewCredits) {
  const Explained starved = explain_in(
      Workspace(), WEFT_SOURCE_DIR "/testbenches/scenarios/infiniband_credit_limit.toml");
  EXPECT_GT(starved.ns("credits", "host1 port 0"), 0.99 * starved.lost_ns());
}

TEST(Explain, BlamesAShaperForWhatItsRateCosts) {
  const Explained shaped =
      explained(kOneFlow + "switch.class.3 = { max_rate = '25Gbps', burst = '1B' }");
  EXPECT_NEAR(shaped.ns("scheduler", "switch0 port 0"), 3000 * kPacketNs, 30 * kPacketNs);
}

TEST(Explain, LaysATimeoutWhereThePacketsWereLost) {
  const std::string cut = kPlainFabric + R"(
    hca.ack_timeout = "500us"
    fault.cut = { kind = "link_down", host = 0, start = "5us", duration = "20us", reroute_delay = "1ms" }
  )";
  const Explained write = explained(cut + R"(
    traffic.t = { pattern = "flows", flows = [{ src = 1, dst = 0, size = "100KB" }] })");
  EXPECT_GT(write.lost_ns(), 490'000);
  EXPECT_GT(write.ns("repeats", "switch0 port 0"), 0.99 * write.lost_ns());
  const Explained read = explained(cut + R"(
    traffic.t = { pattern = "flows", op = "read", flows = [{ src = 0, dst = 1, size = "100KB" }] })");
  EXPECT_GT(read.lost_ns(), 490'000);
  EXPECT_GT(read.ns("repeats", "switch0 port 0"), 0.99 * read.lost_ns());
}

TEST(Explain, NamesTheLinkThatWentDownUnderAPacket) {
  for (const int host : {0, 1}) {
    const Explained cut = explained(fmt::format(R"(
      hca = {{ congestion = "none", ack_timeout = "1ms" }}
      traffic.t = {{ pattern = "flows", flows = [{{ src = 1, dst = 0, size = "4MiB" }}] }}
      fault.cut = {{ kind = "link_down", host = {}, start = "20us", duration = "100us", reroute_delay = "1s" }})",
                                                host));
    EXPECT_EQ(cut.json["causes"][0]["why"], "their link was down");
    EXPECT_GT(cut.ns("repeats", host == 0 ? "switch0 port 0" : "host1 port 0"),
              0.99 * cut.lost_ns());
  }
}

TEST(Explain, BlamesADegradedLinkAtEitherEnd) {
  for (const int host : {0, 1}) {
    const Explained slow = explained(
        kOneFlow +
        fmt::format("fault.slow = {{ kind = 'link_degrade', host = {}, rate = '25Gbps' }}", host));
    EXPECT_NEAR(slow.ns("path", host == 0 ? "switch0 port 0" : "host1 port 0"), 3000 * kPacketNs,
                10 * kPacketNs);
  }
}

TEST(Explain, NamesThePortOfAPlaneThatIsDown) {
  const Explained planes =
      explain_in(Workspace(), WEFT_SOURCE_DIR "/testbenches/scenarios/planes.toml");
  EXPECT_GT(planes.ns("path", "host0 port 1"), 0.75 * planes.lost_ns());
}

TEST(Explain, FindsTheSlowSpineAmongSprayedPaths) {
  const Explained sprayed = explained(R"(
    fabric = { protocol = "ultra_ethernet", topology = "leaf_spine", leaves = 2, spines = 4, hosts_per_leaf = 4 }
    hca.paths = "oblivious"
    override.slow = { match = "spine0", link.rate = "100Gbps" }
    traffic.t = { pattern = "shift", offset = 4, size = "4MiB" })");
  double there_ns = 0;
  for (const auto& part : sprayed.json["causes"]) {
    if (part["where"].get<std::string>().find("spine0") != std::string::npos)
      there_ns += part["ns"].get<double>();
  }
  EXPECT_GT(there_ns, 0.9 * sprayed.lost_ns());
}

TEST(Explain, SaysWhenItWasTheAcknowledgementThatWaited) {
  const Explained answered = explained(kPlainFabric + R"(
    traffic.back = { pattern = "flows", flows = [{ src = 2, dst = 1, size = "1MB" }, { src = 3, dst = 1, size = "1MB" }] }
    traffic.small = { pattern = "flows", start = "20us", flows = [{ src = 1, dst = 0, size = "1000B" }] })",
                                       "--traffic small");
  EXPECT_EQ(answered.json["causes"][0]["where"], "switch0 port 1 (to host1)");
  EXPECT_EQ(answered.json["causes"][0].value("of_acknowledgement", false), true);
}

TEST(Explain, NamesTheQueueThatSlowsASchemeWithoutMarks) {
  const Explained slowed = explained(kPlainLinks + R"(
    hca.congestion = "hpcc"
    traffic.t = { pattern = "incast", senders = 4, size = "1MB" })");
  EXPECT_GT(slowed.ns("congestion_control", "switch0 port 0"), 0.5 * slowed.lost_ns());
}

TEST(Explain, CountsEachResponseOfAReadOnceAsNew) {
  const Explained read = explained(kPlainFabric + R"(
    hca.ack_timeout = "50us"
    traffic.t = { pattern = "flows", op = "read", flows = [{ src = 1, dst = 0, size = "1MB" }] })",
                                   "--set link.loss=0.01");
  EXPECT_GT(read.json["repeats"], 0);
  EXPECT_EQ(read.json["packets"].get<int>() - read.json["repeats"].get<int>(), 1000);
}

TEST(Explain, FollowsAFlowThatFails) {
  const Explained failed = explained(kOneFlow + R"(
    hca.ack_timeout = "100us"
    hca.retries = 2
    fault.cut = { kind = "link_down", host = 0, start = "5us", reroute_delay = "1s" })");
  EXPECT_EQ(failed.json["status"], "failed");
  EXPECT_GT(failed.ns("repeats", "switch0 port 0"), 0.95 * failed.lost_ns());
}

TEST(Explain, BlamesCongestionControlOnThePortThatMarked) {
  const Explained slowed =
      explain_in(Workspace(), WEFT_SOURCE_DIR "/testbenches/scenarios/incast_dcqcn.toml");
  EXPECT_GT(slowed.ns("congestion_control", "switch0 port 0"), 0.5 * slowed.lost_ns());
}

TEST(Explain, BlamesAReceiverThatPostsLate) {
  const Explained waiting = explained(kPlainFabric + R"(
    hca.receive_queue = 1
    hca.repost_delay = "300us"
    traffic.test = { pattern = "bandwidth", op = "send", size = "1000B", iterations = 2 })",
                                      "--flow 1");
  EXPECT_GT(waiting.lost_ns(), 300'000);
  EXPECT_GT(waiting.ns("host", "host0"), 0.95 * waiting.lost_ns());
}

TEST(Explain, BlamesAHostThatReadsSlowly) {
  const Explained limited =
      explain_in(Workspace(), WEFT_SOURCE_DIR "/testbenches/scenarios/tag_limit.toml --flow 0");
  EXPECT_GT(limited.ns("host", "host1"), 0.95 * limited.lost_ns());
}

TEST(Explain, HoldsAnUnfinishedFlowToWhatItHasDelivered) {
  const Explained halved = explained(kPlainFabric + R"(
    stop = "1ms"
    traffic.two = { pattern = "incast", senders = 2, size = "1GB" })");
  EXPECT_EQ(halved.json["status"], "unfinished");
  EXPECT_EQ(halved.fct_ns(), 1e6);
  EXPECT_NEAR(halved.ns("queueing", "switch0 port 0"), 0.5e6, 0.01e6);
}

TEST(Explain, ChoosesByTimeLostAndNotByTimeTaken) {
  const Explained chosen = explained(kPlainFabric + R"(
    stop = "1ms"
    traffic.endless = { pattern = "flows", flows = [{ src = 4, dst = 3, size = "1GB" }] }
    traffic.pair = { pattern = "flows", flows = [
      { src = 1, dst = 0, size = "100KB" }, { src = 2, dst = 0, size = "100KB" }] })");
  EXPECT_EQ(chosen.json["traffic"], "pair");
}

/// The causes are adjusted so that they add up to the lost time. A wrong chain of events therefore
/// shows as a large adjustment, `overlap_ns`. Where paths differ in length, the best time is only a
/// bound, and the remainder has the cause `path`.
TEST(Explain, AccountsForTheFlowsOfRandomScenarios) {
  double lost_ns = 0;
  double overlap_ns = 0;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    const Workspace workspace;
    const RandomScenario scenario(seed);
    if (scenario.toml.find("\"flow\"") != std::string::npos) continue;
    SCOPED_TRACE(seed);
    const std::string path = scenario.write_into(workspace.path());
    workspace.shell("weft run --out out " + path);
    const std::vector<test::CsvRow> flows = workspace.read_csv("out/flows.csv");
    EXPECT_EQ(explain_in(workspace, path).ns("other"), 0);
    if (flows.empty()) continue;
    const test::CsvRow& row = flows[seed % flows.size()];
    if (is_multicast(static_cast<HostId>(std::stoul(row.at("dst"))))) continue;
    const Explained flow = explain_in(workspace, path + " --flow " + row.at("flow"));
    EXPECT_EQ(flow.ns("other"), 0);
    EXPECT_EQ(flow.json["status"], row.at("status"));
    if (row.at("status") != "completed") continue;
    EXPECT_EQ(flow.fct_ns(), std::stod(row.at("fct_ns")));
    EXPECT_EQ(flow.best_ns(), std::stod(row.at("best_fct_ns")));
    lost_ns += flow.lost_ns();
    overlap_ns += flow.json["overlap_ns"].get<double>();
  }
  EXPECT_LT(overlap_ns, 0.01 * lost_ns);
}

TEST(Explain, NeedsNoAdjustmentWhereThePathIsCertain) {
  for (const char* options : {"", "--set hca.preset=connectx7", "--set fabric.protocol=infiniband",
                              "--set link.loss=0.001 --set hca.ack_timeout=30us",
                              "--set switch.buffer.size=1MiB --set hca.congestion=none"}) {
    for (const int flow : {20, 90, 170}) {
      SCOPED_TRACE(fmt::format("{} --flow {}", options, flow));
      const Explained busy = explained(R"(
        fabric = { topology = "fat_tree", radix = 4 }
        switch.routing.policy = "ecmp"
        traffic.busy = { pattern = "uniform", load = 0.9, size = "100KB" }
        stop = "300us")",
                                       fmt::format("{} --flow {}", options, flow));
      EXPECT_LT(busy.json["overlap_ns"].get<double>() + busy.ns("path"), 0.01 * busy.lost_ns() + 2);
    }
  }
}

TEST(Explain, PrintsNamesAsTheyAre) {
  const Workspace workspace;
  workspace.write("s.toml", kPlainFabric + R"(
    traffic.'<b>{0} "%s' = { pattern = "incast", senders = 2, size = "10KB" })");
  EXPECT_THAT(workspace.shell("weft explain s.toml").out, HasSubstr(R"((<b>{0} "%s, host)"));
  EXPECT_EQ(explain_in(workspace, R"(s.toml --traffic '<b>{0} "%s')").json["traffic"],
            R"(<b>{0} "%s)");
}

TEST(Explain, RefusesWhatItCannotFollow) {
  EXPECT_THAT(refusal_to_explain(kOneFlow, "--flow 1"),
              HasSubstr("there is no flow 1; choose one from 0 to 0"));
  EXPECT_THAT(refusal_to_explain(kOneFlow, "--flow=-1"), HasSubstr("give a number from 0"));
  EXPECT_THAT(refusal_to_explain(kOneFlow, "--traffic lne"), HasSubstr("choose lone"));
  EXPECT_THAT(refusal_to_explain(kOneFlow, "--set traffic.lone.start=1ms --set stop=1us"),
              HasSubstr("no flow starts"));
  EXPECT_THAT(
      refusal_to_explain("fidelity = 'flow'\ntraffic.t = { pattern = 'incast', size = 1 }", ""),
      HasSubstr("needs packets"));
}

}  // namespace weft
