#include <cmath>

#include <nlohmann/json.hpp>

#include <weft/analysis/appraisal.hpp>
#include <weft/harness/detail/metric_names.hpp>
#include <weft/harness/forecast.hpp>
#include <weft/harness/result_json.hpp>

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Metrics::Number& number) {
  return std::visit([](auto value) { return Json(value); }, number);
}

Json to_json(const Metrics& metrics) {
  Json::object_t object;  // append directly, because inserting by name searches the whole object
  for (const auto& [name, number] : metrics.values()) object.emplace_back(name, to_json(number));
  return object;
}

Json to_json(const Findings& findings) {
  Json list = Json::array();
  for (const auto& [kind, where, message] : findings) {
    list.push_back({{"kind", kind}, {"where", where}, {"message", message}});
  }
  return list;
}

Json to_json(const std::vector<Table>& tables) {
  Json object = Json::object();
  for (const Table& table : tables) {
    Json& rows = object[table.name] = Json::array();
    for (const std::vector<double>& row : table.rows) {
      Json& cells = rows.emplace_back();
      for (std::size_t i = 0; i < row.size(); ++i) {
        const Table::Column& column = table.columns[i];
        cells[column.key] = !column.words.empty()  ? Json(column.text_of(row[i]))
                            : column.decimals == 0 ? Json(std::llround(row[i]))
                                                   : Json(row[i]);
      }
    }
  }
  return object;
}

Json verdicts_to_json(const Result& result) {
  Json list = Json::array();
  if (result.expected_status) {
    list.push_back({{"metric", "status"},
                    {"value", name_of(result.status)},
                    {"expected", *result.expected_status},
                    {"passed", *result.expected_status == name_of(result.status)}});
  }
  for (const Verdict& verdict : result.verdicts) {
    const auto& [metric, min, max, origin] = verdict.expectation;
    Json entry{{"metric", metric},
               {"value", verdict.value ? to_json(result.metrics.values().at(metric)) : Json()}};
    if (min) entry["min"] = *min;
    if (max) entry["max"] = *max;
    entry["passed"] = verdict.passed();
    list.push_back(entry);
  }
  return list;
}

std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

const char* version() { return WEFT_VERSION; }

std::string summary_json(const Result& result, const HostUsage& usage) {
  return dump({{"format", kFormatVersion},
               {"version", version()},
               {"status", name_of(result.status)},
               {"metrics", to_json(result.metrics)},
               {"tables", to_json(result.tables)},
               {"expectations", verdicts_to_json(result)},
               {"failures", result.failures()},
               {"findings", to_json(result.findings)},
               {"host",
                {{"cpu_seconds", usage.cpu_seconds},
                 {"peak_rss_bytes", usage.peak_rss_bytes},
                 {"threads", usage.threads},
                 {"elapsed_seconds", usage.elapsed_seconds},
                 {"parallel_seconds", usage.parallel_seconds}}}});
}

Result result_of_plan(const RunPlan& plan) {
  const Settings& settings = plan.scenario.settings;
  Result result;
  result.metrics = plan.fabric_metrics();
  result.findings = plan.findings;
  appraise({settings, plan.fabric, nullptr, result.metrics, result.tables, result.findings});
  result.metrics = measured_at_level(settings, result.metrics);
  return result;
}

std::string check_json(const RunPlan& plan, const Result& planned) {
  Json json{{"format", kFormatVersion},
            {"version", version()},
            {"metrics", to_json(planned.metrics)},
            {"tables", to_json(planned.tables)},
            {"findings", to_json(planned.findings)}};
  if (!plan.fabric.has_packets) return dump(json);
  const RunEstimate estimate(plan);
  json["estimate"] = {{"data_hops", std::round(estimate.data_hops)},
                      {"cpu_seconds", estimate.cpu_seconds},
                      {"peak_rss_bytes", std::round(estimate.peak_bytes)},
                      {"omissions", estimate.omissions},
                      {"may_be_cut_short", estimate.may_be_cut_short}};
  return dump(json);
}

std::optional<RunSummary> RunSummary::parse(const std::string& json) {
  try {
    const auto summary = nlohmann::json::parse(json);
    RunSummary parsed{summary.at("status").get<std::string>()};
    summary.at("metrics").get_to(parsed.metrics);
    summary.at("failures").get_to(parsed.failures);
    for (const auto& finding : summary.at("findings"))
      parsed.findings.push_back({finding.at("kind"), finding.at("where"), finding.at("message")});
    return parsed;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace weft
