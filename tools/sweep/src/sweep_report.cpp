#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/report/metric_units.hpp>
#include <weft/report/page.hpp>
#include <weft/runners/caveats.hpp>
#include <weft/runners/short_names.hpp>
#include <weft/sweep/estimate.hpp>
#include <weft/sweep/sweep_report.hpp>

namespace weft {
namespace {

constexpr std::size_t kMaxChartsPerMetric = 12;
constexpr std::size_t kMaxMetricsTabled = 5;
constexpr std::size_t kMaxWarningsShown = 8;

/// Without --plot, each of these metrics is plotted if it varies.
const std::vector<std::string> kUsualMetrics{"goodput_gbps", "fct.max_ns",    "slowdown.p50",
                                             "slowdown.p99", "drops.total",   "buffer.peak_bytes",
                                             "pfc.pauses",   "latency.p99_ns"};

/// A metric's value at a point, for each seed that measured it.
std::vector<double> samples_of(const Sweep& sweep, std::size_t point, const std::string& metric) {
  std::vector<double> samples;
  const auto column = sweep.columns().find(metric);
  if (column == sweep.columns().end()) return samples;
  for (std::size_t seed = 0; seed < sweep.seeds().size(); ++seed) {
    const auto& outcome = sweep.runs()[point * sweep.seeds().size() + seed].outcome;
    if (const auto value = outcome ? outcome->value_in(column->second) : std::nullopt)
      samples.push_back(*value);
  }
  return samples;
}

std::optional<Estimate> estimate_at(const Sweep& sweep, std::size_t point,
                                    const std::string& metric) {
  const std::vector<double> samples = samples_of(sweep, point, metric);
  return samples.empty() ? std::nullopt : std::optional(Estimate(samples, sweep.seeds().size()));
}

std::vector<std::string> plotted_metrics(const Sweep& sweep) {
  if (!sweep.request().plots.empty()) return sweep.request().plots;
  std::vector<std::string> candidates;
  for (const Expectation& expectation : sweep.scenario().expectations)
    candidates.push_back(expectation.metric);
  for (const std::string& name : sweep.scenario().settings.names_in("traffic")) {
    const std::string step = "traffic." + name + ".step_ns";
    candidates.push_back(sweep.columns().count(step) != 0 ? step : "traffic." + name + ".time_ns");
  }
  std::vector<std::string> chosen;
  for (const std::string& metric : candidates + kUsualMetrics) {
    std::set<double> values;
    for (std::size_t point = 0; point < sweep.grid().size(); ++point) {
      for (const double sample : samples_of(sweep, point, metric)) values.insert(sample);
    }
    if (values.size() > 1 && std::count(chosen.begin(), chosen.end(), metric) == 0)
      chosen.push_back(metric);
  }
  return chosen.empty() ? std::vector{kUsualMetrics.front()} : chosen;
}

std::size_t count_passed(const Sweep& sweep, std::size_t first, std::size_t count) {
  const auto begin = sweep.runs().begin() + static_cast<std::ptrdiff_t>(first);
  return std::count_if(begin, begin + static_cast<std::ptrdiff_t>(count),
                       [](const Sweep::Run& run) { return run.outcome && run.outcome->passed(); });
}

/// The first key is the x axis. The second key has a line for each value. Each combination of the
/// other keys gets its own chart.
std::vector<Chart> charts_of(const Sweep& sweep, const std::string& metric) {
  const Grid& grid = sweep.grid();
  const auto& dimensions = grid.dimensions();
  const Dimension across = dimensions.empty() ? Dimension{"scenario", {"as given"}} : dimensions[0];
  const std::size_t lines = dimensions.size() > 1 ? dimensions[1].values.size() : 1;
  const std::size_t facets = grid.size() / across.values.size() / lines;
  Texts names(lines);
  for (std::size_t line = 0; line < lines && dimensions.size() > 1; ++line)
    names[line] = grid.assignments_at(line * facets)[1];
  names = legend_names(names);

  std::vector<Chart> charts;
  for (std::size_t facet = 0; facet < std::min(facets, kMaxChartsPerMetric); ++facet) {
    Chart& chart =
        charts.emplace_back(Chart{facets > 1 ? metric + " with " + grid.label_of(facet, 2) : metric,
                                  across.axis(), axis_of_metric(metric)});
    for (std::size_t line = 0; line < lines; ++line) {
      Series& series = chart.series.emplace_back();
      series.style = across.is_quantity() ? Series::Style::kJoinedPoints : Series::Style::kPoints;
      series.name = names[line];
      for (std::size_t place = 0; place < across.values.size(); ++place) {
        const auto estimate = estimate_at(sweep, (place * lines + line) * facets + facet, metric);
        if (!estimate) continue;
        if (estimate->is_partial()) chart.note = "A point is of only some seeds; see the table. ";
        series.points.push_back(
            {chart.x.ticks[place].first, estimate->mean, estimate->margin.value_or(0)});
      }
    }
  }
  if (facets > charts.size())
    charts.back().note += fmt::format("{} more charts are left out.", facets - charts.size());
  return charts;
}

TextTable limits_table(const Sweep& sweep) {
  TextTable table{sweep.grid().keys() + Texts{"bottleneck, with seed " + sweep.seeds().front()}};
  for (const Sweep::Run& run : sweep.runs()) {
    if (run.outcome && run.seed == sweep.seeds().front())
      table.rows.push_back(sweep.grid().values_at(run.point) + Texts{run.outcome->bottleneck});
  }
  return table;
}

Caveats caveats_in(const Sweep& sweep) {
  Caveats caveats;
  for (const Sweep::Run& run : sweep.runs()) {
    if (!run.outcome) continue;
    RunSummary summary;
    for (const char* metric : {"flows.total", "flows.completed"}) {
      const auto column = sweep.columns().find(metric);
      if (column == sweep.columns().end()) continue;
      if (const auto value = run.outcome->value_in(column->second))
        summary.metrics[metric] = *value;
    }
    for (const Finding* finding : run.outcome->findings) summary.findings.push_back(*finding);
    caveats.add(sweep.grid().label_of(run.point), summary);
  }
  return caveats;
}

/// Sentences on why the plots may rank the points wrongly.
Texts plot_doubts(const Sweep& sweep) {
  const Texts metrics = plotted_metrics(sweep);
  Texts partial;
  for (const std::string& metric : metrics) {
    for (std::size_t point = 0; point < sweep.grid().size(); ++point) {
      const auto estimate = estimate_at(sweep, point, metric);
      if (!estimate || !estimate->is_partial()) continue;
      const std::string label = sweep.grid().label_of(point);
      partial.push_back(fmt::format("{}{} ({} of {} seeds)", metric,
                                    label.empty() ? "" : " with " + label, estimate->count,
                                    estimate->seeds));
    }
  }
  return partial_lines(partial) + caveats_in(sweep).of_flows(metrics);
}

}  // namespace

Texts caveats_of(const Sweep& sweep) {
  return plot_doubts(sweep) +
         caveats_in(sweep).of_hardware(plotted_metrics(sweep), sweep.scenario());
}

Findings warnings_of(const Sweep& sweep) {
  Findings warnings;
  std::set<const Finding*> seen;
  for (const Sweep::Run& run : sweep.runs()) {
    if (!run.outcome) continue;
    for (const Finding* finding : run.outcome->findings) {
      if (is_of_hardware(*finding) || !seen.insert(finding).second) continue;
      const auto& [kind, where, message] = *finding;
      warnings.push_back({kind, sweep.grid().label_of(run.point),
                          message.find(where) == std::string::npos
                              ? fmt::format("{}: {}", where, message)
                              : message});
    }
  }
  return warnings;
}

std::string headline_of(const Sweep& sweep) {
  const std::size_t total = sweep.runs().size();
  std::string headline = fmt::format("{} of {} passed", count_passed(sweep, 0, total),
                                     counted(static_cast<std::int64_t>(total), "run"));
  if (sweep.count_done() < total)
    headline += fmt::format(", and {} are still to run", total - sweep.count_done());
  return headline;
}

void write_results(const Sweep& sweep, OutputFile& file) {
  Texts headings = sweep.grid().keys() + Texts{"seed", "status"};
  for (const auto& entry : sweep.columns()) headings.push_back(entry.first);
  file.write(csv_line(headings + Texts{"bottleneck", "passed", "failure"}));
  for (const Sweep::Run& run : sweep.runs()) {
    const Sweep::Outcome outcome = run.outcome.value_or(Sweep::Outcome{});
    Texts row = sweep.grid().values_at(run.point) + Texts{run.seed, outcome.status};
    for (const auto& entry : sweep.columns()) {
      const auto value = outcome.value_in(entry.second);
      row.push_back(value ? fmt::format("{}", *value) : "");
    }
    file.write(csv_line(
        row + Texts{outcome.bottleneck, outcome.passed() ? "true" : "false", outcome.failure}));
  }
}

void write_estimates(const Sweep& sweep, OutputFile& file) {
  file.write(
      csv_line(sweep.grid().keys() + Texts{"metric", "runs", "mean", "ci95_low", "ci95_high"}));
  for (std::size_t point = 0; point < sweep.grid().size(); ++point) {
    for (const auto& [metric, column] : sweep.columns()) {
      const std::vector<double> samples = samples_of(sweep, point, metric);
      if (samples.empty()) continue;
      const Estimate estimate(samples);
      const auto bound = [&](double side) {
        return estimate.margin ? fmt::format("{:.9g}", estimate.mean + side * *estimate.margin)
                               : "";
      };
      file.write(csv_line(sweep.grid().values_at(point) +
                          Texts{metric, std::to_string(samples.size()),
                                fmt::format("{:.9g}", estimate.mean), bound(-1), bound(1)}));
    }
  }
}

TextTable overview_table(const Sweep& sweep, std::size_t max_metrics) {
  std::vector<std::string> metrics = plotted_metrics(sweep);
  metrics.resize(std::min(metrics.size(), max_metrics));
  TextTable table{sweep.grid().keys() + Texts{"passed"} + metrics};
  const std::size_t seeds = sweep.seeds().size();
  for (std::size_t point = 0; point < sweep.grid().size(); ++point) {
    TextTable::Row& row = table.rows.emplace_back(sweep.grid().values_at(point));
    row.push_back(fmt::format("{} of {}", count_passed(sweep, point * seeds, seeds), seeds));
    for (const std::string& metric : metrics) {
      const auto estimate = estimate_at(sweep, point, metric);
      row.push_back(estimate ? format_estimate(metric, *estimate) : "");
    }
  }
  return table;
}

TextTable failures_table(const Sweep& sweep) {
  TextTable table{sweep.grid().keys() + Texts{"seed", "status", "failure"}};
  for (const Sweep::Run& run : sweep.runs()) {
    if (!run.outcome || run.outcome->passed()) continue;
    table.rows.push_back(sweep.grid().values_at(run.point) +
                         Texts{run.seed, run.outcome->status, run.outcome->failure});
  }
  return table;
}

std::string sweep_page(const Sweep& sweep) {
  Page page("Sweep", sweep.request().scenario_path);
  std::vector<std::string> lines;
  for (const auto& [key, values] : sweep.grid().dimensions())
    lines.push_back(fmt::format("{}: {}", key, fmt::join(values, ", ")));
  lines.push_back(
      sweep.seeds().size() == 1
          ? "Seed " + sweep.seeds().front() + " alone, so there are no confidence intervals."
          : fmt::format("Seeds {}. Bars and ± are 95% confidence intervals of the mean.",
                        fmt::join(sweep.seeds(), ", ")));
  const TextTable failures = failures_table(sweep);
  const bool is_in_doubt = sweep.exit_status() == kExitInterrupted || !plot_doubts(sweep).empty();
  page.add_verdict(!failures.rows.empty() ? Page::Tone::kBad
                   : is_in_doubt          ? Page::Tone::kWarning
                                          : Page::Tone::kGood,
                   headline_of(sweep), lines + caveats_of(sweep));
  Findings warnings = warnings_of(sweep);
  warnings.resize(std::min(warnings.size(), kMaxWarningsShown));
  page.add_findings(warnings);
  if (failures.rows.size() > 10) {
    page.add_folded("The runs that did not pass", failures, "results.csv");
  } else if (!failures.rows.empty()) {
    page.add_table(failures);
  }

  page.add_heading("Plots");
  std::vector<Chart> charts;
  for (const std::string& metric : plotted_metrics(sweep)) {
    for (Chart& chart : charts_of(sweep, metric)) charts.push_back(std::move(chart));
  }
  page.add_charts(charts);
  page.add_heading("Points");
  page.add_table(overview_table(sweep, kMaxMetricsTabled), "summary.csv");
  page.add_heading("What limits each point");
  page.add_table(limits_table(sweep), "results.csv");
  page.add_settings(sweep.scenario(), sweep.grid().keys() + Texts{"seed"});
  return page.html();
}

}  // namespace weft
