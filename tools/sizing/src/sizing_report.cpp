#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/report/metric_units.hpp>
#include <weft/report/page.hpp>
#include <weft/runners/caveats.hpp>
#include <weft/runners/study_json.hpp>
#include <weft/sizing/sizing_report.hpp>

namespace weft {
namespace {

/// The words for a search's direction.
struct Direction {
  std::string answer, lowest, below, lower, up, highest, more;
};

Direction direction_of(const Sizing& sizing) {
  if (sizing.request().limits.descends)
    return {"greatest", "highest", "above", "higher", "down", "lowest", "less"};
  return {"least", "lowest", "below", "lower", "up", "highest", "more"};
}

std::int64_t count_runs(const Sizing& sizing) {
  std::size_t runs = 0;
  for (const Sizing::Case& each : sizing.cases()) runs += each.trials.size();
  return static_cast<std::int64_t>(runs);
}

/// " with link.length=300m", or nothing if there is one case.
std::string with_case(const Sizing& sizing, std::size_t which) {
  return sizing.cases().size() > 1 ? " with " + sizing.grid().label_of(which) : "";
}

std::string expected_values(const Sizing& sizing, const Trial& trial) {
  std::vector<std::string> values;
  for (const Expectation& expectation : sizing.scenario().expectations) {
    const std::string& name = expectation.metric;
    values.push_back(name + " is " + format_metric(name, trial.summary.metrics.at(name)));
  }
  return values.empty() ? "the run " + trial.summary.status
                        : fmt::format("{}", fmt::join(values, "; "));
}

Conclusion conclusion_without_answer(const Sizing& sizing) {
  const SearchAxis& search_axis = sizing.search_axis();
  const Sizing::Case& worst = sizing.cases()[sizing.worst_case()];
  const auto top = std::find_if(worst.trials.rbegin(), worst.trials.rend(), [](const auto& each) {
    return !each.second.passed() && !each.second.was_refused();
  });
  Conclusion conclusion{
      fmt::format("No value of {} passes{}", sizing.request().key,
                  worst.lowest_pass ? " in every case" : with_case(sizing, sizing.worst_case())),
      {fmt::format("{} from {} to {} were tried.",
                   counted(static_cast<std::int64_t>(worst.trials.size()), "value"),
                   search_axis.describe(worst.trials.begin()->first),
                   search_axis.describe(worst.trials.rbegin()->first))}};
  if (top != worst.trials.rend()) {
    conclusion.lines.push_back(
        fmt::format("At {}, {}.", search_axis.describe(top->first), top->second.reason()));
  }
  if (top != worst.trials.rbegin() && std::prev(top)->second.was_refused()) {
    conclusion.lines.push_back(fmt::format("{} is refused: {}.",
                                           search_axis.describe(std::prev(top)->first),
                                           std::prev(top)->second.reason()));
  }
  return conclusion;
}

Conclusion conclusion_with_answer(const Sizing& sizing, Step lowest_pass) {
  const SearchAxis& search_axis = sizing.search_axis();
  Conclusion conclusion{fmt::format("The {} {} is {}", direction_of(sizing).answer,
                                    sizing.request().key, search_axis.describe(lowest_pass))};
  auto& lines = conclusion.lines;
  if (sizing.cases().size() > 1) {
    lines.push_back(fmt::format("It passes in each of the {} cases. The worst is {}.",
                                sizing.cases().size(),
                                sizing.grid().label_of(sizing.worst_case())));
  }
  lines.push_back(fmt::format("At {} the run passes: {}.", search_axis.describe(lowest_pass),
                              expected_values(sizing, *sizing.evidence_at(lowest_pass))));
  if (const Trial* below = sizing.evidence_at(lowest_pass - 1)) {
    lines.push_back(fmt::format("At {}, one step {}, it {}: {}.",
                                search_axis.describe(lowest_pass - 1), direction_of(sizing).below,
                                below->was_refused() ? "is refused" : "fails", below->reason()));
  } else {
    lines.push_back("That is the " + direction_of(sizing).lowest +
                    " value that the search may try, so no run fails.");
  }
  for (const Finding& finding : sizing.evidence_at(lowest_pass)->summary.findings) {
    if (finding.kind == "warning")
      lines.push_back(
          fmt::format("The passing run warns of {}: {}.", finding.where, finding.message));
  }
  return conclusion;
}

/// The caveats of the runs at the answer, or of all the runs if there is no answer.
Texts sizing_caveats(const Sizing& sizing) {
  const std::optional<Step> lowest_pass = sizing.lowest_pass();
  Caveats caveats;
  for (std::size_t i = 0; i < sizing.cases().size(); ++i) {
    for (const auto& [step, trial] : sizing.cases()[i].trials) {
      if (!lowest_pass || step == *lowest_pass)
        caveats.add(sizing.grid().label_of(i), trial.summary);
    }
  }
  Texts metrics;
  for (const Expectation& expectation : sizing.scenario().expectations)
    metrics.push_back(expectation.metric);
  return (lowest_pass ? caveats.of_flows(metrics) : Texts{}) + caveats.of_hardware(metrics);
}

Json trial_json(const Sizing& sizing, std::optional<Step> step) {
  const Trial* trial = step ? sizing.evidence_at(*step) : nullptr;
  if (trial == nullptr) return {};
  Json::object_t metrics;
  for (const auto& [name, value] : trial->summary.metrics)
    metrics.emplace_back(name, json_number(value));
  return {{"value", sizing.search_axis().text_of(*step)},
          {"status", trial->summary.status},
          {"failures", trial->summary.failures},
          {"metrics", metrics}};
}

Json case_json(const Grid& grid, std::size_t which) {
  Json values = Json::object();
  for (std::size_t i = 0; i < grid.dimensions().size(); ++i)
    values[grid.dimensions()[i].key] = grid.values_at(which)[i];
  return values;
}

Chart search_chart(const Sizing& sizing, const std::string& metric) {
  const SearchAxis& search_axis = sizing.search_axis();
  Series passed{"passes", Series::Style::kPassed};
  Series failed{"fails", Series::Style::kFailed};
  // Steps far from the answer are left out, since they would squeeze the interesting part of the
  // chart.
  const Step farthest = sizing.lowest_pass() ? 4 * std::abs(*sizing.lowest_pass()) + 4 : kUnlimited;
  for (const auto& [step, trial] : sizing.cases()[sizing.worst_case()].trials) {
    const auto value = trial.summary.metrics.find(metric);
    if (value == trial.summary.metrics.end() || std::abs(step) > farthest) continue;
    (trial.passed() ? passed : failed)
        .points.push_back({search_axis.place_on_axis(step), value->second});
  }
  return {metric + " in each run" + with_case(sizing, sizing.worst_case()),
          search_axis.axis(sizing.request().key),
          axis_of_metric(metric),
          {failed, passed}};
}

Chart cases_chart(const Sizing& sizing) {
  const Grid& grid = sizing.grid();
  const Dimension& across = grid.dimensions().front();
  Chart chart{"The " + direction_of(sizing).answer + " value in each case", across.axis(),
              sizing.search_axis().axis(sizing.request().key)};
  chart.x.is_logarithmic = false;
  chart.series.resize(grid.size() / across.values.size());
  for (std::size_t i = 0; i < grid.size(); ++i) {
    Series& series = chart.series[i % chart.series.size()];
    series.name = grid.label_of(i, 1);
    series.style = across.is_quantity() ? Series::Style::kJoinedPoints : Series::Style::kPoints;
    if (const auto lowest_pass = sizing.cases()[i].lowest_pass) {
      series.points.push_back({chart.x.ticks[grid.index_in(0, i)].first,
                               sizing.search_axis().place_on_axis(*lowest_pass)});
    }
  }
  return chart;
}

/// The metrics that differ between the passing run and the run one step below it.
TextTable evidence_table(const Sizing& sizing, Step lowest_pass, const Trial& below) {
  TextTable table{{"Metric", "At " + sizing.search_axis().describe(lowest_pass) + ": passes",
                   "At " + sizing.search_axis().describe(lowest_pass - 1) + ": fails"}};
  for (const auto& [name, value] : sizing.evidence_at(lowest_pass)->summary.metrics) {
    const auto other = below.summary.metrics.find(name);
    if (other == below.summary.metrics.end()) continue;
    TextTable::Row row{name, format_metric(name, value), format_metric(name, other->second)};
    if (row[1] != row[2]) table.rows.push_back(row);
  }
  return table;
}

}  // namespace

Conclusion conclusion_of(const Sizing& sizing) {
  if (!sizing.is_finished()) {
    return {fmt::format("The search for {} was interrupted after {}", sizing.request().key,
                        counted(count_runs(sizing), "run"))};
  }
  Conclusion conclusion = sizing.lowest_pass()
                              ? conclusion_with_answer(sizing, *sizing.lowest_pass())
                              : conclusion_without_answer(sizing);
  for (std::size_t i = 0; i < sizing.cases().size(); ++i) {
    const Sizing::Case& each = sizing.cases()[i];
    if (!each.relapse) continue;
    conclusion.lines.push_back(fmt::format(
        "Passing is not monotonic{}: {} passes, but at {}, {}. A {} value that was not tried "
        "may pass too.",
        with_case(sizing, i), sizing.search_axis().describe(*each.lowest_pass),
        sizing.search_axis().describe(*each.relapse), each.trials.at(*each.relapse).reason(),
        direction_of(sizing).lower));
    break;
  }
  if (const auto safe = sizing.lowest_safe(); safe != sizing.lowest_pass()) {
    conclusion.lines.push_back(
        safe ? fmt::format("From {} {}, every value that was tried passes.",
                           sizing.search_axis().describe(*safe), direction_of(sizing).up)
             : fmt::format("The {} value that ran fails, so {} is not safer.",
                           direction_of(sizing).highest, direction_of(sizing).more));
  }
  conclusion.lines = std::move(conclusion.lines) + sizing_caveats(sizing);
  return conclusion;
}

TextTable cases_table(const Sizing& sizing) {
  TextTable table{sizing.grid().keys() + Texts{direction_of(sizing).answer, ""}};
  for (std::size_t i = 0; i < sizing.cases().size(); ++i) {
    const Sizing::Case& each = sizing.cases()[i];
    std::vector<std::string> notes;
    if (i == sizing.worst_case()) notes.emplace_back("the worst case");
    if (each.relapse)
      notes.push_back("fails again at " + sizing.search_axis().describe(*each.relapse));
    table.rows.push_back(
        sizing.grid().values_at(i) +
        Texts{each.lowest_pass ? sizing.search_axis().describe(*each.lowest_pass) : "none",
              fmt::format("{}", fmt::join(notes, "; "))});
  }
  return table;
}

TextTable trials_table(const Sizing& sizing) {
  const auto& expectations = sizing.scenario().expectations;
  TextTable table{sizing.grid().keys() + Texts{sizing.request().key, "status", "passed"}};
  for (const Expectation& expectation : expectations) table.headings.push_back(expectation.metric);
  table.headings.emplace_back("failure");
  for (std::size_t i = 0; i < sizing.cases().size(); ++i) {
    for (const auto& [step, trial] : sizing.cases()[i].trials) {
      TextTable::Row& row =
          table.rows.emplace_back(sizing.grid().values_at(i) +
                                  Texts{sizing.search_axis().text_of(step), trial.summary.status,
                                        trial.passed() ? "true" : "false"});
      for (const Expectation& expectation : expectations)
        row.push_back(trial.text_of(expectation.metric));
      row.push_back(trial.reason());
    }
  }
  return table;
}

std::string sizing_json(const Sizing& sizing) {
  const SearchAxis& search_axis = sizing.search_axis();
  const std::optional<Step> lowest_pass = sizing.lowest_pass();
  const auto value = [&](std::optional<Step> step) {
    return step ? json_number(search_axis.value_of(*step)) : Json();
  };
  Json cases = Json::array();
  for (const Sizing::Case& each : sizing.cases()) {
    cases.push_back({{"over", case_json(sizing.grid(), cases.size())},
                     {direction_of(sizing).answer, value(each.lowest_pass)},
                     {"fails_again_at", value(each.relapse)}});
  }
  const Conclusion conclusion = conclusion_of(sizing);
  return json_document(
      {{"key", sizing.request().key},
       {direction_of(sizing).answer, value(lowest_pass)},
       {direction_of(sizing).answer + "_safe", value(sizing.lowest_safe())},
       {"step", json_number(search_axis.gap_below(lowest_pass.value_or(search_axis.highest())))},
       {"unit", search_axis.unit()},
       {"status", !sizing.is_finished() ? "interrupted"
                  : lowest_pass         ? "found"
                                        : "nothing_passes"},
       {"monotonic", sizing.is_monotonic()},
       {"conclusion", Texts{conclusion.headline} + conclusion.lines},
       {"worst_case", case_json(sizing.grid(), sizing.worst_case())},
       {"cases", cases},
       {"runs", count_runs(sizing)},
       {"passing", trial_json(sizing, lowest_pass)},
       {"failing",
        trial_json(sizing, lowest_pass ? std::optional(*lowest_pass - 1) : std::nullopt)}});
}

std::string sizing_page(const Sizing& sizing) {
  Page page("Sizing", sizing.request().scenario_path);
  const std::optional<Step> lowest_pass = sizing.lowest_pass();
  const Conclusion conclusion = conclusion_of(sizing);
  page.add_verdict(!lowest_pass            ? Page::Tone::kBad
                   : sizing.is_monotonic() ? Page::Tone::kGood
                                           : Page::Tone::kWarning,
                   conclusion.headline, conclusion.lines);
  const Trial* below = lowest_pass ? sizing.evidence_at(*lowest_pass - 1) : nullptr;
  if (below != nullptr && !below->was_refused()) {
    page.add_heading("One step " + direction_of(sizing).below);
    page.add_findings(below->summary.findings);
    page.add_folded("The metrics that differ", evidence_table(sizing, *lowest_pass, *below));
    page.add_paragraph("Each run has a report of its own, in the folders passing and failing.");
  }

  page.add_heading("The search");
  std::vector<Chart> charts;
  if (sizing.cases().size() > 1) charts.push_back(cases_chart(sizing));
  for (const Expectation& expectation : sizing.scenario().expectations)
    charts.push_back(search_chart(sizing, expectation.metric));
  page.add_charts(charts);
  if (sizing.cases().size() > 1 && sizing.is_finished()) page.add_table(cases_table(sizing));
  page.add_folded("All " + counted(count_runs(sizing), "run"), trials_table(sizing), "trials.csv");

  Scenario scenario = sizing.scenario();
  Assignments answer = sizing.grid().assignments_at(sizing.worst_case());
  if (lowest_pass)
    answer.push_back(sizing.request().key + "=" + sizing.search_axis().text_of(*lowest_pass));
  scenario.override_with(answer);
  page.add_settings(scenario);
  return page.html();
}

}  // namespace weft
