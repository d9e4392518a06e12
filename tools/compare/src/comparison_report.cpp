#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/compare/comparison_report.hpp>
#include <weft/report/metric_units.hpp>
#include <weft/report/page.hpp>
#include <weft/runners/short_names.hpp>
#include <weft/runners/trial.hpp>

#include "comparison_labels.hpp"

namespace weft {
namespace {

using Change = MetricChanges::Change;
using Tables = std::vector<CaptionedTable>;

constexpr std::size_t kMaxSettingsShown = 60;
constexpr std::size_t kMaxMetricsShown = 20;
constexpr std::size_t kMaxMetricsDrawn = 6;
constexpr std::size_t kMaxKeysInOverview = 2;
constexpr std::size_t kMaxMetricsInOverview = 4;
/// A chart has this many colours.
constexpr std::size_t kMaxDesignsDrawn = 8;
constexpr std::array kPercents{0, 10, 50, 90, 99, 100};

Texts labels_of(const Comparison& comparison) {
  Texts labels;
  while (labels.size() < comparison.designs.size()) labels.push_back(label_of(labels.size()));
  return labels;
}

std::string name_of(const StoredDesign& design) {
  const std::size_t others = design.folders.size() - 1;
  return others == 0 ? design.name : fmt::format("{} and {} more", design.name, others);
}

std::string percentile_name(int percent) {
  return percent == 0 ? "min" : percent == 100 ? "max" : fmt::format("p{}", percent);
}

std::string relative_text(const Change& change) {
  const std::optional<double> relative = change.relative();
  if (!relative) return "";
  const double percent = 100 * *relative;
  return percent < 100 ? fmt::format("{:+.3g}%", percent)
                       : "+" + with_commas(std::llround(percent)) + "%";
}

std::string difference_text(const Change& change) {
  const double margin = change.margin.value_or(0);
  return (change.difference() < 0 ? "-" : "+") +
         format_metric(change.metric, std::abs(change.difference())) +
         (margin == 0 ? "" : " ± " + format_metric(change.metric, margin));
}

std::size_t count_passed(const StoredDesign& design) {
  return std::count_if(design.runs.begin(), design.runs.end(),
                       [](const StoredDesign::Run& run) { return run.passed(); });
}

std::string status_text(const StoredDesign& design) {
  std::map<std::string, int> counts;
  for (const StoredDesign::Run& run : design.runs) ++counts[run.summary.status];
  Texts parts;
  for (const auto& [status, count] : counts)
    parts.push_back(counts.size() == 1 ? status : fmt::format("{} {}", count, status));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Tables design_tables(const Comparison& comparison) {
  TextTable table{{"", "results", "release", "seeds", "status", "passed"}};
  for (const StoredDesign& design : comparison.designs) {
    table.rows.push_back({label_of(table.rows.size()), name_of(design), design.release,
                          seeds_of(design), status_text(design),
                          fmt::format("{} of {}", count_passed(design), design.runs.size())});
  }
  return {{"Designs", "The others are compared with A.", table}};
}

Tables setting_tables(const Comparison& comparison) {
  const TextTable empty{Texts{"key"} + labels_of(comparison)};
  Tables tables{
      {"Settings that differ", "A blank is a key that has no effect there, or is not known.",
       empty},
      {"Defaults that follow", "A preset or another key gives each design these.", empty},
      {"New defaults",
       "A release lacked these keys, which a preset or another key now sets. The scenarios "
       "agree, but the models may not.",
       empty}};
  const auto add = [&](std::size_t table, const SettingDifferences::Row& setting) {
    TextTable::Row& row = tables[table].table.rows.emplace_back(Texts{setting.key});
    for (const auto& value : setting.values) row.push_back(value.value_or(""));
  };
  for (const auto& setting : comparison.settings.differing) add(setting.follows ? 1 : 0, setting);
  for (const auto& setting : comparison.settings.new_defaults) add(2, setting);
  return tables;
}

std::string estimate_text(const std::map<std::string, Estimate>& estimates,
                          const std::string& metric) {
  return estimates.count(metric) == 0 ? "" : format_estimate(metric, estimates.at(metric));
}

/// The number of metrics that changed, and the number that changed by more than the noise: "22
/// (20)".
std::string tally_of(const std::vector<Change>& moved) {
  const auto count = [&](auto test) { return std::count_if(moved.begin(), moved.end(), test); };
  return count([](const Change& change) { return change.margin.has_value(); }) == 0
             ? std::to_string(moved.size())
             : fmt::format("{} ({})", moved.size(),
                           count([](const Change& change) { return change.is_beyond_noise(); }));
}

/// A row for each design, with its settings too if they are few.
Tables overview_tables(const Comparison& comparison) {
  std::vector<SettingDifferences::Row> settings;
  for (const auto& setting : comparison.settings.differing) {
    if (!setting.follows) settings.push_back(setting);
  }
  if (settings.size() > kMaxKeysInOverview) settings.clear();
  const Texts metrics = main_metrics(comparison.changes, kMaxMetricsInOverview);
  TextTable table{{""}};
  for (const auto& setting : settings) table.headings.push_back(setting.key);
  table.headings = table.headings + metrics + Texts{"moved"};
  for (std::size_t i = 0; i < comparison.designs.size(); ++i) {
    TextTable::Row& row = table.rows.emplace_back(Texts{label_of(i)});
    for (const auto& setting : settings) row.push_back(setting.values[i].value_or(""));
    const auto estimates = estimates_of(comparison.designs[i]);
    for (const std::string& metric : metrics) row.push_back(estimate_text(estimates, metric));
    row.push_back(i == 0 ? "" : tally_of(comparison.changes[i - 1].moved));
  }
  return {{"Overview",
           "The main metrics that moved most. The last column counts all that moved from A, with "
           "those beyond the noise in brackets if there are seeds.",
           table}};
}

CaptionedTable moved_table(const MetricChanges& changes, const std::string& label) {
  const bool has_intervals = std::any_of(changes.moved.begin(), changes.moved.end(),
                                         [](const Change& change) { return change.margin; });
  TextTable table{{"metric", "A", label, "change", "relative"}};
  if (has_intervals) table.headings.emplace_back("noise");
  const bool omits_flows = std::any_of(changes.moved.begin(), changes.moved.end(),
                                       [](const Change& change) { return change.omits_flows; });
  if (omits_flows) table.headings.emplace_back("leaves out");
  for (const Change& change : changes.moved) {
    if (change.is_repeat) continue;
    const std::string& metric = change.metric;
    TextTable::Row& row = table.rows.emplace_back(
        Texts{metric, format_estimate(metric, change.from), format_estimate(metric, change.to),
              difference_text(change), relative_text(change)});
    if (has_intervals)
      row.emplace_back(!change.margin ? "" : change.is_within_noise() ? "within" : "beyond");
    if (omits_flows) row.emplace_back(change.omits_flows ? "unfinished flows" : "");
  }
  const std::size_t repeats = changes.moved.size() - table.rows.size();
  return {
      "Metrics that moved from A to " + label,
      fmt::format(
          "The main ones come first, and then the largest changes. {} did not move{}.",
          count_text(changes.unchanged, "metric"),
          repeats == 0 ? "" : fmt::format(", and {} of a source's only repeat the run's", repeats)),
      table};
}

/// The metrics that only one of two designs has. Those that are zero are only counted, since every
/// release adds counters and most stay at zero.
CaptionedTable unmatched_table(const MetricChanges& changes, const std::string& label) {
  TextTable table{{"metric", "A", label}};
  std::size_t zeros = 0;
  for (const std::size_t column : {1, 2}) {
    for (const auto& [metric, estimate] : column == 1 ? changes.only_from : changes.only_to) {
      if (estimate.mean == 0) {
        ++zeros;
        continue;
      }
      table.rows.push_back({metric, "", ""});
      table.rows.back()[column] = format_estimate(metric, estimate);
    }
  }
  return {fmt::format("Metrics that only A or only {} has", label),
          fmt::format("The other run or release did not measure them.{}",
                      zeros == 0 ? "" : fmt::format(" {} more are 0.", zeros)),
          table};
}

Tables metric_tables(const Comparison& comparison) {
  Tables tables;
  for (std::size_t i = 0; i < comparison.changes.size(); ++i) {
    tables.push_back(moved_table(comparison.changes[i], label_of(i + 1)));
    tables.push_back(unmatched_table(comparison.changes[i], label_of(i + 1)));
  }
  return tables;
}

Tables distribution_tables(const Comparison& comparison) {
  TextTable table{{"of flows", "", "count"}};
  for (const int percent : kPercents) table.headings.push_back(percentile_name(percent));
  std::set<std::string> lacking;
  for (const FlowMeasure& measure : kFlowMeasures) {
    for (std::size_t i = 0; i < comparison.designs.size(); ++i) {
      const Distribution& flows = comparison.designs[i].*measure.distribution;
      if (flows.count() == 0) {
        lacking.insert(label_of(i));
        continue;
      }
      TextTable::Row& row = table.rows.emplace_back(
          Texts{lowercase(measure.title), label_of(i), with_commas(flows.count())});
      for (const int percent : kPercents) {
        row.push_back(
            format_metric(measure.column, percent == 0 ? flows.min() : flows.percentile(percent)));
      }
    }
  }
  return {{"Distributions",
           "Of the flows that completed, over all seeds." +
               (lacking.empty() ? ""
                                : fmt::format(" There is no flows.csv, or no such flow, for {}.",
                                              fmt::join(lacking, ", "))),
           table}};
}

std::vector<Chart> distribution_charts(const Comparison& comparison) {
  Texts names;
  for (const StoredDesign& design : comparison.designs) names.push_back(name_of(design));
  names = legend_names(names);
  std::vector<Chart> charts;
  for (const FlowMeasure& measure : kFlowMeasures) {
    Chart& chart =
        charts.emplace_back(Chart{measure.title,
                                  {measure.axis, axis_of_metric(measure.column).unit, true},
                                  {"flows at or below", "%"}});
    for (std::size_t i = 0; i < comparison.designs.size(); ++i) {
      const StoredDesign& design = comparison.designs[i];
      if (design.fct_ns.count() == 0) continue;
      if (chart.series.size() == kMaxDesignsDrawn) {
        chart.note = fmt::format("These are the first {} designs.", kMaxDesignsDrawn);
        break;
      }
      chart.series.push_back(
          cumulative(label_of(i) + ": " + names[i], design.*measure.distribution));
    }
  }
  return charts;
}

void add_metric_overview(Page& page, const Comparison& comparison) {
  std::vector<std::map<std::string, Estimate>> estimates;
  std::set<std::string> metrics;
  for (const StoredDesign& design : comparison.designs) {
    for (const auto& entry : estimates.emplace_back(estimates_of(design)))
      metrics.insert(entry.first);
  }
  std::vector<Chart> charts;
  for (const std::string& metric : main_metrics(comparison.changes, kMaxMetricsDrawn)) {
    Chart& chart = charts.emplace_back(
        Chart{metric, {"design", ""}, axis_of_metric(metric), {{"", Series::Style::kPoints}}});
    for (std::size_t i = 0; i < estimates.size(); ++i) {
      const auto place = static_cast<double>(i);
      chart.x.ticks.emplace_back(place, label_of(i));
      if (estimates[i].count(metric) == 0) continue;
      const Estimate& estimate = estimates[i].at(metric);
      chart.series[0].points.push_back({place, estimate.mean, estimate.margin.value_or(0)});
      if (estimate.is_partial())
        chart.note +=
            fmt::format("{} is of {} of {} seeds. ", label_of(i), estimate.count, estimate.seeds);
    }
  }
  // Two points without confidence intervals say no more than the table does.
  const auto& designs = comparison.designs;
  if (designs.size() > 2 || designs[0].runs.size() + designs[1].runs.size() > 2)
    page.add_charts(charts);

  TextTable table{Texts{"metric"} + labels_of(comparison)};
  for (const std::string& metric : metrics) {
    TextTable::Row& row = table.rows.emplace_back(Texts{metric});
    for (const auto& each : estimates) row.push_back(estimate_text(each, metric));
  }
  page.add_folded("All " + count_text(metrics, "metric") + " side by side", table, "compare.json");
}

/// Shows the first rows of a long table, followed by the whole table in a collapsed section.
void add_tables(Page& page, const Tables& tables, std::size_t max_rows) {
  for (const auto& [title, caption, table] : tables) {
    if (table.rows.empty()) continue;
    page.add_paragraph(fmt::format("{}. {}", title, caption));
    TextTable first = table;
    first.rows.resize(std::min(table.rows.size(), max_rows));
    page.add_table(first);
    if (first.rows.size() < table.rows.size())
      page.add_folded("All " + count_text(table.rows, "row"), table, "compare.json");
  }
}

bool has_rows(const Tables& tables) {
  return std::any_of(tables.begin(), tables.end(),
                     [](const CaptionedTable& each) { return !each.table.rows.empty(); });
}

}  // namespace

std::vector<CaptionedTable> tables_of(const Comparison& comparison) {
  Tables tables;
  const auto add = [&](Tables more, std::size_t max_rows) {
    for (CaptionedTable& each : more) {
      auto& rows = each.table.rows;
      if (rows.size() > max_rows) {
        each.caption += fmt::format(" These are {} of {} rows; --json and --out give them all.",
                                    max_rows, rows.size());
        rows.resize(max_rows);
      }
      if (!rows.empty()) tables.push_back(std::move(each));
    }
  };
  add(design_tables(comparison), SIZE_MAX);
  add(setting_tables(comparison), kMaxSettingsShown);
  if (comparison.is_pair()) {
    add(metric_tables(comparison), kMaxMetricsShown);
  } else {
    add(overview_tables(comparison), SIZE_MAX);
    tables.back().caption += " --json and --out give each change.";
  }
  add(distribution_tables(comparison), SIZE_MAX);
  return tables;
}

std::vector<std::string> bottleneck_lines(const Comparison& comparison) {
  Texts lines;
  for (std::size_t i = 0; i < comparison.designs.size(); ++i) {
    const std::vector<StoredDesign::Run>& runs = comparison.designs[i].runs;
    if (const std::string bottleneck = bottleneck_of(runs.front()); !bottleneck.empty()) {
      lines.push_back(fmt::format("{}{}: {}", label_of(i),
                                  runs.size() > 1 ? ", with seed " + runs.front().seed : "",
                                  bottleneck));
    }
  }
  return lines;
}

std::string comparison_page(const Comparison& comparison) {
  const std::vector<StoredDesign>& designs = comparison.designs;
  Page page("Comparison",
            comparison.is_pair() ? designs[0].name + " and " + designs[1].name
                                 : count_text(designs, "design"),
            "");
  const bool have_passed = std::all_of(
      designs.begin(), designs.end(),
      [](const StoredDesign& design) { return count_passed(design) == design.runs.size(); });
  const Conclusion conclusion = conclusion_of(comparison);
  page.add_verdict(
      have_passed && biases_of(comparison).empty() ? Page::Tone::kGood : Page::Tone::kWarning,
      conclusion.headline, conclusion.lines);
  page.add_table(design_tables(comparison).front().table);
  if (!comparison.is_pair()) add_tables(page, overview_tables(comparison), SIZE_MAX);
  Findings bottlenecks;
  for (const std::string& line : bottleneck_lines(comparison))
    bottlenecks.push_back({"bottleneck", "", line});
  page.add_findings(bottlenecks);

  if (const Tables settings = setting_tables(comparison); has_rows(settings)) {
    page.add_heading("Settings");
    add_tables(page, settings, kMaxSettingsShown);
  }
  if (const Tables flows = distribution_tables(comparison); has_rows(flows)) {
    page.add_heading("Distributions");
    page.add_charts(distribution_charts(comparison));
    page.add_paragraph(flows.front().caption);
    page.add_table(flows.front().table);
  }
  page.add_heading("Metrics");
  add_tables(page, metric_tables(comparison), kMaxMetricsShown);
  add_metric_overview(page, comparison);
  return page.html();
}

}  // namespace weft
