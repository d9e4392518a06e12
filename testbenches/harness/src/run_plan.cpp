#include <algorithm>
#include <utility>

#include <weft/base/detail/stop_time.hpp>
#include <weft/fabric/aggregation_tree.hpp>
#include <weft/fabric/multicast.hpp>
#include <weft/formats/detail/htsim_failures.hpp>
#include <weft/harness/detail/metric_names.hpp>
#include <weft/harness/extension.hpp>
#include <weft/harness/run_plan.hpp>

#include "setting_warnings.hpp"

namespace weft {
namespace {

const DurationParameter kWarmup =
    declare("warmup", "0us",
            "The time at which measurement begins. Rates and latencies leave out the payload that "
            "is delivered, and the flows and packets that start, before this time.")
        .between("0us", "1000000s");

BitsPerSecond slowest_rate_in(const Topology& topology) {
  BitsPerSecond slowest = topology.servers.gpus > 1 ? topology.servers.nvlink_rate : kFastestRate;
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    for (const Topology::Link& link : topology.node(node).ports)
      slowest = std::min(slowest, link.cable.rate);
  }
  return slowest;
}

Findings check_settings(const Settings& settings) {
  network_traits_in(settings).check(settings);
  return settings.check_effects();
}

TrafficContext traffic_context(RunPlan& plan) {
  FabricPlan& fabric = plan.fabric;
  TrafficContext context;
  for (HostId host = 0; host < fabric.topology.host_count(); ++host) {
    context.host_rates.push_back(fabric.topology.host_rate(host));
  }
  context.host_of_file_node = fabric.topology.host_of_file_node;
  context.wire_bytes = [framing = fabric.link.framing,
                        subnets = fabric.topology.host_subnets](const Message& message) {
    const bool is_global = subnets.are_apart(message.source, message.destination);
    return is_global ? framing.global().wire_bytes(message) : framing.wire_bytes(message);
  };
  context.check = [&](const Message& message) { plan.check(message); };
  context.check_any_ends = [&](const Message& message) { plan.check_any_ends(message); };
  context.has_parts = fabric.topology.part_count() > 1;
  context.has_stop_time = read_stop_time(plan.scenario.settings).has_value();
  context.seed = fabric.seed;
  context.trees_fit = [&](const auto& groups) {
    return TreePlanner(fabric)
        .take_all(fabric.topology.servers.adapters_of(groups), {})
        .has_value();
  };
  context.mtu_bytes = fabric.link.framing.mtu_bytes;
  context.gpus_per_server = fabric.topology.servers.gpus;
  context.servers = fabric.topology.servers;
  context.largest_operation = [&](const Reduction& reduction) {
    return fabric.largest_operation(reduction);
  };
  context.add_multicast_group = [&](std::vector<HostId> members) {
    return add_multicast_group(fabric, std::move(members));
  };
  return context;
}

}  // namespace

RunPlan::RunPlan(Scenario source)
    : scenario(std::move(source)),
      findings(check_settings(scenario.settings)),
      stop_ps(read_stop_time(scenario.settings).value_or(kLatestTime)),
      warmup_ps(scenario.settings.get(kWarmup)),
      fabric(scenario.settings),
      slowest_rate(slowest_rate_in(fabric.topology)),
      sources(make_sources(scenario.settings, traffic_context(*this))) {
  if (warmup_ps >= stop_ps) {
    throw scenario.settings.error(kWarmup,
                                  {"it leaves no time before the stop", "make it shorter"});
  }
  if (const auto host = fabric.topology.first_host_apart(); host && sources.empty()) {
    try {
      fabric.topology.check_path(0, *host);  // with no traffic, any two hosts may talk
    } catch (const ValueError& error) {
      throw scenario.settings.error("fabric.file", error);
    }
  }
  for (const Expectation& expectation : scenario.expectations)
    check_metric(scenario, expectation.metric, expectation.origin, fabric.own_sources());
  route_multicast_groups(fabric);
  add_htsim_failures(fabric, sources);
  const EntryWatch extensions;
  make_extensions(scenario.settings, fabric);  // only as a check, since the plan may still move
  fabric.needs_one_thread = fabric.needs_one_thread || !extensions.all_were_thread_safe() ||
                            !is_network_thread_safe(scenario.settings);
  network_traits_in(scenario.settings).review(scenario.settings, fabric);
  findings.insert(findings.end(), fabric.findings.begin(), fabric.findings.end());
  warn_of_doubtful_settings(scenario.settings, fabric, findings);
  for (const NamedSource& named : sources) {
    for (const std::string& warning : named.source->input_warnings())
      findings.push_back({"warning", "traffic." + named.name, warning});
  }
}

void RunPlan::check(const Message& message) const {
  fabric.check_ends(message);
  check_any_ends(message);
}

/// A flow's best time is computed when the flow starts. It must fit in 64 bits, even if the run
/// would stop first.
void RunPlan::check_any_ends(const Message& message) const {
  fabric.check_any_ends(message);
  const Bytes wire_bytes = fabric.link.framing.wire_bytes(message);
  if (8 * ratio(wire_bytes, slowest_rate) <= ratio(kLatestTime, kSecond)) return;
  throw ValueError("at " + format_rate(static_cast<double>(slowest_rate)) +
                       ", the fabric's slowest, a message would pass the limit of 1000000s",
                   "send less at a time");
}

}  // namespace weft
