#include "fuzz/targets.hpp"

#include <cctype>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <sys/mman.h>
#include <unistd.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/topology_text.hpp>
#include <weft/formats/detail/benchmark_log.hpp>
#include <weft/formats/detail/topology_files.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/regression/baseline.hpp>
#include <weft/sizing/pg_profile.hpp>
#include <weft/traffic/detail/goal_schedule.hpp>
#include <weft/traffic/detail/size_distribution.hpp>
#include <weft/workloads/detail/chakra_trace.hpp>
#include <weft/workloads/detail/flow_files.hpp>
#include <weft/workloads/detail/htsim_matrix.hpp>
#include <weft/workloads/detail/simai_workload.hpp>

#include "fuzz/frames.hpp"

namespace weft::test {
namespace {

/// Larger fabrics are not planned: a short, valid input can ask for one that takes seconds to
/// route.
constexpr NodeId kMaxNodesPlanned = 100;
constexpr HostId kHosts = 16;
constexpr int kMaxMessagesDrawn = 64;

/// A path at which the bytes can be read, until the next call.
std::string path_to(const std::string& bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 ||
      pwrite(file, bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size()))
    throw std::runtime_error("cannot hold the input");
  return fmt::format("/proc/self/fd/{}", file);
}

std::string account_of(const Topology& topology) {
  std::string text = fmt::format("{} {} {}\n", topology.servers.gpus, topology.servers.nvlink_rate,
                                 topology.servers.nvlink_latency_ps);
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    for (const auto& [peer, peer_port, cable, number] : topology.node(node).ports) {
      text += fmt::format("{} {} {} {} {} {} {}\n", node, number, peer, peer_port, cable.rate,
                          cable.delay_ps, cable.loss);
    }
  }
  return text;
}

std::string account_of(const RunPlan& plan) {
  std::string text = account_of(plan.fabric.topology);
  for (const Fault& fault : plan.fabric.faults)
    text += fmt::format("{} {} {}\n", fault.place.node, fault.place.port, fault.start_ps);
  for (const NamedSource& named : plan.sources) {
    text += named.source->description() + "\n";
    for (int drawn = 0; drawn < kMaxMessagesDrawn; ++drawn) {
      const auto message = named.source->next();
      if (!message) break;
      text += fmt::format("{} {} {} {} {}\n", message->source, message->destination, message->bytes,
                          message->start_ps, message->priority.value_or(0));
    }
  }
  return text;
}

/// Lists the settings with quantities in their base units, so that two spellings compare equal.
std::string account_of(const Settings& settings) {
  std::string text;
  for (const auto& [key, written, declaration] : settings.resolved()) {
    const bool is_parsed = !written.empty() && !declaration->is_word(written);
    const Value value = is_parsed ? declaration->parse(written) : Value(written);
    text += key + "=";
    std::visit(
        [&](const auto& held) {
          if constexpr (std::is_same_v<decltype(held), const std::vector<std::int64_t>&>) {
            text += fmt::format("{}\n", fmt::join(held, ","));
          } else {
            text += fmt::format("{}\n", held);
          }
        },
        value);
  }
  return text;
}

using Keys = std::vector<std::pair<std::string, std::string>>;

RunPlan plan_with(const Keys& keys) {
  Scenario scenario;
  for (const auto& [key, text] : keys) scenario.settings.set(key, text);
  return RunPlan(std::move(scenario));
}

std::string plan_traffic(Keys keys) {
  keys.insert(keys.end(), {{"fabric.topology", "fat_tree"}, {"fabric.radix", "4"}, {"stop", "1s"}});
  return account_of(plan_with(keys));
}

std::string plan_traffic_file(const std::string& bytes, Keys keys = {}) {
  keys.insert(keys.end(), {{"traffic.a.pattern", "file"}, {"traffic.a.file", path_to(bytes)}});
  return plan_traffic(keys);
}

/// True only if the scenario cannot name a file outside its own folder.
bool stays_in_its_folder(const std::string& toml) {
  for (std::size_t at = toml.find('/'); at != std::string::npos; at = toml.find('/', at + 1)) {
    if (at == 0 || std::isalpha(static_cast<unsigned char>(toml[at - 1])) == 0) return false;
  }
  return toml.find("..") == std::string::npos && lowercase(toml).find("\\u") == std::string::npos;
}

void check_repeatable(const Scenario& scenario) {
  const std::string resolved = scenario.resolved_toml();
  try {
    if (Scenario::parse(resolved).resolved_toml() == resolved) return;
  } catch (const InputError& error) {
    throw std::logic_error(std::string("the resolved scenario is refused: ") + error.what());
  }
  throw std::logic_error("the resolved scenario resolves to another");
}

/// Reads a scenario. A line that begins with #! is applied as a --set option.
std::string read_scenario(const std::string& bytes) {
  const std::string toml = read_text_file(path_to(bytes));
  if (!stays_in_its_folder(toml)) return "";
  Scenario scenario = Scenario::parse(toml, "no_folder/scenario.toml");
  for (const std::string& line : split(toml, '\n')) {
    if (starts_with(line, "#!")) scenario.override_with({line.substr(2)});
  }
  scenario.settings.check_effects();
  if (Topology::from(scenario.settings).node_count() > kMaxNodesPlanned) return "";
  const RunPlan plan(scenario);
  plan.fabric_metrics();
  check_repeatable(scenario);
  std::string text = account_of(scenario.settings) + account_of(plan);
  for (const auto& [metric, min, max, origin] : scenario.expectations)
    text += fmt::format("{} {} {}\n", metric, min.value_or(-1), max.value_or(-1));
  return text;
}

bool begins_with_a_letter(RowReader& rows) {
  return std::isalpha(static_cast<unsigned char>(rows.peek_word()[0])) != 0;
}

Cable listed_cable(std::optional<BitsPerSecond> rate, std::optional<Picoseconds> delay_ps) {
  return {rate.value_or(100 * kGbps), delay_ps.value_or(0)};
}

std::string plan_topology(const Topology& topology, const std::string& bytes) {
  if (topology.node_count() > kMaxNodesPlanned) return "";
  const RunPlan plan = plan_with({{"fabric.topology", "file"},
                                  {"fabric.file", path_to(bytes)},
                                  {"switch.routing.policy", "static"}});
  plan.fabric_metrics();
  return account_of(plan);
}

std::string read_topology(const std::string& bytes) {
  RowReader rows("input", bytes);
  return plan_topology(begins_with_a_letter(rows) ? read_htsim_topology(rows, listed_cable, true)
                                                  : read_ns3_topology(rows, listed_cable),
                       bytes);
}

std::string read_infiniband(const std::string& bytes) {
  RowReader rows("input", bytes);
  return plan_topology(read_infiniband_topology(rows, listed_cable), bytes);
}

/// A temporary folder for the files of one input.
struct ScratchFolder {
  ScratchFolder() { std::filesystem::create_directory(path); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / fmt::format("weft_fuzz_{}", getpid());
};

/// Reads forwarding tables for a fixed fabric: two leaves (GUIDs 1 and 2) with two hosts each, and
/// two spines (GUIDs 3 and 4).
std::string read_routes(const std::string& bytes) {
  const std::string fabric = R"(
Switch 4 "S-0000000000000001"
[1] "a"[1]
[2] "b"[1]
[3] "S-0000000000000003"[1]
[4] "S-0000000000000004"[1]
Switch 4 "S-0000000000000002"
[1] "c"[1]
[2] "d"[1]
[3] "S-0000000000000003"[2]
[4] "S-0000000000000004"[2]
Switch 2 "S-0000000000000003"
Switch 2 "S-0000000000000004"
Ca 1 "a"
Ca 1 "b"
Ca 1 "c"
Ca 1 "d"
)";
  const ScratchFolder folder;
  std::ofstream(folder.path + "/fabric") << fabric;
  const RunPlan plan = plan_with({{"fabric.topology", "file"},
                                  {"fabric.file", folder.path + "/fabric"},
                                  {"fabric.routing_engine", "file"},
                                  {"fabric.routes", path_to(bytes)}});
  plan.fabric_metrics();
  return describe_route(plan.fabric, 0, 3) + describe_route(plan.fabric, 2, 0);
}

/// Tries each dialect of flow list, unless the file is a matrix or a table of flows.
std::string read_flows(const std::string& bytes) {
  TrafficContext fabric{std::vector(kHosts, 100 * kGbps)};
  fabric.check = [](const Message&) {};
  fabric.has_stop_time = true;
  std::string text;
  if (RowReader("input", bytes).peek_word() == "src") return plan_traffic_file(bytes);
  if (RowReader rows("input", bytes); begins_with_a_letter(rows) && rows.next()) {
    for (const auto& row : read_htsim_matrix(rows, kMicrosecond, {}, fabric).connections) {
      text += fmt::format("{} {} {} {}\n", row.message.bytes, row.trigger, row.send_done_trigger,
                          row.recv_done_trigger);
    }
    return text + plan_traffic_file(bytes, {{"traffic.a.start_unit", "1us"}});
  }
  for (const auto& [dialect, name] :
       {std::pair(Ns3Dialect::kHpcc, "hpcc"), std::pair(Ns3Dialect::kConweave, "auto"),
        std::pair(Ns3Dialect::kNs3Rdma, "ns3_rdma")}) {
    try {
      RowReader rows("input", bytes);
      rows.next();
      read_ns3_flows(rows, dialect, {}, fabric);
      text += plan_traffic_file(bytes, {{"traffic.a.format", name}});
    } catch (const InputError&) {
      continue;  // the next dialect may fit
    }
  }
  return text;
}

std::string read_job(const std::string& bytes) {
  RowReader rows("input", bytes);
  const std::string word = rows.peek_word();
  std::string text;
  if (word.empty() || word.front() == '/' || word.front() == 'n') {
    for (const auto& step : read_goal(std::move(rows), kHosts).operations) {
      text +=
          fmt::format("{} {} {} {} {} {} {} [{}] [{}]\n", static_cast<int>(step.kind), step.rank,
                      step.amount, step.peer, step.tag, step.cpu, step.nic.value_or(-1),
                      fmt::join(step.after_start, ","), fmt::join(step.after_end, ","));
    }
  } else {
    rows.next();
    const TrainingStep step = read_simai_workload(rows, kHosts).step;
    step.for_each_task(step.stage(0), [&](const TrainingStep::Task& task, double count) {
      text += fmt::format("{} {} {} {} {}\n", task.compute_ps, name_of(task.call.collective),
                          task.call.bytes, task.grouping, count);
    });
  }
  return text + plan_traffic_file(bytes);
}

/// Reads a Chakra trace. "@@" separates the files of the ranks. They may be preceded by the groups'
/// JSON, and by "roofline" or "ctrl_deps", which set those keys. A single file is replicated for
/// every rank.
std::string read_chakra(const std::string& bytes) {
  const ScratchFolder folder;
  Keys keys{{"traffic.a.pattern", "file"}};
  HostId ranks = 0;
  for (std::size_t first = 0, last = 0; last < bytes.size() && ranks <= kHosts; first = last + 2) {
    last = std::min(bytes.find("@@", first), bytes.size());
    const std::string part = bytes.substr(first, last - first);
    if (starts_with(part, "{")) {
      keys.emplace_back("traffic.a.groups", path_to(part));
    } else if (part == "roofline") {
      keys.insert(keys.end(), {{"traffic.a.roofline.tflops", "1"},
                               {"traffic.a.roofline.memory_rate", "1Tbps"}});
    } else if (part == "ctrl_deps") {
      keys.emplace_back("traffic.a.ctrl_deps", "true");
    } else {
      std::ofstream(fmt::format("{}/trace.{}.et", folder.path, ranks++), std::ios::binary) << part;
    }
  }
  if (ranks == 1) keys.emplace_back("traffic.a.replicate", "true");
  // No fabric is planned, because that is slow and does not depend on the input.
  TrafficContext fabric{std::vector(4, 100 * kGbps)};
  fabric.check = fabric.check_any_ends = [](const Message&) {};
  Settings settings;
  for (const auto& [key, text] : keys) settings.set(key, text);
  SourceContext context{settings, fabric, {"a"}, {}, Random(0, "")};
  try {
    const auto source = make_chakra_source(context, folder.path + "/trace");
    source->forecast(kSecond, [](const Demand&) {});
    return source->description();
  } catch (const ValueError& fault) {
    throw fault.at({});
  }
}

std::string read_cdf(const std::string& bytes) {
  RowReader rows("input", bytes);
  const Bytes median = SizeDistribution(rows, 1000).quantile(0.5);
  return fmt::to_string(median) + plan_traffic({{"traffic.a.pattern", "poisson"},
                                                {"traffic.a.cdf", path_to(bytes)},
                                                {"traffic.a.cdf_unit", "1000"}});
}

std::string read_pg_profile(const std::string& bytes) {
  return pg_profiles_text(read_pg_profiles(path_to(bytes)), {});
}

std::string read_sonic(const std::string& bytes) {
  const bool has_pools =
      lowercase(read_text_file(path_to(bytes))).find("_pool") != std::string::npos;
  const std::string key = has_pools ? "switch.sonic.buffers" : "switch.sonic.qos";
  return account_of(plan_with({{key, path_to(bytes)}}).scenario.settings);
}

std::string read_logs(const std::string& bytes) {
  std::string text;
  for (const MeasuredSweep& sweep : read_benchmark_log(LineReader("input", bytes))) {
    text += fmt::format("{} {}\n", fmt::join(sweep.patterns, ","), sweep.ranks.value_or(0));
    for (const auto& [size, time_us] : sweep.rows) text += fmt::format("{} {}\n", size, time_us);
    for (const auto& fact : sweep.facts) text += fmt::format("{}={}\n", fact.key, fact.value);
  }
  return text;
}

std::string read_baseline(const std::string& bytes) {
  const Baseline baseline(path_to(bytes), false);
  baseline.compare("/proc/self/fd/a.toml", "1", {{"fct.max_ns", 1000}});
  return baseline.json();
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> kTargets{
      {"scenario", read_scenario},     {"topology", read_topology}, {"infiniband", read_infiniband},
      {"flows", read_flows},           {"jobs", read_job},          {"cdf", read_cdf},
      {"pg_profile", read_pg_profile}, {"sonic", read_sonic},       {"baseline", read_baseline},
      {"frames", read_frame},          {"chakra", read_chakra},     {"logs", read_logs},
      {"routes", read_routes}};
  return kTargets;
}

}  // namespace weft::test
