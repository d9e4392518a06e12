#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/optimize/optimization_report.hpp>
#include <weft/report/metric_units.hpp>
#include <weft/report/page.hpp>
#include <weft/sweep/estimate.hpp>

#include "confirmation.hpp"

namespace weft {
namespace {

/// One axis of a plot of the designs. It shows an objective, or else the order in which the designs
/// were tried.
class PlotSide {
 public:
  PlotSide(const Optimization& study, std::optional<std::size_t> objective)
      : study_(study), objective_(objective) {
    if (!objective) return;
    // Runs that collapsed would squeeze the front into a corner. So the axis ends at twice the span
    // of the front, or further if that is needed to show the best three quarters of the designs.
    std::vector<double> costs;
    for (const FrontSearch::Tried& each : study.search().tried()) {
      if (!each.first.costs.empty()) costs.push_back(each.first.costs[*objective]);
    }
    std::vector<double> front;
    for (const std::size_t design : study.search().front()) front.push_back(cost_of(design));
    if (front.empty()) return;
    std::sort(costs.begin(), costs.end());
    const auto [best, worst] = std::minmax_element(front.begin(), front.end());
    worst_shown_ = std::max(2 * *worst - *best, costs[costs.size() * 3 / 4]);
  }

  Axis axis() const {
    if (!objective_) return {"design, in the order tried", ""};
    return axis_of_metric(aim().metric);
  }

  bool shows(std::size_t design) const { return !objective_ || cost_of(design) <= worst_shown_; }

  double place_of(std::size_t design) const {
    if (!objective_) return static_cast<double>(design + 1);
    return aim().is_maximized ? -cost_of(design) : cost_of(design);
  }

  /// The design must have passed on a fresh seed.
  double fresh_place_of(std::size_t design) const {
    return objective_ ? Estimate(fresh_samples(study_, design, aim().metric)).mean
                      : place_of(design);
  }

 private:
  const Optimization::Objective& aim() const { return study_.objectives()[objective_.value_or(0)]; }
  double cost_of(std::size_t design) const {
    return study_.search().tried()[design].first.costs[objective_.value_or(0)];
  }

  const Optimization& study_;
  std::optional<std::size_t> objective_;
  double worst_shown_ = HUGE_VAL;
};

Chart chart_of_designs(const Optimization& study, const std::string& title, const PlotSide& x,
                       const PlotSide& y) {
  using Style = Series::Style;
  const std::size_t objectives = study.objectives().size();
  // With three objectives, a chart shows only two, and in those the front is not a line.
  Series front{objectives == 1 ? "best" : "front",
               objectives == 2 ? Style::kJoinedPoints : Style::kPoints};
  Series fresh{"its mean on fresh seeds", Style::kPoints};
  Series passed{"others that passed", Style::kFaint};
  Series failed{"failed", Style::kFailed};
  const std::vector<std::size_t> members = study.search().front();
  std::int64_t hidden = 0;
  bool has_moved = false;
  for (std::size_t design = 0; design < study.search().tried().size(); ++design) {
    const FrontSearch::Tried& tried = study.search().tried()[design];
    if (tried.first.costs.empty()) continue;
    const Series::Point point{x.place_of(design), y.place_of(design)};
    if (std::count(members.begin(), members.end(), design) != 0) {
      front.points.push_back(point);
      front.labels.push_back("#" + design_number(design));
      if (tried.fresh.empty()) continue;
      fresh.points.push_back({x.fresh_place_of(design), y.fresh_place_of(design)});
      fresh.labels.push_back("#" + design_number(design));
      has_moved = has_moved || fresh.points.back().x != point.x || fresh.points.back().y != point.y;
    } else if (x.shows(design) && y.shows(design)) {
      (tried.first.passes && !tried.has_failed_later() ? passed : failed).points.push_back(point);
    } else {
      ++hidden;
    }
  }
  return {title,
          x.axis(),
          y.axis(),
          {front, has_moved ? fresh : Series{}, passed, failed},
          hidden == 0 ? ""
                      : fmt::format("Off the chart, and far from the front: {}.",
                                    counted(hidden, "design")),
          false};
}

std::vector<Chart> front_charts(const Optimization& study) {
  const auto& objectives = study.objectives();
  if (objectives.size() == 1)
    return {chart_of_designs(study, objectives[0].metric, {study, std::nullopt}, {study, 0})};
  std::vector<Chart> charts;
  for (std::size_t across = 0; across < objectives.size(); ++across) {
    for (std::size_t up = across + 1; up < objectives.size(); ++up) {
      charts.push_back(
          chart_of_designs(study, objectives[up].metric + " against " + objectives[across].metric,
                           {study, across}, {study, up}));
    }
  }
  return charts;
}

TextTable table_of_all_designs(const Optimization& study) {
  TextTable table{Texts{"design"} + study.space().keys()};
  for (const auto& objective : study.objectives()) table.headings.push_back(objective.metric);
  table.headings.emplace_back("failure");
  for (std::size_t design = 0; design < study.search().tried().size(); ++design) {
    const Trial& trial = study.trials_of(design).front();
    TextTable::Row& row =
        table.rows.emplace_back(Texts{design_number(design)} +
                                study.space().values_of(study.search().tried()[design].design));
    for (const auto& [metric, is_maximized] : study.objectives()) {
      const auto value = trial.summary.metrics.find(metric);
      row.push_back(value == trial.summary.metrics.end() ? ""
                                                         : format_metric(metric, value->second));
    }
    row.push_back(trial.reason());
  }
  return table;
}

}  // namespace

std::string optimization_page(const Optimization& study) {
  Page page("Optimization", study.request().scenario_path);
  const std::vector<std::size_t> front = study.search().front();
  const bool has_held = std::all_of(front.begin(), front.end(), [&](std::size_t design) {
    return Confirmation(study, design).verdict == "held";
  });
  const auto [headline, lines] = conclusion_of(study);
  page.add_verdict(!study.is_finished() || !has_held ? Page::Tone::kWarning
                   : front.empty()                   ? Page::Tone::kBad
                                                     : Page::Tone::kGood,
                   headline, lines);
  page.add_charts(front_charts(study));
  for (const auto& [title, caption, table] : tables_of(study)) {
    page.add_heading(title);
    page.add_paragraph(caption);
    page.add_table(table);
  }
  page.add_heading("The search");
  for (const std::string& text : study.request().vary) page.add_paragraph(text);
  if (!front.empty())
    page.add_paragraph("Design N of the front has its scenario in front/N/scenario.toml.");
  page.add_folded("Every design that was tried", table_of_all_designs(study), "designs.csv");
  page.add_settings(study.scenario(), study.space().keys());
  return page.html();
}

}  // namespace weft
