#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/buffer_review.hpp>
#include <weft/fabric/detail/queue_limits.hpp>
#include <weft/report/metric_units.hpp>
#include <weft/report/run_report.hpp>

#include "sender_section.hpp"
#include "timeline_section.hpp"
#include "topology_section.hpp"

namespace weft {
namespace {

constexpr std::size_t kMaxCurves = 8;
constexpr std::size_t kMaxLedgers = 6;
constexpr std::size_t kGoodputPoints = 100;

using Style = Series::Style;

void add_verdict(Page& page, const Result& result) {
  const std::vector<std::string> failures = result.failures();
  const bool was_judged = !result.verdicts.empty() || result.expected_status;
  const std::string ending =
      fmt::format("{} at {}", name_of(result.status), format_duration(result.end_ps));
  if (result.status == Status::kInterrupted) {
    page.add_verdict(Page::Tone::kWarning, "The run was " + ending, {"These results are partial."});
  } else if (!failures.empty()) {
    page.add_verdict(Page::Tone::kBad, "Failed: the run " + ending, failures);
  } else if (!was_judged) {
    page.add_verdict(Page::Tone::kGood, "The run " + ending, {"The scenario has no expectations."});
  } else {
    std::vector<std::string> lines;
    for (const Verdict& verdict : result.verdicts)
      lines.push_back(verdict.expectation.metric + " is " + describe(verdict));
    page.add_verdict(Page::Tone::kGood, "Passed: the run " + ending, lines);
  }
}

void add_level(Page& page, const RunPlan& plan) {
  if (plan.fabric.has_packets) return;
  page.add_paragraph("This run is at " + plan.scenario.settings.text("fidelity") +
                     " level, which has no packets, buffers, pauses or drops.");
}

void add_headlines(Page& page, const Result& result) {
  const Metrics& metrics = result.metrics;
  const auto text = [&](const std::string& name) { return format_metric(name, metrics.at(name)); };
  std::vector<Page::Tile> tiles{
      {"Hosts / switches", text("fabric.hosts") + " / " + text("fabric.switches")},
      {"Flows completed", text("flows.completed") + " of " + text("flows.total")}};
  for (const auto& [label, name] : {std::pair{"Goodput", "goodput_gbps"},
                                    {"Slowdown, p99", "slowdown.p99"},
                                    {"Latency, p99", "latency.p99_ns"},
                                    {"Peak buffer", "buffer.peak_bytes"},
                                    {"Drops", "drops.total"},
                                    {"Fabric price", "cost.capital"},
                                    {"Fabric power", "power.watts"},
                                    {"Buffer area", "area.buffer_mm2"}}) {
    if (metrics.find(name)) tiles.push_back({label, text(name)});
  }
  for (const auto& [label, name] :
       {std::pair{"Trims", "trims.packets"}, {"Link replays", "link.replays"}}) {
    if (metrics.find(name) > 0) tiles.push_back({label, text(name)});
  }
  page.add_tiles(tiles);
  Findings findings;
  std::copy_if(result.findings.begin(), result.findings.end(), std::back_inserter(findings),
               [](const Finding& finding) { return finding.kind != "ledger"; });
  page.add_findings(findings);
}

template <class Read>
Series over_time(const std::vector<Sample>& samples, const std::string& name, Style style,
                 Read read) {
  Series series{name, style};
  for (const Sample& sample : samples)
    series.points.push_back(
        {in_ns(sample.time_ps), static_cast<double>(std::invoke(read, sample))});
  return series;
}

/// At packet level, goodput is averaged over several samples, because packets arrive in bursts. At
/// flow level, rates are drawn as steps.
Chart goodput_chart(const std::vector<Sample>& samples, const RunPlan& plan) {
  Series goodput{""};
  const bool has_packets = plan.fabric.has_packets;
  const std::size_t stride =
      has_packets ? std::max<std::size_t>(8, samples.size() / kGoodputPoints) : 1;
  for (std::size_t i = stride; i < samples.size(); i += stride) {
    const Sample& before = samples[i - stride];
    if (before.time_ps < plan.warmup_ps) continue;
    const auto bits =
        static_cast<double>(8 * (samples[i].delivered_bytes - before.delivered_bytes));
    const double gbps = bits / in_ns(samples[i].time_ps - before.time_ps);
    if (has_packets) {
      goodput.points.push_back({in_ns(before.time_ps + samples[i].time_ps) / 2, gbps});
    } else {
      goodput.points.push_back({in_ns(before.time_ps + 1), gbps});  // points are sorted by time
      goodput.points.push_back({in_ns(samples[i].time_ps), gbps});
    }
  }
  return {"Goodput of all hosts", {"time", "ns"}, {"goodput", "Gb/s"}, {goodput}};
}

/// A threshold far above the curve would flatten the curve, so it is given in a note instead.
Chart occupancy_chart(const std::string& title, const Series& used,
                      const std::vector<Series>& limits) {
  const auto by_height = [](const Series::Point& a, const Series::Point& b) { return a.y < b.y; };
  const double peak = std::max_element(used.points.begin(), used.points.end(), by_height)->y;
  Chart chart{title, {"time", "ns"}, {"occupancy", "B"}, {used}};
  for (const Series& limit : limits) {
    if (std::max_element(limit.points.begin(), limit.points.end(), by_height)->y == 0)
      continue;  // the limit is not known
    const double lowest = std::min_element(limit.points.begin(), limit.points.end(), by_height)->y;
    if (peak == 0 || lowest <= 8 * peak) {
      chart.series.push_back(limit);
      continue;
    }
    chart.note +=
        fmt::format("Above the chart: {}, at {}. ", limit.name, format_size(std::llround(lowest)));
  }
  return chart;
}

std::vector<Chart> buffer_charts(const FabricPlan& plan, const std::vector<Sample>& samples) {
  const auto curve = [&](const char* name, auto read) {
    return over_time(samples, name, Style::kCurve, read);
  };
  const auto limit = [&](const char* name, auto read) {
    return over_time(samples, name, Style::kThreshold, read);
  };
  const auto limits_of = [&](const Sample& sample) {
    return queue_limits_at(plan, {sample.fullest, sample.longest_port});
  };
  std::vector<Series> marking;
  for (const auto& [name, bytes] :
       {std::pair{"trim or drop threshold", &QueueLimits::threshold_bytes},
        {"ECN kmax", &QueueLimits::kmax_bytes},
        {"ECN kmin", &QueueLimits::kmin_bytes}}) {
    const auto read = [&, member = bytes](const Sample& sample) {
      return limits_of(sample).*member;
    };
    if (std::all_of(samples.begin(), samples.end(),
                    [&](const Sample& sample) { return read(sample).has_value(); }))
      marking.push_back(limit(name, [&](const Sample& sample) { return *read(sample); }));
  }
  const bool has_pfc = plan.link.pfc_priorities != 0;
  std::vector<Chart> charts{
      occupancy_chart("Whole buffer", curve("in use", &Sample::buffer_bytes),
                      {limit("the switch's memory", &Sample::memory_bytes)}),
      occupancy_chart("Longest output queue", curve("queued", &Sample::queue_bytes), marking),
      occupancy_chart("Fullest ingress", curve("held", &Sample::ingress_bytes),
                      {limit(has_pfc                 ? "pause threshold"
                             : plan.link.has_credits ? "lane buffer"
                                                     : "drop threshold",
                             &Sample::ingress_limit_bytes)})};
  if (std::any_of(samples.begin(), samples.end(),
                  [](const Sample& sample) { return sample.headroom_bytes > 0; })) {
    charts.push_back(
        occupancy_chart("Fullest headroom", curve("in use", &Sample::headroom_bytes),
                        {limit("the port's headroom", &Sample::headroom_limit_bytes)}));
  }
  return charts;
}

void add_time_series(Page& page, const RunPlan& plan, const std::vector<Sample>& samples) {
  if (samples.size() < 2) return;
  std::vector<Chart> charts;
  page.add_heading("Over time");
  if (plan.fabric.topology.switch_count() > 0 && plan.fabric.has_packets) {
    page.add_paragraph(fmt::format(
        "Buffers are those of whichever switch is fullest at each of {} samples. A burst can fall "
        "between two; the peaks in the metrics are exact.",
        samples.size()));
    charts = buffer_charts(plan.fabric, samples);
  }
  charts.push_back(goodput_chart(samples, plan));
  page.add_charts(charts);
}

void add_distributions(Page& page, const Testbench& bench, const RunRecorder& recorder) {
  const bool has_packets = bench.plan().fabric.has_packets;
  if (has_packets ? bench.statistics().latency_ns().count() == 0
                  : recorder.slowdown_by_source().empty())
    return;
  const Chart latency{"Packet latency",
                      {"first bit out to last bit in", "ns", true},
                      {"packets at or below", "%"},
                      {cumulative("", bench.statistics().latency_ns())}};
  Chart slowdown{"Flow slowdown",
                 {"completion time over the best alone", "ratio", true},
                 {"flows at or below", "%"}};
  for (const auto& [group, distribution] : recorder.slowdown_by_source()) {
    if (slowdown.series.size() == kMaxCurves) {
      slowdown.note = fmt::format("These are the first {} sources.", kMaxCurves);
      break;
    }
    slowdown.series.push_back(cumulative(bench.statistics().name_of(group), distribution));
  }
  Chart by_size{"Slowdown by flow size",
                {"flows of up to", "", true},
                {"slowdown", "ratio", true},
                {{"median", Style::kJoinedPoints}, {"99th percentile", Style::kJoinedPoints}}};
  for (const auto& [bytes, distribution] : recorder.slowdown_by_size()) {
    by_size.x.ticks.emplace_back(bytes, format_size(bytes));
    by_size.series[0].points.push_back({static_cast<double>(bytes), distribution.percentile(50)});
    by_size.series[1].points.push_back({static_cast<double>(bytes), distribution.percentile(99)});
  }
  if (by_size.x.ticks.size() < 2) by_size.series.clear();
  page.add_heading(has_packets ? "Latency and slowdown" : "Slowdown");
  page.add_charts(has_packets ? std::vector{latency, slowdown, by_size}
                              : std::vector{slowdown, by_size});
}

void add_ledgers(Page& page, const FabricPlan& plan) {
  std::map<std::vector<std::string>, std::vector<NodeId>> alike;
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    if (plan.model_of(node).has_ledger()) alike[ledger_of(plan, node)].push_back(node);
  }
  if (!alike.empty()) page.add_heading("Memory ledger");
  std::size_t shown = 0;
  for (const auto& [lines, nodes] : alike) {
    if (shown++ == kMaxLedgers) return page.add_paragraph("summary.json has the other ledgers.");
    const BufferPartition ledger = buffer_partition_of(plan, nodes.front());
    const auto part = [&](const char* name, Cells cells) {
      return Page::Part{name, static_cast<double>(cells), format_size(cells * ledger.cell_bytes)};
    };
    const auto others = static_cast<std::int64_t>(nodes.size()) - 1;
    page.add_bar(fmt::format("{}{}: {}", plan.topology.node(nodes.front()).name,
                             others > 0 ? " and " + counted(others, "other") : "", lines.front()),
                 {part(ledger.lane_buffers == 0                 ? "reserved"
                       : ledger.lane_buffers == ledger.reserved ? "lane buffers"
                                                                : "lane buffers and reserved",
                       ledger.reserved),
                  part("headroom", ledger.headroom),
                  part(ledger.has_shared_pool ? "shared" : "unused", ledger.shared)});
    for (std::size_t line = 1; line < lines.size(); ++line) page.add_paragraph(lines[line]);
  }
}

void add_measurements(Page& page, const Result& result) {
  page.add_heading("Measurements");
  for (const Table& table : result.tables) {
    TextTable text;
    for (const Table::Column& column : table.columns) text.headings.push_back(column.heading);
    for (const std::vector<double>& cells : table.rows) {
      TextTable::Row& row = text.rows.emplace_back();
      for (std::size_t i = 0; i < cells.size(); ++i)
        row.push_back(table.columns[i].text_of(cells[i]));
    }
    for (auto label = table.labels.rbegin(); label != table.labels.rend(); ++label) {
      const auto place = static_cast<std::ptrdiff_t>(label->before_column);
      text.headings.insert(text.headings.begin() + place, label->heading);
      for (TextTable::Row& row : text.rows) row.insert(row.begin() + place, label->word);
    }
    page.add_paragraph(table.name + (table.caption.empty() ? "" : ": " + table.caption));
    page.add_table(text, "summary.json");
  }
  TextTable metrics{{"Metric", "Value"}};
  for (const auto& entry : result.metrics.values())
    metrics.rows.push_back(
        {entry.first, format_metric(entry.first, result.metrics.at(entry.first))});
  page.add_folded(fmt::format("All {} metrics", metrics.rows.size()), metrics, "summary.json");
}

}  // namespace

std::string run_page(const Testbench& bench, const RunRecorder& recorder, const Result& result,
                     const std::map<FlowId, FollowedFlow>& traced_flows) {
  const RunPlan& plan = bench.plan();
  Page page("Run", plan.scenario.path);
  add_verdict(page, result);
  add_level(page, plan);
  add_headlines(page, result);
  add_timelines(page, plan.sources, result.end_ps);
  add_topology(page, bench.network().snapshot(result.end_ps), bench.statistics().first_start_ps());
  add_time_series(page, plan, recorder.samples());
  add_senders(page, plan.fabric.topology, traced_flows);
  add_distributions(page, bench, recorder);
  if (plan.fabric.has_packets) add_ledgers(page, plan.fabric);
  add_measurements(page, result);
  page.add_settings(plan.scenario);
  return page.html();
}

}  // namespace weft
