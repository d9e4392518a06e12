#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/characterize/characterization.hpp>
#include <weft/fabric/detail/device_names.hpp>
#include <weft/network/network.hpp>
#include <weft/runners/scenario_keys.hpp>
#include <weft/runners/study_json.hpp>

namespace weft {
namespace {

constexpr Bytes kSmallestEthernetFrame = 64;
constexpr Bytes kJumboFrame = 9'216;
constexpr Bytes kLargestInfinibandMtu = 4'096;
constexpr Bytes kLargestFrame = 32'768;
constexpr std::size_t kMaxFrameSizes = 256;
constexpr std::array kLatencyLoads{0.1, 0.5, 0.9, 1.0};

/// Seven of 64 B, four of 594 B and one of 1,518 B, spread evenly.
const FrameMix kImix{64, 594, 64, 64, 594, 64, 1'518, 64, 594, 64, 64, 594};

Scenario scenario_of(const Characterization::Request& request) {
  Scenario scenario = load_scenario(request.scenario_path, request.assignments);
  require_packets(scenario.settings, "`weft characterize`");
  if (!scenario.settings.names_in("rtl").empty())
    throw scenario.settings.error(
        "rtl", {"the tester measures a model, and no RTL", "remove the [rtl] tables"});
  return scenario;
}

NodeId switch_to_measure(const Topology& topology, const std::string& name,
                         const std::string& path) {
  if (topology.switch_count() == 0)
    throw InputError({path}, "the fabric has no switch", "choose another fabric.topology");
  try {
    const NodeId node = name.empty() ? topology.host_count() : device_named(topology, name);
    if (topology.is_host(node)) throw ValueError(excerpt(name) + " is a host", "name a switch");
    return node;
  } catch (const ValueError& error) {
    throw error.at({"--device"});
  }
}

Priority checked_priority(const FabricPlan& plan, std::optional<int> given) {
  Message message{0, 1, 1};
  message.priority = static_cast<Priority>(given.value_or(plan.link.default_priority));
  try {
    plan.check_any_ends(message);
  } catch (const ValueError& error) {
    throw error.at({given ? "--priority" : ""});
  }
  return *message.priority;
}

// A child process passes its results to its parent as JSON.

Json burst_message(const std::optional<SwitchBenchmarks::Burst>& burst) {
  return burst ? Json{burst->frames, burst->is_lower_bound} : Json();
}

std::optional<SwitchBenchmarks::Burst> burst_from(const Json& message) {
  if (message.is_null()) return std::nullopt;
  return SwitchBenchmarks::Burst{message[0].get<std::int64_t>(), message[1].get<bool>()};
}

Json measure_frames(SwitchBenchmarks& benchmarks, const FrameMix& mix, bool has_three_alike) {
  const double load = benchmarks.throughput(mix).load;
  Json latencies = Json::array();
  for (const double share : kLatencyLoads) {
    if (const auto latency = load > 0 ? benchmarks.latency(mix, share * load) : std::nullopt)
      latencies.push_back(
          {share, latency->mean_ps, latency->p999_ps, latency->max_ps, latency->lost_frames});
  }
  return {
      {"load", load},
      {"latencies", latencies},
      {"back_to_back",
       burst_message(load < 1 ? std::optional(benchmarks.back_to_back_burst(mix)) : std::nullopt)},
      {"two_into_one",
       burst_message(has_three_alike ? std::optional(benchmarks.two_into_one_burst(mix))
                                     : std::nullopt)}};
}

FrameFigures figures_from(const std::string& name, const FrameMix& mix, const Json& message) {
  FrameFigures figures{name,
                       mean_bytes_of(mix),
                       message["load"].get<double>(),
                       {},
                       burst_from(message["back_to_back"]),
                       burst_from(message["two_into_one"])};
  for (const Json& row : message["latencies"]) {
    figures.latencies.push_back({row[0].get<double>(),
                                 {row[1].get<double>(), row[2].get<std::int64_t>(),
                                  row[3].get<std::int64_t>(), row[4].get<std::int64_t>()}});
  }
  return figures;
}

}  // namespace

Characterization::Characterization(Request request)
    : request_(std::move(request)),
      scenario_(scenario_of(request_)),
      warnings_(scenario_.settings.check_effects()),
      plan_(scenario_.settings),
      node_(switch_to_measure(plan_.topology, request_.device, request_.scenario_path)),
      priority_(checked_priority(plan_, request_.priority)) {
  const Framing& framing = plan_.link.framing;
  if (framing.flits) {
    throw scenario_.settings.error(
        "fabric.protocol", {"a tester's frames have any length, and Omni-Path's are whole flits",
                            "measure the switch with a scenario's own traffic"});
  }
  smallest_bytes_ =
      framing.is_infiniband() ? framing.frame_bytes(Opcode::kSend, 1) : kSmallestEthernetFrame;
  jumbo_bytes_ = framing.is_infiniband() ? framing.frame_bytes(Opcode::kSend, kLargestInfinibandMtu)
                                         : kJumboFrame;
  const std::string& name = plan_.topology.node(node_).name;
  const std::vector<BitsPerSecond> rates = rates_of(plan_.ports_of(node_));
  for (const std::vector<PortId>& group : groups_by_rate(rates)) {
    port_count_ += static_cast<std::int64_t>(group.size());
    line_rate_ += rates[group.front()] * group.size();
  }
  if (port_count_ == 0)
    throw InputError({request_.scenario_path}, "no two ports of " + name + " have the same rate",
                     "choose another with --device");
  std::copy_if(plan_.findings.begin(), plan_.findings.end(), std::back_inserter(warnings_),
               [](const Finding& finding) { return finding.kind == "warning"; });
  if (const std::int64_t idle = static_cast<std::int64_t>(rates.size()) - port_count_; idle > 0)
    warnings_.push_back(
        {"warning", name,
         counted(idle, "port is", "ports are") + " idle, since no other has the same rate"});
  choose_frames();
}

void Characterization::choose_frames() {
  try {
    plan_for(jumbo_bytes_);
  } catch (const InputError& refusal) {
    warnings_.push_back({"warning", "link.mtu",
                         fmt::format("frames of {} B are left out: {}", with_commas(jumbo_bytes_),
                                     refusal.what())});
    jumbo_bytes_ = std::max(smallest_bytes_, plan_.link.framing.largest_frame_bytes());
  }
  for (const std::string& text : request_.frames) {
    try {
      const bool is_imix = lowercase(trim(text)) == "imix";
      const Bytes bytes = is_imix ? smallest_bytes_ : parse_size(text);
      if (bytes < smallest_bytes_ || bytes > kLargestFrame)
        throw ValueError(excerpt(text) + " is out of range",
                         fmt::format("use {}B to {}B, or imix", smallest_bytes_, kLargestFrame));
      if (frame_names_.size() == kMaxFrameSizes)
        throw ValueError("there are too many sizes", "give at most 256");
      frame_names_.push_back(is_imix ? "imix" : fmt::to_string(bytes));
    } catch (const ValueError& error) {
      throw error.at({"--frames"});
    }
  }
  if (frame_names_.empty()) {
    frame_names_.push_back(fmt::to_string(smallest_bytes_));
    for (const Bytes bytes : {64, 128, 256, 512, 1'024, 1'280, 1'518, 4'096}) {
      if (bytes > smallest_bytes_ && bytes < jumbo_bytes_)
        frame_names_.push_back(fmt::to_string(bytes));
    }
    if (jumbo_bytes_ > smallest_bytes_) frame_names_.push_back(fmt::to_string(jumbo_bytes_));
    if (jumbo_bytes_ >= 1'518) frame_names_.emplace_back("imix");
  }
}

FrameMix Characterization::mix_of(const std::string& name) const {
  return name == "imix" ? kImix : FrameMix{parse_size(name)};
}

FabricPlan Characterization::plan_for(Bytes frame_bytes) const {
  Scenario scenario = scenario_;
  const Framing& framing = plan_.link.framing;
  if (const Bytes more = frame_bytes - framing.largest_frame_bytes(); more > 0)
    scenario.override_with(
        {fmt::format("link.mtu={}B", divide_up(framing.mtu_bytes + more, 4) * 4)}, "--frames");
  return FabricPlan(scenario.settings);
}

/// Task 0 searches for the smallest frame at line rate. It comes first because it takes longest.
std::string Characterization::run_task(std::size_t task) const {
  const FrameMix mix = task == 0 ? FrameMix{jumbo_bytes_} : mix_of(frame_names_.at(task - 1));
  const FabricPlan plan = plan_for(*std::max_element(mix.begin(), mix.end()));
  SwitchBench bench(plan, node_, priority_);
  SwitchBenchmarks benchmarks(
      bench, request_.pattern == "mesh" ? PortPattern::kMesh : PortPattern::kPairs);
  if (task > 0)
    return measure_frames(benchmarks, mix,
                          groups_by_rate(rates_of(plan.ports_of(node_))).front().size() > 2)
        .dump();
  const std::optional<Bytes> smallest =
      benchmarks.smallest_line_rate_frame(smallest_bytes_, jumbo_bytes_);
  return (smallest
              ? Json::array({*smallest, benchmarks.frames_short_again(*smallest, jumbo_bytes_)})
              : Json())
      .dump();
}

Arguments Characterization::arguments_of(std::size_t task) const {
  Arguments arguments{
      "characterize-task", fmt::format("--task={}", task), "--pattern=" + request_.pattern,
      "--device=" + plan_.topology.node(node_).name, fmt::format("--priority={}", priority_)};
  for (const std::string& name : frame_names_) arguments.push_back("--frames=" + name);
  return with_scenario_arguments(std::move(arguments), request_.scenario_path,
                                 request_.assignments);
}

void Characterization::run(Runner& runner) {
  std::vector<Arguments> commands;
  for (std::size_t task = 0; task < count_tasks(); ++task) commands.push_back(arguments_of(task));
  std::vector<ChildRun> children(commands.size());
  run_children(
      commands, runner.jobs,
      [&](std::size_t task, const ChildRun& child) {
        children[task] = child;
        ++runner.runs;
      },
      [&] { return runner.carry_on(runner.runs); });
  if (!runner.carry_on(runner.runs)) throw Interruption{};
  for (const ChildRun& child : children) {
    if (child.exit_status != kExitPassed)
      throw InputError({}, "a trial could not be run: " + Trial::from(child).reason(),
                       "or give other --frames");
  }
  line_rate_frames_.searched_to_bytes = jumbo_bytes_;
  if (const Json found = Json::parse(children.front().output); !found.is_null()) {
    line_rate_frames_.smallest_bytes = found[0].get<std::int64_t>();
    for (const Json& bytes : found[1])
      line_rate_frames_.short_again_bytes.emplace_back(bytes.get<std::int64_t>());
  }
  for (std::size_t task = 1; task < children.size(); ++task) {
    const std::string& name = frame_names_[task - 1];
    figures_.push_back(figures_from(name, mix_of(name), Json::parse(children[task].output)));
  }
}

}  // namespace weft
