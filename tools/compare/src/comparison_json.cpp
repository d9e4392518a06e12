#include <weft/compare/comparison_report.hpp>
#include <weft/report/page.hpp>
#include <weft/runners/study_json.hpp>

#include "comparison_labels.hpp"

namespace weft {
namespace {

Json optional_json(const std::optional<double>& number) {
  return number ? json_number(*number) : Json();
}

/// Uses emplace_back, because inserting by name into an ordered JSON object takes linear time.
Json estimates_json(const std::map<std::string, Estimate>& estimates) {
  Json::object_t object;
  for (const auto& [metric, estimate] : estimates) {
    object.emplace_back(metric, Json{{"mean", json_number(estimate.mean)},
                                     {"ci95", optional_json(estimate.margin)},
                                     {"seeds", estimate.count}});
  }
  return object;
}

Json design_json(const StoredDesign& design, const std::string& label) {
  Json runs = Json::array();
  for (const StoredDesign::Run& run : design.runs) {
    runs.push_back({{"seed", run.seed},
                    {"status", run.summary.status},
                    {"passed", run.passed()},
                    {"failures", run.summary.failures},
                    {"bottleneck", bottleneck_of(run)}});
  }
  Json distributions = Json::object();
  for (const FlowMeasure& measure : kFlowMeasures) {
    const Distribution& flows = design.*measure.distribution;
    if (flows.count() == 0) continue;
    Json percentiles = Json::array();
    for (const Series::Point& point : cumulative("", flows).points) percentiles.push_back(point.x);
    distributions[measure.column] = {{"count", flows.count()}, {"percentiles", percentiles}};
  }
  return {{"label", label},
          {"name", design.name},
          {"folders", design.folders},
          {"release", design.release.empty() ? Json() : Json(design.release)},
          {"runs", runs},
          {"notes", design.notes},
          {"metrics", estimates_json(estimates_of(design))},
          {"distributions", distributions}};
}

Json settings_json(const std::vector<SettingDifferences::Row>& rows) {
  Json list = Json::array();
  for (const auto& [key, values, follows] : rows) {
    Json texts = Json::array();
    for (const auto& value : values) texts.push_back(value ? Json(*value) : Json());
    list.push_back({{"key", key}, {"values", texts}, {"follows", follows}});
  }
  return list;
}

Json changes_json(const MetricChanges& changes, const std::string& label) {
  Json moved = Json::array();
  for (const MetricChanges::Change& change : changes.moved) {
    moved.push_back({{"metric", change.metric},
                     {"from", json_number(change.from.mean)},
                     {"to", json_number(change.to.mean)},
                     {"from_seeds", change.from.count},
                     {"to_seeds", change.to.count},
                     {"change", json_number(change.difference())},
                     {"relative", optional_json(change.relative())},
                     {"ci95", optional_json(change.margin)},
                     {"within_noise", change.margin ? Json(change.is_within_noise()) : Json()},
                     {"omits_flows", change.omits_flows}});
  }
  const auto names_in = [](const std::map<std::string, Estimate>& estimates) {
    Texts names;
    for (const auto& entry : estimates) names.push_back(entry.first);
    return names;
  };
  return {{"from", "A"},
          {"to", label},
          {"moved", moved},
          {"only_from", names_in(changes.only_from)},
          {"only_to", names_in(changes.only_to)}};
}

}  // namespace

std::string comparison_json(const Comparison& comparison) {
  Json designs = Json::array();
  for (const StoredDesign& design : comparison.designs)
    designs.push_back(design_json(design, label_of(designs.size())));
  Json changes = Json::array();
  for (const MetricChanges& each : comparison.changes)
    changes.push_back(changes_json(each, label_of(changes.size() + 1)));
  const Conclusion conclusion = conclusion_of(comparison);
  return json_document({{"conclusion", Texts{conclusion.headline} + conclusion.lines},
                        {"settings", settings_json(comparison.settings.differing)},
                        {"new_defaults", settings_json(comparison.settings.new_defaults)},
                        {"changes", changes},
                        {"designs", designs}});
}

}  // namespace weft
