#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/calibrate/calibration_report.hpp>
#include <weft/report/page.hpp>
#include <weft/runners/study_json.hpp>

namespace weft {
namespace {

using SizeRow = Calibration::Row;
using Side = Calibration::Prediction SizeRow::*;
using Outcome = Calibration::Term::Outcome;

constexpr double kNearShare = 0.2;

// These names are in the order of the enumerators.
constexpr std::array kRoleNames{"left out", "fitted", "spike"};
constexpr std::array kOutcomeNames{"fitted", "at its bound", "not needed", "no effect", "kept"};

const char* role_of(const SizeRow& row) { return kRoleNames[static_cast<std::size_t>(row.role)]; }
const char* name_of(Outcome outcome) { return kOutcomeNames[static_cast<std::size_t>(outcome)]; }

double error_of(const SizeRow& row, Side side) { return (row.*side).time_us / row.measured_us - 1; }
std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

/// Statistics of the absolute relative error in time, over all sizes or over those with one role.
struct Errors {
  Errors(const Calibration& study, Side side, std::optional<Calibration::Role> role = {}) {
    std::vector<double> errors;
    for (const SizeRow& row : study.rows()) {
      if (row.role == role.value_or(row.role)) errors.push_back(std::abs(error_of(row, side)));
    }
    sizes = static_cast<std::int64_t>(errors.size());
    if (errors.empty()) return;
    std::sort(errors.begin(), errors.end());
    median = (errors[errors.size() / 2] + errors[(errors.size() - 1) / 2]) / 2;
    worst = errors.back();
    near =
        ratio(std::upper_bound(errors.begin(), errors.end(), kNearShare) - errors.begin(), sizes);
  }

  Json json() const {
    if (sizes == 0) return nullptr;
    return {{"sizes", sizes}, {"median", median}, {"worst", worst}, {"within_20_percent", near}};
  }

  std::int64_t sizes = 0;
  double median = 0;
  double worst = 0;
  double near = 0;
};

std::string basis_of(const Calibration::Prediction& prediction) {
  const std::string basis = prediction.is_extrapolated ? "extrapolated" : "simulated";
  return prediction.servers ? fmt::format("{}, {} servers", basis, *prediction.servers) : basis;
}

/// Returns "before > after", or just the text if the fit did not change it.
std::string before_and_after(const std::string& before, const std::string& after) {
  return before == after ? before : before + " > " + after;
}

CaptionedTable errors_table(const Calibration& study) {
  TextTable table{{"Sizes", "Terms", "Count", "Median", "Worst", "Within 20%"}};
  const auto add = [&](const char* sizes, const char* terms, const Errors& errors) {
    if (errors.sizes == 0) return;
    table.rows.push_back({sizes, terms, fmt::to_string(errors.sizes), percent(errors.median),
                          percent(errors.worst), fmt::format("{:.0f}%", 100 * errors.near)});
  };
  if (study.request().skips_fit) {
    add("all", "as given", {study, &SizeRow::before});
  } else {
    for (const auto role : {Calibration::Role::kLeftOut, Calibration::Role::kFitted}) {
      const char* const name = kRoleNames[static_cast<std::size_t>(role)];
      add(name, "before", {study, &SizeRow::before, role});
      add(name, "after", {study, &SizeRow::after, role});
    }
  }
  return {"Errors", "In time, against the logs.", table};
}

CaptionedTable terms_table(const Calibration& study) {
  TextTable table{{"Key", "Before", "After", "Outcome"}};
  Texts idle;
  for (const auto& [key, before, after, outcome] : study.terms()) {
    if (outcome == Outcome::kNoEffect) {
      idle.push_back(key);
    } else {
      table.rows.push_back({key, before, after, name_of(outcome)});
    }
  }
  std::string caption = "A term moves only if that brings the fitted sizes clearly nearer.";
  if (!idle.empty()) {
    caption += fmt::format(" These move no fitted size, and keep their values: {}.",
                           fmt::join(idle, ", "));
  }
  return {"Terms", caption, table};
}

CaptionedTable sizes_table(const Calibration& study, std::size_t index) {
  const LoggedTest& test = study.logs().tests[index];
  const bool has_fit = !study.request().skips_fit;
  TextTable table{has_fit ? Texts{"Size", "Measured", "Before", "Error", "After", "Error", "Role"}
                          : Texts{"Size", "Measured", "Weft", "Error"}};
  if (test.is_collective()) table.headings.emplace_back("Method");
  table.headings.emplace_back("Basis");
  const auto time = [&](double time_us) {
    return fmt::format("{:.{}f}", time_us, test.is_collective() ? 1 : 3);
  };
  for (const SizeRow& row : study.rows()) {
    if (row.test != index) continue;
    const auto cells_of = [&](Side side) {
      return Texts{time((row.*side).time_us), fmt::format("{:+.1f}%", 100 * error_of(row, side))};
    };
    Texts cells = Texts{format_size(row.bytes), time(row.measured_us)} + cells_of(&SizeRow::before);
    if (has_fit) cells = cells + cells_of(&SizeRow::after) + Texts{role_of(row)};
    if (test.is_collective())
      cells.push_back(before_and_after(row.before.method, row.after.method));
    cells.push_back(before_and_after(basis_of(row.before), basis_of(row.after)));
    table.rows.push_back(cells);
  }
  return {test.sweep.origin.source + ": " + test.description,
          test.is_collective() ? "Microseconds for a call." : "Microseconds for a message.", table};
}

Chart chart_of(const Calibration& study, std::size_t index) {
  Chart chart{study.logs().tests[index].description, {"Size", "B", true}, {"Time", "ns", true}};
  chart.series = {{"Measured", Series::Style::kPoints}, {"Before"}, {"After"}};
  for (const SizeRow& row : study.rows()) {
    if (row.test != index) continue;
    const std::array times_us{row.measured_us, row.before.time_us, row.after.time_us};
    for (std::size_t series = 0; series < times_us.size(); ++series)
      chart.series[series].points.push_back(
          {static_cast<double>(row.bytes), 1000 * times_us[series]});
  }
  if (!study.request().skips_fit) return chart;
  chart.series.pop_back();
  chart.series.back().name = "Weft";
  return chart;
}

Json prediction_json(const SizeRow& row, Side side) {
  const Calibration::Prediction& prediction = row.*side;
  Json json{{"time_us", prediction.time_us},
            {"error", error_of(row, side)},
            {"extrapolated", prediction.is_extrapolated}};
  if (prediction.servers) json["servers_simulated"] = *prediction.servers;
  if (!prediction.method.empty()) json["method"] = prediction.method;
  return json;
}

Json test_json(const Calibration& study, std::size_t index) {
  const LoggedTest& test = study.logs().tests[index];
  Json sizes = Json::array();
  for (const SizeRow& row : study.rows()) {
    if (row.test != index) continue;
    Json size{{"size_bytes", count_of(row.bytes)},
              {"measured_us", row.measured_us},
              {"role", role_of(row)},
              {"before", prediction_json(row, &SizeRow::before)}};
    if (!study.request().skips_fit) size["after"] = prediction_json(row, &SizeRow::after);
    sizes.push_back(size);
  }
  return {{"log", test.sweep.origin.source},
          {"format", test.sweep.format},
          {"pattern", test.pattern},
          {"description", test.description},
          {"sizes", sizes}};
}

std::string headline_of(const Calibration& study) {
  if (study.request().skips_fit) {
    const Errors errors(study, &SizeRow::before);
    return fmt::format("The median error in time is {}, over {}.", percent(errors.median),
                       counted(errors.sizes, "size"));
  }
  const auto moved = std::count_if(study.terms().begin(), study.terms().end(),
                                   [](const Calibration::Term& term) { return term.has_moved(); });
  const Errors before(study, &SizeRow::before, Calibration::Role::kLeftOut);
  const std::string fitted = "Fitted " + counted(moved, "term");
  if (before.sizes == 0) return fitted + ". No size was left out to test the fit on.";
  return fmt::format("{}. On the {} left out, the median error in time went from {} to {}.", fitted,
                     counted(before.sizes, "size"), percent(before.median),
                     percent(Errors(study, &SizeRow::after, Calibration::Role::kLeftOut).median));
}

}  // namespace

Conclusion conclusion_of(const Calibration& study) {
  Conclusion conclusion{headline_of(study), study.logs().notes};
  std::int64_t extrapolated = 0;
  std::int64_t scaled = 0;
  for (const SizeRow& row : study.rows()) {
    extrapolated += row.after.is_extrapolated ? 1 : 0;
    scaled += row.after.servers ? 1 : 0;
  }
  if (extrapolated + scaled > 0) {
    conclusion.lines.push_back(
        fmt::format("Of {}, {} extrapolated from smaller ones and {} scaled from fewer servers. A "
                    "larger --budget simulates more.",
                    counted(static_cast<std::int64_t>(study.rows().size()), "size"),
                    counted(extrapolated, "is", "are"), counted(scaled, "is", "are")));
  }
  for (const Calibration::Term& term : study.terms()) {
    if (term.outcome != Outcome::kAtBound) continue;
    conclusion.lines.push_back(term.key + " is at its bound, so it may stand for something that " +
                               "the scenario or the model lacks.");
  }
  return conclusion;
}

std::vector<CaptionedTable> tables_of(const Calibration& study) {
  std::vector<CaptionedTable> tables{errors_table(study)};
  if (!study.terms().empty()) tables.push_back(terms_table(study));
  for (std::size_t test = 0; test < study.logs().tests.size(); ++test)
    tables.push_back(sizes_table(study, test));
  return tables;
}

std::string calibrated_keys_toml(const Calibration& study) {
  std::map<std::string, std::string> tables;
  for (const auto& [key, value] : study.keys()) {
    const std::size_t dot = key.rfind('.');
    const char* const quote = find_declaration(key)->kind == ValueKind::kInteger ? "" : "\"";
    tables[key.substr(0, dot)] +=
        fmt::format("{0} = {2}{1}{2}\n", key.substr(dot + 1), value, quote);
  }
  std::string toml;
  for (const auto& [table, lines] : tables)
    toml += fmt::format("{}[{}]\n{}", toml.empty() ? "" : "\n", table, lines);
  return toml;
}

std::string calibration_json(const Calibration& study) {
  Json json{{"scenario", study.request().scenario_path}, {"notes", conclusion_of(study).lines}};
  const auto errors = [&](std::optional<Calibration::Role> role) {
    Json both{{"before", Errors(study, &SizeRow::before, role).json()}};
    if (!study.request().skips_fit) both["after"] = Errors(study, &SizeRow::after, role).json();
    return both;
  };
  json["errors"]["all"] = errors({});
  if (!study.request().skips_fit) {
    json["errors"]["left_out"] = errors(Calibration::Role::kLeftOut);
    json["errors"]["fitted"] = errors(Calibration::Role::kFitted);
    json["keys"] = study.keys();
    for (const auto& [key, before, after, outcome] : study.terms())
      json["terms"][key] = {{"before", before}, {"after", after}, {"outcome", name_of(outcome)}};
  }
  for (std::size_t test = 0; test < study.logs().tests.size(); ++test)
    json["tests"].push_back(test_json(study, test));
  return json_document(json);
}

std::string calibration_csv(const Calibration& study) {
  TextTable table{{"log", "pattern", "size_bytes", "measured_us", "role", "before_us", "after_us",
                   "method", "basis"}};
  for (const SizeRow& row : study.rows()) {
    const LoggedTest& test = study.logs().tests[row.test];
    table.rows.push_back({test.sweep.origin.source, test.pattern, fmt::to_string(row.bytes),
                          fmt::to_string(row.measured_us), role_of(row),
                          fmt::to_string(row.before.time_us),
                          study.request().skips_fit ? "" : fmt::to_string(row.after.time_us),
                          row.after.method, basis_of(row.after)});
  }
  return table.csv();
}

std::string calibration_page(const Calibration& study) {
  Page page("Calibration", study.request().scenario_path);
  const auto [headline, lines] = conclusion_of(study);
  const bool is_near = Errors(study, &SizeRow::after).median <= kNearShare / 2;
  page.add_verdict(is_near ? Page::Tone::kGood : Page::Tone::kWarning, headline, lines);
  const std::vector<CaptionedTable> tables = tables_of(study);
  const std::size_t first_test = tables.size() - study.logs().tests.size();
  for (std::size_t index = 0; index < tables.size(); ++index) {
    page.add_heading(tables[index].title);
    page.add_paragraph(tables[index].caption);
    if (index >= first_test) page.add_charts({chart_of(study, index - first_test)});
    page.add_table(tables[index].table, "calibrate.csv");
  }
  page.add_settings(study.logs().scenario_with(study.keys()));
  return page.html();
}

}  // namespace weft
