#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/report/page.hpp>
#include <weft/rtl_comparison/rtl_comparison_report.hpp>
#include <weft/runners/scenario_keys.hpp>
#include <weft/runners/study_json.hpp>

namespace weft {
namespace {

using Measure = Deviation::Measure;

constexpr std::array kMeasures{Measure::kIdleLatency, Measure::kThroughput, Measure::kLatency};

/// Selects one of a row's two runs of the model: as given, or fitted.
enum class Side : std::uint8_t { kGiven, kFitted };

std::vector<Side> sides_of(const RtlComparison& study) {
  if (study.fitted_keys().empty()) return {Side::kGiven};
  return {Side::kGiven, Side::kFitted};
}

const RunFigures& figures_on(Side side, const ComparedRow& row) {
  return side == Side::kFitted && row.fitted ? *row.fitted : row.model;
}

bool is_idle(const ComparedRow& row) { return row.traffic.pattern == TrafficCase::Pattern::kIdle; }
bool is_test(const ComparedRow& row) {
  return row.traffic.pattern != TrafficCase::Pattern::kScenario;
}

const char* name_of(Measure measure) {
  constexpr std::array kNames{"idle latency", "throughput", "mean latency"};
  return kNames.at(static_cast<std::size_t>(measure));
}

const char* error_key_of(Measure measure) {
  constexpr std::array kKeys{"idle_latency_error_ns", "throughput_error", "latency_error"};
  return kKeys.at(static_cast<std::size_t>(measure));
}

double figure_of(Measure measure, const RunFigures& figures) {
  return measure == Measure::kThroughput ? figures.goodput_gbps : figures.mean_latency_ns;
}

/// Unset if the row is not judged by that measure.
std::optional<Deviation> deviation_in(const RtlComparison& study, const ComparedRow& row, Side side,
                                      Measure measure) {
  for (const Deviation& one : row.deviations_of(figures_on(side, row), study.cycle_ns())) {
    if (one.measure == measure) return one;
  }
  return std::nullopt;
}

/// The largest error in a measure, and its row.
std::optional<std::pair<Deviation, const ComparedRow*>> worst_in(const RtlComparison& study,
                                                                 Side side, Measure measure) {
  std::optional<std::pair<Deviation, const ComparedRow*>> worst;
  for (const ComparedRow& row : study.rows()) {
    const auto own = deviation_in(study, row, side, measure);
    if (own && (!worst || std::abs(own->error) > std::abs(worst->first.error)))
      worst.emplace(*own, &row);
  }
  return worst;
}

std::string error_text(const Deviation& deviation) {
  if (std::isinf(deviation.error)) return "unbounded";
  // Adding 0 turns the -0 of rounding into +0.
  if (deviation.measure == Measure::kIdleLatency)
    return fmt::format("{:+.2f} ns", std::round(100 * deviation.error) / 100 + 0.0);
  return fmt::format("{:+.1f}%", std::round(1000 * deviation.error) / 10 + 0.0);
}

std::string worst_errors_text(const RtlComparison& study, Side side) {
  Texts parts;
  for (const Measure measure : kMeasures) {
    if (const auto worst = worst_in(study, side, measure))
      parts.push_back(fmt::format("{} in {}", error_text(worst->first), name_of(measure)));
  }
  return fmt::format("{}, its largest errors are {}.", side == Side::kGiven ? "As given" : "Fitted",
                     fmt::join(parts, ", "));
}

std::string headline_of(const RtlComparison& study) {
  const auto& rows = study.rows();
  const bool is_fitted = !study.fitted_keys().empty();
  if (study.exit_status() == kExitPassed)
    return is_fitted ? "The fitted model agrees with the RTL" : "The model agrees with the RTL";
  if (study.tested() && std::all_of(rows.begin(), rows.end(), [&](const ComparedRow& row) {
        return !is_test(row) || study.agrees(row);
      })) {
    return fmt::format("The {}model agrees with the RTL under test traffic, but not the scenario's",
                       is_fitted ? "fitted " : "");
  }
  return study.has_tried_fit() ? "No setting was found at which the model agrees with the RTL"
                               : "The model does not agree with the RTL";
}

/// Sums a count over all rows, for the RTL and for the final model.
std::pair<std::int64_t, std::int64_t> totals_of(const RtlComparison& study,
                                                std::int64_t RunFigures::*count) {
  std::pair<std::int64_t, std::int64_t> totals;
  for (const ComparedRow& row : study.rows()) {
    totals.first += row.rtl.*count;
    totals.second += figures_on(Side::kFitted, row).*count;
  }
  return totals;
}

/// Hints on things that may explain an error, and that the fit does not cover.
Texts hints_on(const RtlComparison& study) {
  Texts hints;
  if (const auto [by_rtl, by_model] = totals_of(study, &RunFigures::drops); by_rtl + by_model > 0) {
    hints.push_back(
        fmt::format("In all, {} dropped with the RTL and {} with the model. Drops are not judged.",
                    counted(by_rtl, "packet was", "packets were"), with_commas(by_model)));
  }
  if (study.exit_status() == kExitPassed) return hints;
  if (study.has_tried_fit())
    hints.emplace_back(
        "Buffers, flow control and marking are not fitted. Give the RTL's with --model.");
  if (const auto [by_rtl, by_model] = totals_of(study, &RunFigures::marks);
      by_rtl == 0 && by_model > 0) {
    hints.push_back(
        fmt::format("The model marked {}, and the RTL none. If it never marks, give "
                    "--model switch.ecn.enabled=false.",
                    counted(by_model, "packet")));
  }
  return hints;
}

Texts traffic_cells(const ComparedRow& row) {
  const TrafficCase& traffic = row.traffic;
  if (!is_test(row)) return {traffic.pattern_name(), "", ""};
  const std::string size = with_commas(traffic.payload_bytes) + " B";
  if (is_idle(row)) return {size};
  return {traffic.pattern_name(), fmt::format("{:g}%", 100 * traffic.load), size};
}

TextTable table_of(const RtlComparison& study, Measure measure) {
  const bool is_of_idle = measure == Measure::kIdleLatency;
  TextTable table{is_of_idle ? Texts{"Payload", "RTL"}
                             : Texts{"Traffic", "Load", "Payload", "RTL"}};
  for (const Side side : sides_of(study))
    table.headings = table.headings + Texts{side == Side::kGiven ? "Model" : "Fitted", "Error"};
  table.headings.emplace_back("Agrees");
  for (const ComparedRow& row : study.rows()) {
    const auto last = deviation_in(study, row, Side::kFitted, measure);
    if (!last) continue;
    const auto text = [&](const RunFigures& figures) {
      const double figure = figure_of(measure, figures);
      return std::isinf(figure) ? "none arrived"
                                : fmt::format("{:.{}f}", figure, is_of_idle ? 2 : 1);
    };
    Texts cells = traffic_cells(row) + Texts{text(row.rtl)};
    for (const Side side : sides_of(study)) {
      cells = cells + Texts{text(figures_on(side, row)),
                            error_text(deviation_in(study, row, side, measure).value_or(*last))};
    }
    cells.emplace_back(last->is_within_tolerance() ? "yes" : "no");
    table.rows.push_back(cells);
  }
  return table;
}

Json figures_json(const RunFigures& figures) {
  return {{"goodput_gbps", figures.goodput_gbps},
          {"mean_latency_ns", figures.mean_latency_ns},
          {"p99_latency_ns", figures.p99_latency_ns},
          {"drops", figures.drops},
          {"marks", figures.marks}};
}

/// Every row has the same members, with null for those that do not apply.
Json row_json(const RtlComparison& study, const ComparedRow& row) {
  Json json{
      {"traffic", row.traffic.pattern_name()},
      {"load", row.offered_gbps ? Json(row.traffic.load) : Json()},
      {"payload_bytes", is_test(row) ? Json(std::int64_t{row.traffic.payload_bytes}) : Json()},
      {"offered_gbps", row.offered_gbps ? Json(*row.offered_gbps) : Json()},
      {"is_saturated", row.is_saturated()},
      {"agrees", study.agrees(row)},
      {"rtl", figures_json(row.rtl)}};
  for (const Side side : sides_of(study)) {
    Json figures = figures_json(figures_on(side, row));
    for (const Measure measure : kMeasures) {
      const auto deviation = deviation_in(study, row, side, measure);
      figures[error_key_of(measure)] = deviation ? Json(deviation->error) : Json();
    }
    json[side == Side::kGiven ? "model" : "fitted"] = figures;
  }
  return json;
}

/// A chart of the measure against the load, for uniform traffic of each size.
std::vector<Chart> charts_of(const RtlComparison& study, Measure measure) {
  std::map<Bytes, Chart> by_size;
  for (const ComparedRow& row : study.rows()) {
    if (row.traffic.pattern != TrafficCase::Pattern::kUniform ||
        !deviation_in(study, row, Side::kGiven, measure))
      continue;
    Chart& chart = by_size[row.traffic.payload_bytes];
    if (chart.series.empty()) {
      chart = {"Uniform, " + with_commas(row.traffic.payload_bytes) + " B",
               {"Load", "%"},
               measure == Measure::kThroughput ? Axis{"Payload", "Gb/s"} : Axis{"Latency", "ns"}};
      for (const char* name : {"RTL", "model", "fitted"})
        chart.series.push_back({name, Series::Style::kJoinedPoints});
      chart.series.resize(1 + sides_of(study).size());
    }
    const std::array figures{row.rtl, row.model, figures_on(Side::kFitted, row)};
    for (std::size_t place = 0; place < chart.series.size(); ++place) {
      if (const double figure = figure_of(measure, figures.at(place)); std::isfinite(figure))
        chart.series[place].points.push_back({100 * row.traffic.load, figure});
    }
  }
  std::vector<Chart> charts;
  charts.reserve(by_size.size());
  for (const auto& entry : by_size) charts.push_back(entry.second);
  return charts;
}

CaptionedTable captioned_table_of(const RtlComparison& study, Measure measure) {
  const TextTable table = table_of(study, measure);
  if (measure == Measure::kIdleLatency) {
    return {"Idle latency, ns",
            fmt::format("From a host's first bit out to the last bit in. It must be within a cycle "
                        "of {:.4g} ns.",
                        study.cycle_ns()),
            table};
  }
  if (measure == Measure::kThroughput) {
    return {"Throughput, Gb/s",
            fmt::format("Of payload, over all hosts. It must be within {:g}%.",
                        100 * Deviation::kThroughputTolerance),
            table};
  }
  return {"Mean latency, ns",
          fmt::format("It must be within {:g}%. Test loads that saturate the RTL are left out.",
                      100 * Deviation::kLatencyTolerance),
          table};
}

}  // namespace

Conclusion conclusion_of(const RtlComparison& study) {
  if (const auto& failure = study.failure()) {
    return {fmt::format("The {} failed under {}, so nothing is compared",
                        failure->is_of_rtl ? "RTL" : "model", failure->traffic.description()),
            {failure->reason}};
  }
  Conclusion conclusion{headline_of(study)};
  Texts& lines = conclusion.lines;
  for (const Side side : sides_of(study)) lines.push_back(worst_errors_text(study, side));
  for (const Measure measure : kMeasures) {
    const auto worst = worst_in(study, Side::kFitted, measure);
    if (worst && !worst->first.is_within_tolerance()) {
      lines.push_back(fmt::format("Its {} is furthest out under {}.", name_of(measure),
                                  worst->second->traffic.description()));
    }
  }
  lines = lines + hints_on(study);
  if (const auto& tested = study.tested()) {
    lines.push_back(fmt::format("Test traffic crosses {}, among {} of {}.", tested->name,
                                counted(tested->traffic.host_count(), "host"),
                                format_rate(static_cast<double>(tested->traffic.rate()))));
  }
  return conclusion;
}

std::vector<CaptionedTable> tables_of(const RtlComparison& study) {
  std::vector<CaptionedTable> tables;
  for (const Measure measure : kMeasures) {
    if (!study.failure() && worst_in(study, Side::kGiven, measure))
      tables.push_back(captioned_table_of(study, measure));
  }
  return tables;
}

Texts fitted_key_lines(const RtlComparison& study) {
  Texts lines;
  if (study.failure()) return lines;
  for (const auto& [key, value] : study.fitted_keys()) {
    const bool is_number = value.find_first_not_of("0123456789.") == std::string::npos &&
                           declaration_of(key) != nullptr &&
                           declaration_of(key)->kind != ValueKind::kText;
    lines.push_back(key + " = " + (is_number ? value : Json(value).dump()));
  }
  return lines;
}

std::string rtl_comparison_csv(const RtlComparison& study) {
  TextTable table;
  for (const ComparedRow& row : study.rows()) {
    table.headings.clear();
    Texts& cells = table.rows.emplace_back();
    const auto add = [&](const std::string& heading, const Json& value) {
      table.headings.push_back(heading);
      cells.push_back(value.dump() == "null" ? ""
                      : value.is_string()    ? value.get<std::string>()
                                             : value.dump());
    };
    const Json json = row_json(study, row);
    for (const auto& member : json.items()) {
      if (!member.value().is_object()) {
        add(member.key(), member.value());
        continue;
      }
      for (const auto& figure : member.value().items())
        add(member.key() + "." + figure.key(), figure.value());
    }
  }
  return table.csv();
}

std::string rtl_comparison_json(const RtlComparison& study) {
  Texts warnings;
  for (const Finding& warning : study.warnings())
    warnings.push_back(warning.where + ": " + warning.message);
  Json json{
      {"agrees", study.exit_status() == kExitPassed},
      {"device", study.tested() ? Json(study.tested()->name) : Json()},
      {"failure", Json()},
      {"fitted_keys", Json::object()},
      {"tolerances",
       {{error_key_of(Measure::kIdleLatency), study.tested() ? Json(study.cycle_ns()) : Json()},
        {error_key_of(Measure::kThroughput), Deviation::kThroughputTolerance},
        {error_key_of(Measure::kLatency), Deviation::kLatencyTolerance}}},
      {"largest_errors", Json::object()},
      {"rows", Json::array()},
      {"warnings", warnings}};
  if (const auto& failure = study.failure()) {
    json["failure"] = {{"of", failure->is_of_rtl ? "rtl" : "model"},
                       {"traffic", failure->traffic.description()},
                       {"reason", failure->reason}};
    return json_document(json);
  }
  for (const auto& [key, value] : study.fitted_keys()) json["fitted_keys"][key] = value;
  for (const Side side : sides_of(study)) {
    for (const Measure measure : kMeasures) {
      const auto worst = worst_in(study, side, measure);
      json["largest_errors"][side == Side::kGiven ? "model" : "fitted"][error_key_of(measure)] =
          worst ? Json(worst->first.error) : Json();
    }
  }
  for (const ComparedRow& row : study.rows()) json["rows"].push_back(row_json(study, row));
  return json_document(json);
}

std::string rtl_comparison_page(const RtlComparison& study) {
  Page page("RTL and model", study.request().scenario_path);
  const Conclusion conclusion = conclusion_of(study);
  page.add_verdict(study.exit_status() == kExitPassed ? Page::Tone::kGood : Page::Tone::kBad,
                   conclusion.headline, conclusion.lines);
  page.add_findings(study.warnings());
  if (!fitted_key_lines(study).empty()) {
    TextTable keys{{"Key", "Value"}};
    for (const auto& [key, value] : study.fitted_keys()) keys.rows.push_back({key, value});
    page.add_heading("Fitted keys");
    page.add_table(keys, "fitted.toml");
  }
  for (const Measure measure : kMeasures) {
    if (study.failure() || !worst_in(study, Side::kGiven, measure)) continue;
    const auto [title, caption, table] = captioned_table_of(study, measure);
    page.add_heading(title);
    page.add_paragraph(caption);
    page.add_charts(charts_of(study, measure));
    page.add_table(table, "compare_rtl.csv");
  }
  page.add_settings(study.scenario());
  return page.html();
}

}  // namespace weft
