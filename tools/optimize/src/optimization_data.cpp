#include <algorithm>

#include <weft/optimize/optimization_report.hpp>
#include <weft/runners/study_json.hpp>
#include <weft/sweep/estimate.hpp>

#include "confirmation.hpp"

namespace weft {
namespace {

/// The objectives, and then every other metric that some run has.
Texts metric_columns(const Optimization& study) {
  std::set<std::string> others;
  for (std::size_t design = 0; design < study.search().tried().size(); ++design) {
    for (const Trial& trial : study.trials_of(design)) {
      for (const auto& entry : trial.summary.metrics) others.insert(entry.first);
    }
  }
  Texts columns;
  for (const auto& objective : study.objectives()) {
    columns.push_back(objective.metric);
    others.erase(objective.metric);
  }
  return columns + Texts(others.begin(), others.end());
}

std::string runs_csv(const Optimization& study, bool is_of_fresh_seeds) {
  const Texts metrics = metric_columns(study);
  const std::vector<std::size_t> front = study.search().front();
  TextTable table{Texts{"design"} + study.space().keys() +
                  Texts{"seed", "status", "passed", "front", "verdict"} + metrics +
                  Texts{"failure"}};
  for (std::size_t design = 0; design < study.search().tried().size(); ++design) {
    const std::vector<Trial>& trials = study.trials_of(design);
    const bool is_on_front = std::count(front.begin(), front.end(), design) != 0;
    for (std::size_t run = 0; run < trials.size(); ++run) {
      if ((run > 0) != is_of_fresh_seeds) continue;
      const Trial& trial = trials[run];
      TextTable::Row& row = table.rows.emplace_back(
          Texts{design_number(design)} +
          study.space().values_of(study.search().tried()[design].design) +
          Texts{std::to_string(study.seed_of(run)), trial.summary.status,
                trial.passed() ? "true" : "false", is_on_front ? "true" : "false",
                is_on_front || trials.size() > 1 ? Confirmation(study, design).verdict : ""});
      for (const std::string& metric : metrics) row.push_back(trial.text_of(metric));
      row.push_back(trial.reason());
    }
  }
  return table.csv();
}

Json design_json(const Optimization& study, std::size_t design) {
  const Texts values = study.space().values_of(study.search().tried()[design].design);
  const auto [verdict, reason] = Confirmation(study, design);
  Json json{{"design", design + 1},
            {"settings", Json::object()},
            {"metrics", Json::object()},
            {"verdict", verdict},
            {"reason", reason},
            {"fresh_seeds", study.trials_of(design).size() - 1},
            {"fresh_metrics", Json::object()}};
  for (std::size_t key = 0; key < values.size(); ++key) {
    if (!values[key].empty()) json["settings"][study.space().keys()[key]] = values[key];
  }
  for (const auto& [metric, is_maximized] : study.objectives()) {
    json["metrics"][metric] =
        json_number(study.trials_of(design).front().summary.metrics.at(metric));
    const std::vector<double> samples = fresh_samples(study, design, metric);
    if (samples.empty()) continue;
    const Estimate estimate(samples);
    json["fresh_metrics"][metric] = {
        {"mean", json_number(estimate.mean)},
        {"ci95", estimate.margin ? json_number(*estimate.margin) : Json()}};
  }
  return json;
}

}  // namespace

std::string scenario_name_of(std::size_t design) {
  return "front/" + design_number(design) + "/scenario.toml";
}

std::string designs_csv(const Optimization& study) { return runs_csv(study, false); }

std::string fresh_seeds_csv(const Optimization& study) { return runs_csv(study, true); }

std::string optimization_json(const Optimization& study, bool has_folder) {
  const FrontSearch& search = study.search();
  Json json{{"finished", study.is_finished()},
            {"objectives", Json::array()},
            {"keys", study.space().keys()},
            {"seed", study.seed_of(0)},
            {"designs", json_number(count_designs(study.space().scales()))},
            {"tried", search.tried().size()},
            {"passed", std::count_if(search.tried().begin(), search.tried().end(),
                                     [](const auto& each) { return each.first.passes; })},
            {"runs", search.count_runs()},
            {"max_runs", search.max_runs()},
            {"front", Json::array()},
            {"rejected", Json::array()}};
  for (const auto& [metric, is_maximized] : study.objectives())
    json["objectives"].push_back(
        {{"metric", metric}, {"goal", is_maximized ? "maximize" : "minimize"}});
  for (const std::size_t design : search.front()) {
    json["front"].push_back(design_json(study, design));
    json["front"].back()["scenario"] = has_folder ? Json(scenario_name_of(design)) : Json();
  }
  for (const std::size_t design : rejected_designs(study))
    json["rejected"].push_back(design_json(study, design));
  return json_document(json);
}

}  // namespace weft
