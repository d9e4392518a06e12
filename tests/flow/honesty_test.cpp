// What the flow level refuses, warns of and leaves out, and the commands that work at either level.

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/testbench.hpp>
#include <weft/regression/random_scenario.hpp>

#include "support/program.hpp"

namespace weft {
namespace {

using test::error_of;
using test::Workspace;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const FlagParameter kKeyOfAUsersBlock = declare("switch.pipeline.own", "false", "A user's key.");

const std::string kAtFlowLevel = "fidelity = 'flow'\n";
const std::string kTwoIntoOne = R"(
  fabric = { topology = "leaf_spine", leaves = 2, spines = 2, hosts_per_leaf = 2 }
  traffic.t = { pattern = "incast", senders = 2, size = "1MiB" }
)";

/// Keys of every kind that only the packet level can model.
const std::string kPacketKeys = R"(
  link = { retry = true, replay.max_replays = 5, loss = 0.001 }
  switch.buffer.size = "16MiB"
  switch.pool.lossless = { size = "6MiB", priorities = [3] }
  switch.class.bulk = { priorities = [3], weight = 2, alpha = 1 }
  hca.dcqcn.g = 0.5
  element.tap = { model = "checker", link = ["leaf0", "spine0"] }
  override.small = { match = "spine*", switch.buffer.size = "8MiB", link.rate = "200Gbps" }
)";

std::string refusal_at_flow_level(const std::string& toml) {
  return error_of([&] { RunPlan(Scenario::parse(kAtFlowLevel + toml)); });
}

std::string findings_at_flow_level(const std::string& toml) {
  std::string text;
  for (const Finding& finding : RunPlan(Scenario::parse(kAtFlowLevel + toml)).findings)
    text += fmt::format("{} {}: {}\n", finding.kind, finding.where, finding.message);
  return text;
}

test::Run run_as_written(const Workspace& space, const std::string& toml,
                         const std::string& options = "") {
  space.write("s.toml", toml);
  const test::Outcome outcome = space.shell("weft run s.toml --out out " + options);
  if (outcome.exit_status > 1) throw std::runtime_error(outcome.err);
  test::Run result = space.results_in("out");
  static_cast<test::Outcome&>(result) = outcome;
  return result;
}

const std::set<std::string> kHardwareFamilies{"area", "cost", "energy", "parts", "power"};

/// A run's metrics without cost, power and area. A key may change those and still have no effect on
/// the traffic.
std::map<std::string, double> without_hardware(const test::Run& run) {
  std::map<std::string, double> kept;
  for (const auto& metric : run.metrics) {
    if (kHardwareFamilies.count(split(metric.first, '.')[0]) == 0) kept.insert(metric);
  }
  return kept;
}

bool is_refused_for_fidelity(const Declaration& declaration) {
  std::string value = declaration.default_text;
  if (value.empty()) value = declaration.min_text;
  if (value.empty()) value = declaration.words().empty() ? "x" : declaration.words().front();
  Settings settings;
  settings.set("fidelity", "flow");
  if (declaration.key != "fidelity")
    settings.set(Settings::fill_names(declaration.key, {"a", "0"}), value);
  return error_of([&] { settings.check_effects(); }).find("while fidelity is flow") !=
         std::string::npos;
}

/// Setting the device's `key` to `value` must change how long `scenario` takes.
struct KeyEffect {
  std::string key;
  std::string value;
  std::string scenario;
};

std::vector<KeyEffect> key_effects() {
  const std::string large = "traffic.t = { pattern = 'flows', flows = [{ src = 0, dst = 1 }] }\n";
  const std::string small = "traffic.t = { pattern = 'bandwidth', size = 64, iterations = 200 }\n";
  const std::string pcie = large + "hca.pcie = { generation = 4, read_latency = '1us' }\n";
  const std::string posted = small + "hca.post_interval = '100ns'\n";
  const std::string spines =
      "fabric = { topology = 'leaf_spine', uplink_rate = '100Gbps' }\n"
      "traffic.t = { pattern = 'flows', flows = [{ src = 0, dst = 15 }] }\n";
  const std::string ultra = "fabric.protocol = 'ultra_ethernet'\n";
  const std::string infiniband = "fabric.protocol = 'infiniband'\n";
  const std::string rivals =
      "traffic.u = { pattern = 'flows', priority = 4, flows = [{ src = 2, dst = 1 }] }\n" + large;
  const std::string cut = large + "fault.f = { kind = 'link_down', host = 1 }\n";
  const std::string sharp = "traffic.t = { pattern = 'all_reduce', algorithm = 'sharp' }\n";
  const std::string narrow = sharp + "switch.reduction.width = '8B'\n";
  const std::string two_jobs =
      narrow + "traffic.u = { pattern = 'all_reduce', algorithm = 'sharp' }\n";
  const std::string heavy = rivals + "switch.class.c = { priorities = [3], weight = 4 }\n";
  return {
      {"hca.ack_every", "1000",
       "link.mtu = 256\ntraffic.t = { pattern = 'all_reduce', size = '16MiB' }\n"},
      {"hca.ack_timeout", "1ms", cut},
      {"hca.retries", "1", cut},
      {"hca.memory", "gpu_staged", large},
      {"hca.message_rate", "1", small},
      {"hca.paths", "oblivious", spines},
      {"hca.post_interval", "1us", small},
      {"hca.preset", "connectx5", large},
      {"hca.receive_latency", "1us", large},
      {"hca.send_latency", "1us", large},
      {"hca.spread", "packet", large + "fabric.planes = 2\n"},
      {"hca.doorbell.batch", "8", posted},
      {"hca.doorbell.share", "0.9", posted + "hca.doorbell.batch = 8\n"},
      {"hca.gpu.copy_latency", "9us", large + "hca.memory = 'gpu_staged'\n"},
      {"hca.gpu.copy_rate", "50Gbps", large + "hca.memory = 'gpu_staged'\n"},
      {"hca.gpu.rate", "50Gbps", large + "hca.memory = 'gpu_direct'\n"},
      {"hca.gpu.read_latency", "9us", large + "hca.memory = 'gpu_direct'\n"},
      {"hca.pcie.generation", "3", pcie},
      {"hca.pcie.lanes", "4", pcie},
      {"hca.pcie.max_payload", "128B", pcie},
      {"hca.pcie.max_read_request", "128B",
       large + "hca.pcie = { read_latency = '1us', tags = 8 }\n"},
      {"hca.pcie.read_latency", "9us", pcie},
      {"hca.pcie.request_interval", "100ns", pcie},
      {"hca.pcie.request_latency", "1us", pcie},
      {"hca.pcie.tags", "4", pcie},
      {"hca.uet.crc", "false", large + ultra},
      {"link.crc_bits", "48", large + "fabric.protocol = 'omni_path'\n"},
      {"link.delay", "1us", large},
      {"link.length", "100m", large},
      {"link.mtu", "1024", large},
      {"link.overhead", "200", large},
      {"link.phy_latency", "1us", large},
      {"link.rate", "100Gbps", large},
      {"link.vlan", "7", large},
      {"link.qos.dscp_map", fmt::format("[7{}]", fmt::join(std::vector<std::string>(63, ",0"), "")),
       large + "traffic.u = { pattern = 'flows', dscp = 0, flows = [{ src = 2, dst = 1 }] }\n"},
      {"link.qos.high", "4:64", rivals + infiniband},
      {"link.qos.high_limit", "255", rivals + infiniband},
      {"link.qos.lanes", "1", rivals + infiniband + "link.qos.high_limit = 255\n"},
      {"link.qos.low", "0:1,4:255", rivals + infiniband},
      {"link.qos.sl_to_vl", "[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]",
       rivals + infiniband + "link.qos.high_limit = 255\n"},
      {"link.qos.strict", "[4]", rivals},
      {"link.qos.weights", "[1,1,1,1,4,1,1,1]", rivals},
      {"switch.class.c.level", "5", heavy},
      {"switch.class.c.ports", "[5]", heavy},
      {"switch.class.c.priorities", "[4]", heavy},
      {"switch.class.c.weight", "2", heavy},
      {"switch.pfc.priorities", "[6]", rivals},
      {"switch.clock", "500MHz", large},
      {"switch.forwarding", "store_and_forward", large},
      {"switch.preset", "tomahawk5", large},
      {"switch.pipeline.admit_cycles", "999", large},
      {"switch.pipeline.arbitrate_cycles", "999", large},
      {"switch.pipeline.egress_cycles", "999", large},
      {"switch.pipeline.parse_cycles", "999", large},
      {"switch.pipeline.route_cycles", "999", large},
      {"switch.pipeline.width", "16B", large},
      {"switch.reduction.alus", "2", two_jobs},
      {"switch.reduction.depth", "999", sharp},
      {"switch.reduction.interval_cycles", "2", narrow},
      {"switch.reduction.low_latency_payload", "64B",
       sharp + "switch.reduction.streaming = false\n"},
      {"switch.reduction.memory", "4KiB", sharp},
      {"switch.reduction.operations", "1", sharp + "switch.reduction.streaming = false\n"},
      {"switch.reduction.streaming", "false", sharp},
      {"switch.reduction.trees", "0", sharp},
      {"switch.reduction.width", "8B", sharp},
      {"switch.routing.policy", "adaptive", spines}};
}

}  // namespace

TEST(FlowLevelKeys, AreEachRefusedOrKnownToBeModelled) {
  // The protocol decides which shipped transport is used. The keys after hca.transport affect only
  // warnings, and the stretches that are run again at packet level.
  std::set<std::string> known{"fidelity",
                              "format",
                              "seed",
                              "stop",
                              "warmup",
                              "hca.transport",
                              "hca.congestion",
                              "hca.max_link_rate",
                              "link.flow_control",
                              "switch.architecture",
                              "switch.capacity",
                              "switch.ecn.enabled",
                              "switch.pfc.enabled",
                              "switch.trim.enabled"};
  for (const KeyEffect& effect : key_effects()) known.insert(find_declaration(effect.key)->key);
  const std::set<std::string> tables{"cost",     "fabric", "fault",  "nccl",
                                     "override", "server", "traffic"};
  const std::set<std::string> but{
      "fabric.round_trip", "fabric.router_latency",  "fabric.routers", "fabric.subnets",
      "traffic.*.pkey",    "fault.*.bit_error_rate", "fault.*.loss",   "traffic.*.verify"};
  for (const auto& [key, declaration] : declarations()) {
    if (key == "fabric.file") continue;  // setting this key reads the file
    const bool is_modelled =
        known.count(key) != 0 || (tables.count(split(key, '.')[0]) != 0 && but.count(key) == 0);
    EXPECT_EQ(is_refused_for_fidelity(declaration), !is_modelled) << key;
  }
}

TEST(FlowLevelKeys, OfDevicesEachChangeAResult) {
  const Workspace space;
  for (const auto& [key, value, scenario] : key_effects()) {
    SCOPED_TRACE(key);
    const std::string toml = kAtFlowLevel + scenario;
    const auto before = without_hardware(run_as_written(space, toml));
    const std::string option = fmt::format("--set '{}={}'", key, value);
    EXPECT_TRUE(without_hardware(run_as_written(space, toml, option)) != before);
  }
}

/// Otherwise a key that the flow level ignores could change a key that it uses.
TEST(FlowLevelKeys, DependOnNoKeyThatIsRefused) {
  const NetworkTraits& level = Networks::traits("flow");
  for (const auto& [key, declaration] : declarations()) {
    if (!level.takes(key)) continue;
    std::vector<Condition> conditions = declaration.all_conditions();
    for (const auto& other : declaration.all_other_defaults()) conditions.push_back(other.first);
    for (const Condition& condition : conditions) {
      // At flow level, these two keys always have their defaults.
      EXPECT_TRUE(level.takes(condition.key) || condition.key == "switch.agent" ||
                  condition.key == "link.scheduler")
          << key << " follows " << condition.key;
    }
  }
}

TEST(FlowLevelKeys, AreRefusedWithTheirLineAndInOverrides) {
  EXPECT_THAT(refusal_at_flow_level("switch.buffer.size = '8MiB'"),
              AllOf(HasSubstr(":2: switch.buffer.size has no effect while fidelity is flow"),
                    HasSubstr("only when fidelity is packet")));
  EXPECT_THAT(refusal_at_flow_level(kKeyOfAUsersBlock.declaration().key + " = true"),
              HasSubstr("while fidelity is flow"));
  EXPECT_THAT(refusal_at_flow_level("override.o = { match = 'host1', hca.jitter = '1ns' }"),
              HasSubstr("override.o.hca.jitter has no effect while fidelity is flow"));
}

TEST(FlowLevelKeys, HaveValuesThatAreRefusedWhicheverLayerChoseTheLevel) {
  for (const auto& [toml, place] : std::map<std::string, std::string>{
           {"fault.f = { kind = 'pause_storm', host = 0 }", "fault.f.kind: pause_storm"},
           {"fault.f = { kind = 'link_errors', host = 0, loss = 0.1 }", "link_errors"},
           {"fabric.topology = 'dragonfly'\nswitch.routing.policy = 'ugal'", "policy: ugal"},
           {"fabric.topology = 'dragonfly'\n"
            "override.o = { match = 'switch*', switch.routing.policy = 'ugal' }",
            "override.o.switch.routing.policy"}}) {
    Scenario scenario = Scenario::parse(toml);
    scenario.override_with({"fidelity=flow"});
    EXPECT_THAT(error_of([&] { RunPlan{scenario}; }),
                AllOf(HasSubstr(place), HasSubstr("fidelity is flow")));
  }
}

TEST(FlowLevelKeys, ThatALaterLayerMadeIdleAreWarnedOfAndChangeNothing) {
  const Workspace space;
  const auto idle = run_as_written(space, kTwoIntoOne + kPacketKeys, "--set fidelity=flow");
  for (const std::string key :
       {"link.retry", "link.replay.max_replays", "link.loss", "switch.buffer.size",
        "switch.pool.lossless.size", "switch.class.bulk.alpha", "hca.dcqcn.g", "element.tap.model",
        "override.small.switch.buffer.size"})
    EXPECT_THAT(idle.err, HasSubstr(key + " has no effect while fidelity is flow"));

  const auto resolved = run_as_written(space, space.read("out/scenario.toml"));
  EXPECT_EQ(resolved.metrics, idle.metrics);
  EXPECT_THAT(resolved.err, Not(HasSubstr("no effect")));
  EXPECT_EQ(
      run_as_written(space, kAtFlowLevel + kTwoIntoOne +
                                "override.small = { match = 'spine*', link.rate = '200Gbps' }")
          .metrics,
      idle.metrics);
}

TEST(FlowLevelKeys, ComeBackWithThePacketLevel) {
  const Scenario original = Scenario::parse(kTwoIntoOne + kPacketKeys);
  Scenario restored = original;
  restored.override_with({"fidelity=flow"});
  EXPECT_NE(restored.resolved_toml(), original.resolved_toml());
  restored.override_with({"fidelity=packet"});
  EXPECT_EQ(restored.resolved_toml(), original.resolved_toml());
  EXPECT_THAT(restored.settings.check_effects(), IsEmpty());
}

TEST(FlowLevelPlan, HasNoLedgerAndRefusesNoBuffer) {
  const std::string far = kTwoIntoOne + "link.length = '1000km'";
  EXPECT_THAT(error_of([&] { RunPlan(Scenario::parse(far)); }), HasSubstr("switch.buffer.size"));
  EXPECT_EQ(findings_at_flow_level(far), "");
}

TEST(FlowLevelPlan, WarnsOfCreditsAndPipelinesJustWhenPacketsFallBehind) {
  const std::string shift = "traffic.t = { pattern = 'shift', size = '2MiB' }\n";
  const std::string infiniband = "fabric = { protocol = 'infiniband', hosts = 2 }\n";
  const std::string credits =
      "fabric.hosts = 2\nhca.preset = 'connectx7'\nlink.flow_control = 'credits'\n";
  const std::string pipeline =
      "switch.preset = 'tomahawk3'\nhca = { congestion = 'none', ack_every = 1000 }\n"
      "link = { rate = '400Gbps', mtu = 64 }\n";
  for (const auto& [toml, warning] : std::vector<std::pair<std::string, std::string>>{
           {infiniband + "link.length = '150m'", ""},
           {infiniband + "link.length = '400m'", "credits cover only"},
           {credits + "link.length = '1km'", ""},
           {credits + "link.length = '5km'", "credits cover only"},
           {pipeline + "fabric.hosts = 2", ""},
           {pipeline + "fabric.hosts = 8", "pipeline takes only"}}) {
    SCOPED_TRACE(toml);
    const double slowdown = run_as_written(Workspace(), shift + toml)["slowdown.p50"];
    EXPECT_EQ(slowdown > 1.1, !warning.empty()) << slowdown;
    const std::string findings = findings_at_flow_level(shift + toml);
    EXPECT_EQ(findings.empty(), warning.empty()) << findings;
    EXPECT_THAT(findings, HasSubstr(warning));
  }
}

TEST(FlowLevelPlan, WarnsOfMechanismsThatItFlatters) {
  EXPECT_EQ(findings_at_flow_level(kTwoIntoOne), "");
  for (const auto& [toml, warning] : std::map<std::string, std::string>{
           {"switch.routing.policy = 'flowlet'", "optimistic"},
           {"override.o = { match = 'leaf0', switch.architecture = 'input_fifo' }", "head-of-line"},
           {"hca.congestion = 'hpcc'", "below line rate"},
           {"fault.f = { kind = 'link_down', link = ['leaf0', 'spine0'] }", "takes no time"}})
    EXPECT_THAT(findings_at_flow_level(kTwoIntoOne + toml), HasSubstr(warning));
}

TEST(FlowLevelResults, HaveNothingOfPackets) {
  const Workspace space;
  const auto result =
      run_as_written(space, kAtFlowLevel + kTwoIntoOne + "hca.preset = 'connectx7'");
  const std::set<std::string> families{"contention", "fabric",  "fct",      "flows", "goodput_gbps",
                                       "nvlink",     "routing", "slowdown", "time"};
  for (const auto& entry : without_hardware(result)) {
    const std::string name = entry.first.substr(starts_with(entry.first, "traffic.t.") ? 10 : 0);
    EXPECT_TRUE(families.count(split(name, '.')[0]) != 0 || name == "reduction.trees" ||
                name == "reduction.alu_busy_ns")
        << name;
  }
  EXPECT_EQ(result["traffic.t.flows.completed"], 2);
  EXPECT_EQ(result.metrics.count("routing.decisions"), 0);

  EXPECT_THAT(result.out, HasSubstr("flow level"));
  for (const char* word : {"latency ", "stages", "fullest", "retransmission", "data hop"})
    EXPECT_THAT(result.out, Not(HasSubstr(word)));
  const std::string page = space.read("out/report.html");
  for (const char* words : {"at flow level", "Goodput of all hosts", "Flow slowdown"})
    EXPECT_NE(page.find(words), page.npos) << words;
  for (const char* words :
       {"Packet latency", "Whole buffer", "Peak buffer", "Memory ledger", "ECN marks", "was ever"})
    EXPECT_EQ(page.find(words), page.npos) << words;
}

TEST(FlowLevelResults, ChartTheRateOfAFlowThatSlowsAndNeverEnds) {
  const Workspace space;
  run_as_written(space, kAtFlowLevel + R"(
    stop = "2ms"
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 1, size = "1GiB" }] }
    fault.f = { kind = "link_degrade", host = 0, start = "1ms", rate = "100Gbps" })");
  const std::string page = space.read("out/report.html");
  const std::size_t first = page.find('{', page.find("Goodput of all hosts"));
  auto chart = test::flatten_json(page.substr(first, page.find("</script>", first) - first));
  const auto point = [&](int place, int axis) {
    return std::stod(chart.at(fmt::format("/series/0/points/{}/{}", place, axis)));
  };
  int last = 0;
  while (chart.count(fmt::format("/series/0/points/{}/0", last + 1)) != 0) ++last;
  EXPECT_NEAR(point(0, 1), 400 * 4096 / 4178.0, 1);
  EXPECT_NEAR(point(last, 1), 100 * 4096 / 4178.0, 1);
  EXPECT_EQ(point(last, 0), 2e6);
}

TEST(FlowLevelResults, KeepThePortsColumnsAndFillOnlyThoseOfBytesAndTime) {
  const Workspace space;
  run_as_written(space, kTwoIntoOne);
  const std::string heading = split(space.read("out/ports.csv"), '\n')[0];
  const auto result = run_as_written(space, kAtFlowLevel + kTwoIntoOne);
  const std::vector<std::string> lines = split(space.read("out/ports.csv"), '\n');
  EXPECT_EQ(lines[0], heading);
  EXPECT_EQ(split(lines[1], ',').size(), split(heading, ',').size());
  const std::set<std::string> filled{"device",    "port",         "peer",        "peer_port",
                                     "rate_gbps", "PortXmitData", "PortRcvData", "busy_ns"};
  for (const auto& [column, cell] : result.ports.at(0))
    EXPECT_EQ(cell.empty(), filled.count(column) == 0) << column;
  // 256 packets of 4,178 B on the wire, at 50 B per nanosecond.
  EXPECT_NEAR(result.port("host1", 0, "busy_ns"), 256 * 4178 / 50.0, 20);
}

TEST(FlowLevelResults, DoNotDependOnBeingWatchedOrOnThreads) {
  const Workspace space;
  const auto watched = run_as_written(space, kAtFlowLevel + kTwoIntoOne);
  for (const std::string options : {"", "--threads 2", "--partitions 3"}) {
    const auto outcome = space.shell("weft run s.toml --json " + options);
    auto fields = test::flatten_json(outcome.out);
    for (const auto& [name, value] : watched.metrics)
      EXPECT_EQ(std::stod(fields["/metrics/" + name]), value) << name;
    EXPECT_EQ(fields["/host/threads"], "1");
    EXPECT_EQ(outcome.err.find("one partition and one thread, because fidelity is flow") ==
                  std::string::npos,
              options.empty());
  }
}

TEST(FlowLevelCommands, RefuseWhatNeedsPacketsBeforeAnyRun) {
  const Workspace space;
  space.write("s.toml", kAtFlowLevel + kTwoIntoOne + "expect.flows.completed = 2");
  space.write("log.txt", "");
  for (const std::string command :
       {"run s.toml --set expect.drops.total=0",
        "check s.toml --set expect.traffic.t.latency.p99_ns=1", "run s.toml --out out --sample 1us",
        "run s.toml --out out --trace leaf0", "run s.toml --out out --capture host0",
        "size s.toml --find switch.buffer.size",
        "size s.toml --find link.rate --set expect.pfc.pauses=0", "headroom s.toml",
        "characterize s.toml", "compare-rtl s.toml", "calibrate s.toml log.txt",
        "sweep s.toml --out out --vary link.rate=1Gbps,2Gbps --plot buffer.peak_bytes",
        "sweep s.toml --out out --vary fidelity=packet,flow --plot drops.total",
        "sweep s.toml --out out --vary switch.buffer.alpha=1,2"}) {
    const auto outcome = space.shell("weft " + command);
    EXPECT_EQ(outcome.exit_status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("fidelity")) << command;
  }
}

TEST(FlowLevelCommands, RefuseATraceOfPortsInATestbench) {
  Testbench bench("bench", Scenario::parse(kAtFlowLevel + kTwoIntoOne));
  EXPECT_THAT(error_of([&] { bench.trace_ports(nullptr, "leaf0"); }),
              HasSubstr("fidelity: a trace of ports needs packets"));
}

TEST(FlowLevelCommands, CheckGivesNoEstimateOrThresholdOfPackets) {
  const Workspace space;
  space.write("s.toml", kTwoIntoOne);
  const std::string check = "weft check s.toml --set fabric.protocol=ultra_ethernet";
  for (const char* row : {"  cost", "  memory", "  round trip"}) {
    EXPECT_THAT(space.shell(check).out, HasSubstr(row));
    EXPECT_THAT(space.shell(check + " --set fidelity=flow").out,
                AllOf(HasSubstr("flow level"), Not(HasSubstr(row))));
  }
  EXPECT_THAT(space.shell(check + " --set fidelity=flow --json").out,
              AllOf(HasSubstr("fabric.hosts"), Not(HasSubstr("estimate"))));
}

TEST(FlowLevelCommands, SizeFindsTheLinkRateForAStep) {
  const Workspace space;
  space.write("s.toml", kAtFlowLevel + R"(
    traffic.job = { pattern = "training", size = "256MiB", compute = "1ns", buckets = 1 }
    expect."traffic.job.step_ns" = { max = 2e7 })");
  const auto outcome = space.shell("weft size s.toml --find link.rate --json --out out");
  ASSERT_EQ(outcome.exit_status, 0) << outcome.err;
  // Each of 8 ranks sends 2 x 7/8 of the buffer in 20 ms, with 82 B of overhead per 4,096 B.
  const double gbps = 8 * 1.75 * (256 << 20) * 4178 / 4096 / 2e7;
  const auto passing = space.results_in("out/passing");
  EXPECT_NEAR(passing.port("host0", 0, "rate_gbps"), gbps, 0.04 * gbps);
}

TEST(FlowLevelCommands, SweepComparesTheLevels) {
  const Workspace space;
  space.write("s.toml", kTwoIntoOne + "switch.buffer.size = '16MiB'\nhca.congestion = 'none'");
  const auto outcome = space.shell("weft sweep s.toml --vary fidelity=packet,flow --out out");
  ASSERT_EQ(outcome.exit_status, 0) << outcome.err;
  const auto rows = space.read_csv("out/results.csv");
  ASSERT_EQ(rows.size(), 2);
  EXPECT_NE(rows[0].at("buffer.peak_bytes"), "");
  EXPECT_EQ(rows[1].at("buffer.peak_bytes"), "");
  EXPECT_NEAR(std::stod(rows[1].at("fct.max_ns")) / std::stod(rows[0].at("fct.max_ns")), 1, 0.05);
  EXPECT_NE(space.read("out/report.html").find("fct.max_ns"), std::string::npos);
}

TEST(FlowLevelCommands, TestKeepsABaselineAndRefusesOneOfPackets) {
  const Workspace space;
  const std::string test = "weft test s.toml --baseline base.json";
  space.write("s.toml", kTwoIntoOne);
  ASSERT_EQ(space.shell(test + " --record").exit_status, 0);
  space.write("s.toml", kAtFlowLevel + kTwoIntoOne);
  const auto refused = space.shell(test);
  EXPECT_EQ(refused.exit_status, 2);
  EXPECT_THAT(refused.err, HasSubstr("not measured while fidelity is flow"));

  ASSERT_EQ(space.shell(test + " --record").exit_status, 0);
  EXPECT_EQ(space.shell(test).exit_status, 0);
  space.write("s.toml", kAtFlowLevel + kTwoIntoOne + "link.rate = '200Gbps'");
  EXPECT_EQ(space.shell(test).exit_status, 1);
}

TEST(FlowLevelCommands, RandomScenariosPassAndRepeatFromTheirResolvedForm) {
  int count = 0;
  for (std::uint64_t seed = 1; count < 60; ++seed) {
    const RandomScenario scenario(seed);
    if (scenario.toml.find("fidelity = \"flow\"") == std::string::npos) continue;
    SCOPED_TRACE(scenario.name);
    ++count;
    const Workspace space;
    scenario.write_into(space.path());
    const auto first = run_as_written(space, scenario.toml);
    EXPECT_EQ(first.exit_status, 0) << first.out;
    EXPECT_EQ(run_as_written(space, space.read("out/scenario.toml")).metrics, first.metrics);
  }
}

}  // namespace weft
