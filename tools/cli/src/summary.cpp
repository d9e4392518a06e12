#include "summary.hpp"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/analysis/flow_statistics.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/cost/detail/parts_table.hpp>
#include <weft/fabric/detail/queue_limits.hpp>
#include <weft/harness/forecast.hpp>
#include <weft/runners/caveats.hpp>
#include <weft/traffic/detail/training.hpp>

#include "hardware_summary.hpp"
#include "terminal.hpp"

namespace weft {
namespace {

std::string row(const std::string& label, const std::string& text) {
  return wrap(fmt::format("  {:<13}", label), text);
}

std::string wire_of(const RunPlan& plan) {
  const LinkConfig& link = plan.fabric.link;
  const std::string transport = transport_in(plan.scenario.settings);
  const bool is_rdma = Transports::traits(transport).has_rdma_keys;
  const bool is_ultra = plan.scenario.settings.holds_anywhere(fabric_is_ultra_ethernet());
  if (link.framing.is_infiniband())
    return (is_rdma ? "" : transport + " on ") + protocol_title(plan.scenario.settings);
  return (!is_rdma   ? transport + " on Ethernet"
          : is_ultra ? "Ultra Ethernet"
                     : "RoCEv2") +
         (link.has_credits ? " with credits" : "");
}

/// The devices and link elements that the presets do not describe.
std::string models_row(const FabricPlan& plan) {
  std::map<std::string, std::vector<NodeId>> nodes_of_model;
  for (NodeId node = 0; node < plan.topology.node_count(); ++node) {
    if (!plan.model_of(node).follows_config)
      nodes_of_model[plan.model_of(node).name].push_back(node);
  }
  std::vector<std::string> parts;
  for (const auto& [model, nodes] : nodes_of_model) {
    const auto others = static_cast<std::int64_t>(nodes.size()) - 1;
    parts.push_back(model + " as " + plan.topology.node(nodes.front()).name +
                    (others > 0 ? " and " + counted(others, "other") : ""));
  }
  for (const PlannedElement& element : plan.elements)
    parts.push_back(element.table + " at " + plan.topology.describe_port(element.end));
  return parts.empty() ? "" : row("models", fmt::format("{}", fmt::join(parts, "; ")));
}

std::string level_row(const RunPlan& plan) {
  if (plan.fabric.has_packets) return "";
  return row("fidelity", plan.scenario.settings.text("fidelity") +
                             " level, which has no packets, buffers, pauses or drops");
}

std::string subnets_text(const Topology& topology) {
  if (topology.subnet_count == 1) return "";
  return fmt::format(", in {} subnets with {} among the switches", topology.subnet_count,
                     counted(static_cast<std::int64_t>(topology.routers().size()), "router"));
}

std::string fabric_row(const RunPlan& plan) {
  const Topology& topology = plan.fabric.topology;
  const std::string preset = plan.scenario.settings.text("switch.preset");
  return row("fabric",
             fmt::format(
                 "{}: {}, {}, {}", wire_of(plan),
                 counted(topology.host_count(),
                         plan.scenario.settings.text("hca.preset") + " host"),
                 topology.switch_count() == 0
                     ? "no switch"
                     : counted(topology.switch_count(), preset + " switch", preset + " switches"),
                 counted(topology.link_count(), "link") +
                     (topology.planes > 1 ? fmt::format(", in {} planes", topology.planes) : "") +
                     subnets_text(topology))) +
         models_row(plan.fabric) + level_row(plan);
}

/// The base round-trip time and the settings derived from it: host 0's timeout, and the queue
/// limits of the switch port that leads to host 0.
std::string round_trip_row(const FabricPlan& plan) {
  if (plan.link.base_round_trip_ps == 0 || !plan.has_packets) return "";
  std::string text = format_duration(plan.link.base_round_trip_ps);
  if (const ReliabilityConfig& config = plan.hca_config(0).reliability; config.has_auto_timeout)
    text += ", and a timeout of " + format_duration(config.ack_timeout_ps);
  const PortRef end = plan.topology.far_end({0, 0});
  const QueueLimits limits =
      plan.topology.is_host(end.node) ? QueueLimits() : queue_limits_at(plan, end);
  std::vector<std::string> acts;
  if (limits.kmin_bytes)
    acts.push_back(fmt::format("marks from {} to {}", format_size(*limits.kmin_bytes),
                               format_size(*limits.kmax_bytes)));
  if (limits.threshold_bytes)
    acts.push_back((plan.switch_config(end.node).trim->trims ? "trims past " : "drops past ") +
                   format_size(*limits.threshold_bytes));
  if (!acts.empty())
    text += fmt::format("; at {} a queue {}",
                        format_rate(static_cast<double>(plan.topology.link(end).cable.rate)),
                        fmt::join(acts, " and "));
  return row("round trip", text);
}

/// Formats one run's metrics, by name.
class Figures {
 public:
  explicit Figures(const Metrics& metrics) : metrics_(metrics) {}

  std::string flow_rows() const {
    std::string flows = fmt::format("{} of {} completed", with_commas(count("flows.completed")),
                                    with_commas(count("flows.total")));
    if (count("flows.failed") > 0) flows += ", " + with_commas(count("flows.failed")) + " failed";
    std::string rows = row("flows", flows);
    if (has("fct.min_ns")) {
      rows += row("completion",
                  fmt::format("min {}, median {}, p99 {}, max {}", time("fct.min_ns"),
                              time("fct.p50_ns"), time("fct.p99_ns"), time("fct.max_ns")));
      rows +=
          row("slowdown", fmt::format("min {:.2f}, median {:.2f}, p95 {:.2f}, p99 {:.2f}",
                                      metrics_.at("slowdown.min"), metrics_.at("slowdown.p50"),
                                      metrics_.at("slowdown.p95"), metrics_.at("slowdown.p99")));
    }
    if (has("latency.p50_ns")) {
      rows += row("latency",
                  fmt::format("median {}, p99 {}", time("latency.p50_ns"), time("latency.p99_ns")));
    }
    return has("goodput_gbps") ? rows + row("goodput", rate("goodput_gbps")) : rows;
  }

  /// Where the mean completion time went, leaving out the stages that took none.
  std::string stage_row() const {
    if (!has("stage.network_ns")) return "";
    std::vector<std::string> parts;
    for (std::string name : kStageNames) {
      const std::string metric = "stage." + name + "_ns";
      if (metrics_.at(metric) > 0)
        parts.push_back((name == "dma_read" ? "DMA read" : name) + " " + time(metric));
    }
    return row("mean stages", fmt::format("{}", fmt::join(parts, ", ")));
  }

  std::string source_row(const std::string& name) const {
    const std::string prefix = "traffic." + name + ".";
    std::string text =
        fmt::format("{}: {} of {} completed", name, with_commas(count(prefix + "flows.completed")),
                    with_commas(count(prefix + "flows.total")));
    if (has(prefix + "goodput_gbps")) text += ", " + rate(prefix + "goodput_gbps");
    if (has(prefix + "fct.max_ns")) text += ", the slowest in " + time(prefix + "fct.max_ns");
    return row("traffic", text);
  }

  std::string training_row(const std::string& name) const {
    const std::string prefix = "traffic." + name + ".";
    if (!has(prefix + "step_ns")) return "";
    std::string text = fmt::format("{}: {} a step, of which {} exposed; GPUs {:.1f}% busy", name,
                                   time(prefix + "step_ns"), time(prefix + "exposed_ns"),
                                   100 * metrics_.at(prefix + "gpu_utilisation"));
    if (has(prefix + "idle_cost_per_hour"))
      text += fmt::format(", and their idling costs {:.2f} an hour",
                          metrics_.at(prefix + "idle_cost_per_hour"));
    if (has(prefix + "mfu"))
      text += fmt::format("; MFU {:.1f}%", 100 * metrics_.at(prefix + "mfu"));
    return row("training", text) + step_rows(prefix);
  }

  /// Splits a training step's time and bytes by kind of parallelism. Empty if there is only data
  /// parallelism, for which the training row already says everything.
  std::string step_rows(const std::string& prefix) const {
    std::vector<std::string> waits;
    std::vector<std::string> amounts;
    bool is_data_parallel_only = !has(prefix + "mfu");
    for (const std::string kind : kParallelismNames) {
      const std::string moved = fmt::format("{}moved.{}_bytes", prefix, kind);
      if (count(moved) == 0) continue;
      is_data_parallel_only = is_data_parallel_only && kind == "data";
      waits.push_back(kind + " " + time(fmt::format("{}exposed.{}_ns", prefix, kind)));
      amounts.push_back(kind + " " + size(moved));
    }
    if (is_data_parallel_only) return "";
    std::string text = "compute " + time(prefix + "compute_ns");
    if (const double bubble_ns = metrics_.at(prefix + "bubble_ns"); bubble_ns > 0)
      text += fmt::format(", bubble {} ({:.1f}%)", time(prefix + "bubble_ns"),
                          100 * bubble_ns / metrics_.at(prefix + "step_ns"));
    return row("step time", fmt::format("{}; exposed: {}", text, fmt::join(waits, ", "))) +
           row("step bytes", fmt::format("{}", fmt::join(amounts, ", ")));
  }

  std::string trace_row(const std::string& name) const {
    const std::string prefix = "traffic." + name + ".";
    if (!has(prefix + "trace.compute_ns")) return "";
    return row(
        "trace",
        fmt::format("{}: {}; a GPU computes for {} and communicates for {}, of which {} exposed",
                    name, time(prefix + "time_ns"), time(prefix + "trace.compute_ns"),
                    time(prefix + "trace.communication_ns"), time(prefix + "trace.exposed_ns")));
  }

  std::string reduction_rows() const {
    std::string rows =
        count("nvlink.bytes") > 0 ? row("nvlink", size("nvlink.bytes") + " copied") : "";
    if (count("reduction.trees") == 0) return rows;
    if (!has("reduction.operations"))
      return rows + row("reduction", counted(count("reduction.trees"), "tree"));
    return rows +
           row("reduction",
               fmt::format("{} on {}; peak {} of accumulators and {} of operands",
                           counted(count("reduction.operations"), "operation"),
                           counted(count("reduction.trees"), "tree"), size("reduction.peak_bytes"),
                           size("reduction.operand_peak_bytes")));
  }

  std::string fabric_rows(const FabricPlan& fabric) const {
    if (!fabric.has_packets) {
      if (!has("routing.imbalance")) return "";
      return row("routing",
                 fmt::format("{}, imbalance {:.2f}", fabric.switch_configs.front().routing.policy,
                             metrics_.at("routing.imbalance")));
    }
    // Only Weft's own switch is sure to measure its buffer.
    bool has_buffer = count("buffer.peak_bytes") > 0;
    for (NodeId node = fabric.topology.host_count(); node < fabric.topology.node_count(); ++node)
      has_buffer = has_buffer || fabric.model_of(node).follows_config;
    return (has_buffer ? buffer_row() : "") + host_rows() + routing_row(fabric) + event_row(fabric);
  }

  std::int64_t count(const std::string& name) const { return std::llround(metrics_.at(name)); }

 private:
  std::string buffer_row() const {
    std::string text = "peak " + size("buffer.peak_bytes") + " in the fullest switch";
    if (count("headroom.peak_bytes") > 0)
      text += ", and " + size("headroom.peak_bytes") + " of one port's headroom";
    if (!has("watched.peak_bytes")) return row("buffer", text);
    return row("buffer", text) +
           row("watched", fmt::format("peak {}, {}, {}", size("watched.peak_bytes"),
                                      counted(count("watched.pauses"), "pause"),
                                      counted(count("watched.drops"), "drop")));
  }

  std::string host_rows() const {
    std::string rows;
    if (count("hca.receive_peak_bytes") > 0) {
      rows += row("adapters", "peak " + size("hca.receive_peak_bytes") + " in a receive buffer, " +
                                  counted(count("hca.cache_misses"), "cache miss", "cache misses"));
    }
    if (count("multicast.received") + count("multicast.missed") > 0) {
      rows += row("multicast", counted(count("multicast.received"), "message") +
                                   " reached members whole, and " +
                                   with_commas(count("multicast.missed")) + " did not");
    }
    if (count("atomics.executed") > 0) {
      rows += row("atomics", with_commas(count("atomics.executed")) + " executed, " +
                                 counted(count("atomics.failed_compares"), "failed compare") +
                                 ", " + counted(count("atomics.repeated"), "repeated request"));
    }
    if (count("data.checked_bytes") > 0) {
      rows += row("data", counted(count("data.checked_bytes"), "byte") + " checked, " +
                              with_commas(count("data.wrong_bytes")) + " wrong");
    }
    return rows;
  }

  std::string routing_row(const FabricPlan& fabric) const {
    if (count("routing.decisions") == 0) return "";
    std::string text = fabric.switch_configs.front().routing.policy + ", ";
    if (has("routing.imbalance"))
      text += fmt::format("imbalance {:.2f}, ", metrics_.at("routing.imbalance"));
    if (count("routing.detours") > 0) text += counted(count("routing.detours"), "detour") + ", ";
    text += counted(count("reorder.packets"), "packet") + " overtaken";
    if (count("reorder.packets") > 0)
      text += " by up to " + with_commas(count("reorder.max_depth"));
    return row("routing", text);
  }

  std::string event_row(const FabricPlan& fabric) const {
    std::string text = counted(count("drops.total"), "drop") + ", " +
                       counted(count("retransmits.packets"), "retransmission");
    if (count("packets.discarded") > 0)
      text += ", " + with_commas(count("packets.discarded")) + " discarded on arrival";
    if (!fabric.link.framing.is_infiniband()) {
      text += ", " + counted(count("pfc.pauses"), "pause") + ", " +
              counted(count("ecn.marks"), "ECN mark");
    } else if (fabric.switch_configs.front().ecn) {
      text += ", " + counted(count("ecn.marks"), "FECN mark");
    }
    if (count("trims.packets") > 0) text += ", " + counted(count("trims.packets"), "trim");
    if (count("link.replays") > 0) text += ", " + counted(count("link.replays"), "replay");
    if (count("link.preemptions") > 0)
      text += ", " + counted(count("link.preemptions"), "pre-emption");
    if (count("pfc.watchdog_trips") > 0)
      text += ", " + counted(count("pfc.watchdog_trips"), "watchdog trip");
    return row("events", text);
  }

  std::string size(const std::string& name) const { return format_size(count(name)); }
  bool has(const std::string& name) const { return metrics_.find(name).has_value(); }
  std::string rate(const std::string& name) const { return format_rate(metrics_.at(name) * kGbps); }
  std::string time(const std::string& name) const {
    return format_duration(std::llround(metrics_.at(name) * kNanosecond));
  }

  const Metrics& metrics_;
};

std::string hardware_rows(const RunPlan& plan, const Result& result, bool is_brief) {
  std::string rows;
  for (const auto& [label, text] : describe_hardware(plan, result, is_brief))
    rows += row(label, text);
  return rows;
}

std::string table_rows(const Table& table) {
  std::vector<std::string> lines(table.rows.size() + 1);
  const auto add_column = [&](const std::string& heading, const auto& cell_of) {
    std::vector<std::string> cells{heading};
    for (const std::vector<double>& numbers : table.rows) cells.push_back(cell_of(numbers));
    std::size_t width = 0;
    for (const std::string& cell : cells) width = std::max(width, cell.size());
    for (std::size_t i = 0; i < cells.size(); ++i)
      lines[i] += fmt::format("  {:>{}}", cells[i], width);
  };
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    for (const Table::Label& label : table.labels) {
      if (label.before_column == i)
        add_column(label.heading, [&](const auto&) { return label.word; });
    }
    add_column(table.columns[i].heading, [&](const std::vector<double>& numbers) {
      return table.columns[i].text_of(numbers[i]);
    });
  }
  return fmt::format("\n  {}{}{}\n{}\n", table.name, table.caption.empty() ? "" : ": ",
                     table.caption, fmt::join(lines, "\n"));
}

/// The first line of the summary. It names failed flows, because a run has the status `completed`
/// even if its traffic ended by failing.
std::string headline(const Result& result, std::int64_t failed_flows) {
  const std::string end = format_duration(result.end_ps);
  if (failed_flows == 0) return fmt::format("{} at {}", name_of(result.status), end);
  if (result.status == Status::kCompleted)
    return fmt::format("failed at {}, as {} ran out of retries", end,
                       counted(failed_flows, "flow"));
  return fmt::format("{} at {}, and {} failed", name_of(result.status), end,
                     counted(failed_flows, "flow"));
}

std::string verdict_rows(const Result& result) {
  std::string rows;
  for (const Verdict& verdict : result.verdicts) {
    if (verdict.passed())
      rows += row("pass", verdict.expectation.metric + " is " + describe(verdict));
  }
  if (result.expected_status == name_of(result.status)) {
    rows += row("pass", "the run " + *result.expected_status + ", as expected");
  }
  for (const std::string& failure : result.failures()) rows += row("FAIL", failure);
  return rows.empty() ? "" : "\n" + rows;
}

/// Rounds to two significant digits.
std::int64_t roughly(double amount) {
  constexpr double kMax = 1e18;
  const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(amount)) - 1));
  return std::llround(std::min(kMax, std::round(amount / unit) * unit));
}

std::string describe_cost(const RunEstimate& estimate) {
  constexpr double kMebibyte = 1 << 20;
  const double unit = estimate.peak_bytes < 1024 * kMebibyte ? kMebibyte : 1024 * kMebibyte / 10;
  std::string text = fmt::format(
      "roughly {}, {} of CPU and {} to simulate", counted(roughly(estimate.data_hops), "data hop"),
      rough_time(estimate.cpu_seconds),
      format_size(std::llround(static_cast<double>(roughly(estimate.peak_bytes / unit)) * unit)));
  if (!estimate.omissions.empty())
    text += fmt::format(", not counting {}", fmt::join(estimate.omissions, " or "));
  if (estimate.may_be_cut_short) text += "; less if `stop` cuts the traffic short";
  return text;
}

}  // namespace

bool is_warning(const Finding& finding) {
  return finding.kind == "warning" || finding.kind == "loop";
}

std::string describe(const Finding& finding) {
  const bool names_place =
      finding.where.empty() || finding.message.find(finding.where) != std::string::npos;
  return names_place ? finding.message : finding.where + ": " + finding.message;
}

std::string run_summary(const RunPlan& plan, const Result& result, const HostUsage& usage) {
  const Figures figures(result.metrics);
  std::string text =
      plan.scenario.path + ": " + headline(result, figures.count("flows.failed")) + "\n\n";
  text += fabric_row(plan) + figures.flow_rows();
  if (!plan.fabric.hca_configs.front().dma.is_instant()) text += figures.stage_row();
  if (plan.sources.size() > 1) {
    for (const NamedSource& source : plan.sources) text += figures.source_row(source.name);
  }
  for (const NamedSource& source : plan.sources) text += figures.training_row(source.name);
  for (const NamedSource& source : plan.sources) text += figures.trace_row(source.name);
  text += figures.reduction_rows() + figures.fabric_rows(plan.fabric);
  text += hardware_rows(plan, result, /*is_brief=*/true);
  for (const Finding& finding : result.findings) {
    if (finding.kind != "ledger" && !is_warning(finding) && !is_of_hardware(finding))
      text += row(finding.kind, describe(finding));
  }
  const std::string on_threads =
      usage.threads > 1
          ? fmt::format("; {:.2f} s on {} threads", usage.elapsed_seconds, usage.threads)
          : "";
  const std::string work = plan.fabric.has_packets
                               ? counted(figures.count("packets.data_hops"), "data hop") + " in "
                               : "";
  text += row("cost", fmt::format("{}{:.2f} s of CPU and {} to simulate{}", work, usage.cpu_seconds,
                                  format_size(usage.peak_rss_bytes), on_threads));
  for (const Table& table : result.tables) {
    // `weft check` shows the bill of materials
    if (table.name != kPartsTable) text += table_rows(table);
  }
  return text + verdict_rows(result);
}

std::string check_summary(const RunPlan& plan, const Result& planned) {
  std::string text = plan.scenario.path + ": ready to run\n\n" + fabric_row(plan);
  const Metrics& metrics = planned.metrics;
  text += row("capacity", fmt::format("bisection {}, oversubscription {:.3g}:1",
                                      format_rate(metrics.at("fabric.bisection_gbps") * kGbps),
                                      metrics.at("fabric.oversubscription")));
  text += round_trip_row(plan.fabric) + hardware_rows(plan, planned, /*is_brief=*/false);
  for (const auto& [name, source] : plan.sources)
    text += row("traffic", name + ": " + source->description());
  for (const Finding& finding : planned.findings) {
    if (finding.kind != "warning" && !is_of_hardware(finding))
      text += row(finding.kind == "ledger" ? "memory" : finding.kind, describe(finding));
  }
  if (plan.fabric.has_packets) text += row("cost", describe_cost(RunEstimate(plan)));
  for (const Table& table : planned.tables) text += table_rows(table);
  return text;
}

}  // namespace weft
